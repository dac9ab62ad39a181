/** Reads the reports of jest, vitest, mocha and node:test. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { withoutPath } from "../../../internal/reports/excerpt.js"
import { distinct, type TestResult } from "../../../internal/reports/result.js"
import { eventReport } from "../../../internal/testing/events.js"
import { isRed } from "../../../Results.js"
import type { Reader, Report } from "../../commands.js"
import { errorExcerpt } from "../errorExcerpt.js"

const File = Schema.Struct({
  name: Schema.String,
  status: Schema.String,
  message: Schema.optional(Schema.String),
  assertionResults: Schema.Array(
    Schema.Struct({
      ancestorTitles: Schema.Array(Schema.String),
      title: Schema.String,
      status: Schema.String,
      failureMessages: Schema.optional(Schema.NullOr(Schema.Array(Schema.String)))
    })
  )
})

const decode = fromJson(Schema.Struct({ testResults: Schema.Array(File) }))

const fileResults = (report: typeof File.Type, root: string): ReadonlyArray<TestResult> => {
  const file = Path.relative(root, report.name).replaceAll(Path.sep, "/")
  const message = (text: string) => errorExcerpt(text.replaceAll(root + Path.sep, ""))
  const tests = report.assertionResults.map((test): TestResult => {
    const id = [file, ...test.ancestorTitles.filter((title) => title !== ""), test.title].join(" > ")
    if (test.status !== "failed") return { id, file, status: test.status === "passed" ? "passed" : "skipped" }
    return { id, file, status: "failed", message: message((test.failureMessages ?? []).join("\n")) }
  })
  if (report.status !== "failed" || tests.some((test) => test.status === "failed")) return tests
  const status = tests.length === 0 ? "load-error" : "failed"
  return [...tests, { id: file, file, status, message: message(report.message || "A hook of this file failed.") }]
}

/** The results of `jest --json`, a format that our reporter for vitest shares, with ids such as `src/a.test.js > suite > name`. Null if the text is no such report. */
export const readJest = (text: string, root: string): ReadonlyArray<TestResult> | null => {
  const report = decode(text)
  return report ? distinct(report.testResults.flatMap((file) => fileResults(file, root))) : null
}

const wholeRun = (message: string): TestResult => ({ id: "(mocha)", status: "failed", message, wholeRun: true })

/** Reads what `assets/node/checks/mocha.cjs` writes. Ids are such as `test/a.js > suite > name`. */
export const readMocha: Reader = ({ eachLine, seenAt, cwd }) => {
  const tidy = (said: string) => errorExcerpt(withoutPath(said, seenAt))
  const report = eventReport({ tidy })
  eachLine(report.line)
  const tests = report.results().map(({ id, file: given, status, message }): TestResult => {
    const file = given && Path.relative(seenAt, Path.resolve(cwd, given)).replaceAll(Path.sep, "/")
    const said = message ?? (status === "failed" ? "The run ended during this test." : undefined)
    return file || id
      ? { id: [file, id].filter(Boolean).join(" > "), file, status, message: said }
      : wholeRun(said ?? "")
  })
  const all = [...tests, ...report.notes("uncaught").map(tidy).map(wholeRun)]
  if (report.complete() || all.some(isRed)) return { tests: all }
  return { tests: all.length === 0 ? undefined : [...all, wholeRun("mocha exited before its tests had finished.")] }
}

/**
 * What `assets/node/node-test-reporter.mjs` wrote, with ids such as `test/a.test.js > suite > name`. A file that declares no test and exits 0
 * is one passed result named after the file, as Node counts it. One that exits before its tests end has failed.
 */
export const readNodeTest = ({ text, seenAt }: Pick<Report, "text" | "seenAt">): ReadonlyArray<TestResult> => {
  const relative = (file: string) => Path.relative(seenAt, file).replaceAll(Path.sep, "/")
  const report = eventReport({ tidy: (said) => errorExcerpt(withoutPath(said, seenAt)) })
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
