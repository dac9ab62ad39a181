/** The JSON result of running a folder's checks. */
import * as Wants from "@coder/referee/Wants"
import type * as Verification from "@coder/sentinel/Verification"
import * as Check from "@coder/verifier/Check"
import * as Results from "@coder/verifier/Results"
import type { Verdict } from "@coder/verifier/Verdict"
import * as Schema from "effect/Schema"
import { ErrorReport } from "../Errors.js"
import { VerdictReport, verdictReport } from "../Reports.js"

const Ids = Schema.Array(Schema.String)

export const VerifyReport = Schema.Struct({
  ...VerdictReport.fields,
  commands: Schema.Array(
    Schema.Struct({
      command: Schema.String,
      passed: Schema.Boolean,
      exit_code: Schema.Number,
      timed_out: Schema.Boolean
    })
  ).annotations({ description: "Those that ran. The first failure ends the run" }),
  output: Schema.String.annotations({ description: "One VERIFY_RESULT block for each command" }),
  base: Schema.optional(Schema.String).annotations({ description: "The commit that the change was judged against" }),
  red_to_green: Schema.optional(Schema.Array(Schema.String)).annotations({
    description: "With a base: the tests, old or new, that pass now and fail on the base's source"
  }),
  test_changes: Schema.optional(
    Schema.Struct({ added: Ids, renamed: Ids, rewritten: Ids, changed: Ids, removed: Ids })
  ).annotations({
    description: "With a base. Rewritten tests still catch what they did; changed ones expect something else"
  }),
  remembered: Schema.optional(Schema.Boolean).annotations({
    description: "Nothing has changed since this answer was given, so no check ran"
  }),
  error: Schema.optional(ErrorReport)
})
export type VerifyReport = typeof VerifyReport.Type

/** A command's tests, and the command itself if it failed where its runner names no test that did, with its findings. */
const resultsOf = ({ argv, exitCode, timedOut, tests, findings = [] }: Check.Result): ReadonlyArray<Results.Result> => {
  if (exitCode === 0 || tests?.some(Results.isRed)) return tests ?? []
  const why = timedOut ? { kind: "timeout", message: "timed out" } : { kind: "error", message: `exit code ${exitCode}` }
  const found = findings.map(({ id, message }): Results.Result => ({ id, status: "failed", kind: "finding", message }))
  return [...(tests ?? []), { id: Check.display(argv), status: "failed", ...why }, ...found]
}

export const verifyReport = ({ passed, text, results }: Verification.Verification): VerifyReport => {
  const broken = passed ? null : (results.at(-1)?.broken ?? null)
  return {
    ...verdictReport({
      passed,
      tests: Results.counts(results.flatMap((result) => result.tests ?? [])),
      failures: Results.verdictOf(results.flatMap(resultsOf)).failures,
      warnings: results.flatMap((result) => (result.exitCode === 0 ? (result.broken ?? []) : [])),
      isolation: results[0]?.isolation
    }),
    passed,
    commands: results.map(({ argv, exitCode, timedOut }, index) => ({
      command: Check.display(argv),
      passed: passed || index < results.length - 1,
      exit_code: exitCode,
      timed_out: timedOut
    })),
    output: text,
    ...(broken === null ? {} : { error: { kind: "config", message: broken } })
  }
}

/** The report of checks that ran, with the verdict on all else. */
export const judged = (checks: VerifyReport, verdict: Verdict): VerifyReport => {
  const { tests: _tests, isolation: _isolation, warnings, ...ruled } = verdictReport(verdict)
  return { ...checks, ...ruled, warnings: [...checks.warnings, ...warnings] }
}

/** Red checks that the sandbox kept something from. Unless they are red with it too, nothing is known of the code. */
export const wanting = (red: VerifyReport, wants: ReadonlyArray<Wants.Want>): VerifyReport => {
  const said = wants.map(Wants.describe)
  return wants.every(({ staysRed }) => staysRed === true)
    ? { ...red, warnings: [...red.warnings, ...said] }
    : { ...red, error: { kind: "config", message: said.join("\n") } }
}
