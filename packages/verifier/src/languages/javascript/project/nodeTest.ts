/** Reads what `assets/node/node-test-reporter.mjs` writes. */
import * as path from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { asset } from "../../../assets.js"
import type { TestResult } from "../../../Check.js"
import { distinct } from "../../../internal/reports/distinct.js"
import { errorExcerpt } from "../../../internal/reports/excerpt.js"
import type { Reader } from "../../commands.js"

/** The reporter's file, which the sandbox must be able to read. */
export const nodeTestReporter = (): string => asset("node/node-test-reporter.mjs")

const Entry = Schema.Struct({
  file: Schema.optional(Schema.String),
  path: Schema.Array(Schema.String),
  status: Schema.Literal("passed", "failed", "skipped"),
  group: Schema.Boolean,
  inherited: Schema.Boolean,
  message: Schema.optional(Schema.String),
  stderr: Schema.optional(Schema.String)
})

const decode = Schema.decodeUnknownOption(Schema.parseJson(Schema.Struct({ nodeTest: Entry })))

const entryResults = (entry: typeof Entry.Type, root: string): ReadonlyArray<TestResult> => {
  const location = entry.file?.startsWith("file:") ? fileURLToPath(entry.file) : entry.file
  const absolute = path.resolve(root, location ?? "")
  const file = path.relative(root, absolute).replaceAll(path.sep, "/")
  const message = (text: string) =>
    errorExcerpt(text.replaceAll(`${pathToFileURL(root).href}/`, "").replaceAll(root + path.sep, ""))

  const isFile = entry.path.length === 1 && path.resolve(root, entry.path[0] ?? "") === absolute
  if (entry.inherited || (entry.group && entry.status !== "failed")) return []
  const id = isFile ? file : [file, ...entry.path].join(" > ")
  if (entry.status !== "failed") return [{ id, file, status: entry.status }]
  const status = isFile && entry.stderr !== undefined ? "load-error" : "failed"
  return [{ id, file, status, message: message(entry.stderr || (entry.message ?? "")) }]
}

/**
 * The results in a report, with ids such as `test/a.test.js > suite > name`. A file that declares no test and exits 0
 * is one passed result named after the file, as Node counts it.
 */
export const readNodeTest = (text: string, root: string): ReadonlyArray<TestResult> =>
  distinct(
    text
      .split("\n")
      .flatMap((line) => Option.toArray(decode(line)))
      .flatMap(({ nodeTest }) => entryResults(nodeTest, root))
  )

/** The same, with the files that exited early, which Node counts as passed. */
export const nodeTestRun: Reader = ({ text, seenAt }) => {
  const exited = new Set(text("exits").split("\n").filter(Boolean))
  const cutShort = [...exited].map((script): TestResult => {
    const file = path.relative(seenAt, script)
    return { id: file, file, status: "failed", message: "The process exited before this file's tests had finished." }
  })
  const reported = readNodeTest(text(), seenAt)
  return { tests: [...reported.filter(({ id }) => !cutShort.some((file) => file.id === id)), ...cutShort] }
}
