/** What `coder init` found and wrote. */
import type * as Init from "@coder/jobs/Init"
import * as Path from "node:path"
import { plural } from "./style.js"

const WORDS = {
  passed: "passed",
  failed: "failed",
  skipped: "skipped",
  "load-error": "did not load",
  absent: "not run"
}

/** How many differences come with the start of their message. */
const EXPLAINED = 10

const verdict = ({ passed, compared, differences, tests, isolation }: Init.Result): string => {
  const counts = `${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped, at ${isolation}`
  if (!compared) {
    const doubt = passed === true ? "" : " What failed or was skipped may want something that it withholds."
    return `The checks ran only in the sandbox (${counts}).${doubt} To compare with a run outside it, add --yes.`
  }
  return passed === true
    ? `The sandbox gives the same results as your machine (${counts}).`
    : `The sandbox differs from your machine in ${plural(differences.length, "result")} (${counts}).`
}

export const initText = (result: Init.Result): string => {
  const files = result.written.map((path) => Path.relative(".", path))
  return [
    ...result.differences.flatMap(({ id, outside, inside, message = "" }, index) => [
      `${id}: ${WORDS[outside]} outside the sandbox, ${WORDS[inside]} in it`,
      ...(index < EXPLAINED ? message.split("\n").filter(Boolean).slice(0, 4) : []).map((line) => `    ${line}`)
    ]),
    ...result.added.map(({ key, means }) => `Added to ${key}: ${means}.`),
    files.length === 0 ? "No file needed a change." : `Wrote ${files.join(", ")}.`,
    ...(result.added.length === 0 ? [] : ["Commit the config: a hook, and `verify --base`, read it from the commit."]),
    `${verdict(result)}\n`
  ].join("\n")
}
