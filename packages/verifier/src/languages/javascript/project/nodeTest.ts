/** Reads what `assets/node/node-test-reporter.mjs` writes. */
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import { distinct } from "../../../internal/reports/distinct.js"
import type { TestResult } from "../../../internal/testing/command/result.js"
import { eventReport } from "../../../internal/testing/events.js"
import type { Report } from "../../commands.js"
import { errorExcerpt } from "../errorExcerpt.js"

/**
 * The results of a run, with ids such as `test/a.test.js > suite > name`. A file that declares no test and exits 0
 * is one passed result named after the file, as Node counts it. One that exits before its tests end has failed.
 */
export const readNodeTest = ({ text, seenAt }: Pick<Report, "text" | "seenAt">): ReadonlyArray<TestResult> => {
  const relative = (file: string) => path.relative(seenAt, file).replaceAll(path.sep, "/")
  const report = eventReport({
    tidy: (said) =>
      errorExcerpt(said.replaceAll(`${pathToFileURL(seenAt).href}/`, "").replaceAll(seenAt + path.sep, ""))
  })
  text().split("\n").forEach(report.line)
  const reported = report.results().map(({ id, file: absolute = seenAt, status, message }): TestResult => {
    const file = relative(absolute)
    return { id: id === "" ? file : `${file} > ${id}`, file, status, message }
  })
  const exited = new Set(text("exits").split("\n").filter(Boolean).map(relative))
  const message = "The process exited before this file's tests had finished."
  const cutShort = [...exited].map((file): TestResult => ({ id: file, file, status: "failed", message }))
  return [...distinct(reported).filter(({ id }) => !exited.has(id)), ...cutShort]
}
