/** The files of `coder verify --report`. */
import { block, list, text } from "@coder/patch-units/unstable/Markdown"
import { describe } from "@coder/verifier/unstable/Concerns"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import * as Errors from "../unstable/Errors.js"
import { writeText } from "../unstable/Files.js"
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

/** The report, with an `error` if it could not be written. */
export const writeReport = (folder: string, report: VerifyReport): Effect.Effect<VerifyReport, never, FileSystem> =>
  Effect.all([
    writeText(Path.join(folder, REPORT_FILES.json), `${JSON.stringify(report, null, 2)}\n`),
    writeText(Path.join(folder, REPORT_FILES.markdown), markdown(report))
  ]).pipe(
    Effect.match({
      onSuccess: () => report,
      onFailure: (error) => ({ ...report, error: report.error ?? Errors.describe(error) })
    })
  )
