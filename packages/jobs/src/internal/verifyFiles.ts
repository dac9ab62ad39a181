/** The files of `coder verify --report`. */
import { block, list, text } from "@coder/host/Markdown"
import { describe } from "@coder/syntax/Concerns"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Errors from "../Errors.js"
import { LIMITS, makeFolder } from "../Files.js"
import type { JobError } from "../JobError.js"
import * as Outputs from "../Outputs.js"
import type { VerifyReport } from "./verifyReport.js"

export const REPORT_FILES = { json: "verify.json", markdown: "verify.md" } as const

const SHOWN = { ids: 30, failures: 10 }

const markdown = (report: VerifyReport): string => {
  const { tests, base, failures, error } = report
  const concerns = (report.concerns ?? []).map(describe)
  const facts = [
    ...(error === undefined ? [] : [`Error: ${error.message}`]),
    ...(base === undefined ? [] : [`Base: ${base}`]),
    ...report.commands.map(({ command, passed }) => `${command}: ${passed ? "passed" : "failed"}`),
    `Tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`,
    `Isolation: ${report.isolation ?? "nothing was run"}`
  ]
  const warnings = report.warnings.filter((warning) => !concerns.includes(warning))
  const blocks = [
    `# coder verify: ${report.passed ? "passed" : "failed"}`,
    facts.map((fact) => `- ${text(fact)}`).join("\n"),
    ...list("Failing", report.failing, SHOWN.ids),
    ...list("From red to green", report.red_to_green ?? [], SHOWN.ids),
    ...list("Concerns", concerns, SHOWN.ids),
    ...list("Warnings", warnings, SHOWN.ids),
    ...failures.slice(0, SHOWN.failures).flatMap(({ id, message }) => [`## ${text(id)}`, block(message, "text")])
  ]
  return `${blocks.join("\n\n")}\n`
}

const storedReport = Schema.decodeOption(
  Schema.parseJson(
    Schema.Struct({ version: Schema.Number, failing: Schema.Array(Schema.String), output: Schema.String })
  )
)

const KINDS = {
  json: { name: "a report", matches: (json) => Option.isSome(storedReport(json)), bytes: LIMITS.proof },
  markdown: { name: "a report", matches: (start) => /^# coder verify: (passed|failed)\n/.test(start) }
} satisfies Record<string, Outputs.Kind>

/** Refuses a folder that cannot take the report, before anything runs. */
export const prepareReportFolder = (folder: string): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    yield* makeFolder(folder)
    yield* Outputs.check(Path.join(folder, REPORT_FILES.json), KINDS.json)
    yield* Outputs.check(Path.join(folder, REPORT_FILES.markdown), KINDS.markdown)
  })

/** The report, with an `error` if it could not be written. */
export const writeReport = (folder: string, report: VerifyReport): Effect.Effect<VerifyReport, never, FileSystem> =>
  Outputs.write([
    { path: Path.join(folder, REPORT_FILES.json), kind: KINDS.json, text: `${JSON.stringify(report, null, 2)}\n` },
    { path: Path.join(folder, REPORT_FILES.markdown), kind: KINDS.markdown, text: markdown(report) }
  ]).pipe(
    Effect.match({
      onSuccess: () => report,
      onFailure: (error) => ({ ...report, error: report.error ?? Errors.describe(error) })
    })
  )
