/** Reads the report of `jest --json`, whose format `vitest --reporter=json` shares. */
import { fromJson } from "@coder/host/Decode"
import * as Schema from "effect/Schema"
import * as path from "node:path"
import { distinct } from "../../../internal/reports/distinct.js"
import type { TestResult } from "../../../internal/testing/command/result.js"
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
  const file = path.relative(root, report.name).replaceAll(path.sep, "/")
  const message = (text: string) => errorExcerpt(text.replaceAll(root + path.sep, ""))
  const tests = report.assertionResults.map((test): TestResult => {
    const id = [file, ...test.ancestorTitles.filter((title) => title !== ""), test.title].join(" > ")
    if (test.status !== "failed") return { id, file, status: test.status === "passed" ? "passed" : "skipped" }
    return { id, file, status: "failed", message: message((test.failureMessages ?? []).join("\n")) }
  })
  if (report.status !== "failed" || tests.some((test) => test.status === "failed")) return tests
  const status = tests.length === 0 ? "load-error" : "failed"
  return [...tests, { id: file, file, status, message: message(report.message || "A hook of this file failed.") }]
}

/** The results in a report, with ids such as `src/a.test.js > suite > name`. Null if the text is no such report. */
export const readJest = (text: string, root: string): ReadonlyArray<TestResult> | null => {
  const report = decode(text)
  return report ? distinct(report.testResults.flatMap((file) => fileResults(file, root))) : null
}
