/** The JSON result of a fix: its searches, one for each unit, summed up under the executor's verdict. */
import type * as Executor from "@coder/patch-units/Executor"
import type { Proof } from "@coder/patch-units/Proof"
import type { Patch } from "@coder/verifier/Patch"
import * as Schema from "effect/Schema"
import { describe, type ErrorReport } from "../Errors.js"
import { contradictions, Evidence, SearchReport, spending, unspentBudget, verdictReport } from "../Reports.js"
import type { Result } from "../Search.js"
import { draftedNote, noDraftReport, suspectReport } from "./drafts/report.js"

const Strings = Schema.Array(Schema.String)

export const FixReport = Schema.Struct({
  ...SearchReport.fields,
  ...Evidence.fields,
  status: Schema.String.annotations({ description: "passed, failed, flaky, unverified or nothing-to-do" }),
  patch: Schema.NullOr(Schema.String).annotations({
    description: "A diff for git apply; the best partial if none passed"
  }),
  files: Strings,
  applied: Schema.Boolean,
  red_to_green: Strings,
  commands: Schema.Array(
    Schema.Struct({ argv: Strings, judged_by: Schema.String, exit_code: Schema.NullOr(Schema.Number) })
  ),
  units: Schema.Array(Schema.Struct({ patch_id: Schema.String, status: Schema.String, files: Strings })),
  repair: Schema.NullOr(Schema.Struct({ kind: Schema.String, instruction: Schema.String }))
})
export type FixReport = typeof FixReport.Type

export type Search = Result<Patch>

/** How the executor ended, and by whose tests. */
export interface Ended {
  readonly result: Executor.Result
  readonly proof: Proof
  readonly evidence: string | null
  /** Present if tests were drafted first. */
  readonly suspects?: ReadonlyArray<string>
}

const noteOf = (result: Executor.Result, last: Search | undefined): string => {
  const isSingle = result.units.length === 1
  if (result.drafted !== undefined && result.evidence.length > 0) {
    return draftedNote(last?.passed === true ? last.note : "passed", result.drafted.accepted)
  }
  if (result.drafted !== undefined && result.status === "unverified") return result.note
  if (result.status === "passed" && isSingle && last?.passed === false) return result.note
  if (result.status === "passed")
    return isSingle && last !== undefined ? last.note : `all ${result.units.length} units passed`
  if (result.status === "unverified")
    return `${result.note} (--draft-tests has tests drafted first${result.refactor ? "" : "; --refactor accepts green staying green"})`
  if (result.status !== "failed" || last?.passed !== false) return result.note
  // The search knew only what the red tests said of its best partial.
  const { passed, failed } = result.verdict.tests
  const recounted =
    failed > 0 ? last.note.replace(/\d+\/\d+ failing$/, `${failed}/${passed + failed} failing`) : last.note
  const note = last.verdict?.final === true ? `${recounted}; stopped, as what still fails looks unrelated` : recounted
  return isSingle ? note : `${result.note}: ${note}`
}

/** The whole suite has the last word, and may overturn the search either way. */
const rungOf = (result: Executor.Result, last: Search | undefined, passed: boolean | null): string => {
  if (passed === false && last?.passed === true) return "best-partial"
  const diff = result.units.at(-1)?.judgement?.patch.diff
  const winner =
    passed === true && last?.passed === false ? last.attempts.find((one) => one.candidate?.diff === diff) : undefined
  return winner?.rung ?? last?.rung ?? "none"
}

export const fixReport = (
  { result, proof, evidence, suspects }: Ended,
  { drafts, searches }: { readonly drafts: ReadonlyArray<Search>; readonly searches: ReadonlyArray<Search> },
  elapsedMs: number
): FixReport => {
  const { status, patch, repair } = result
  const last = searches.at(-1)
  const passed = status === "unverified" ? null : status === "passed" || status === "nothing-to-do"
  const hasPatch = patch.diff !== "" || status === "nothing-to-do"
  const { passed: _, ...verdict } = verdictReport(result.verdict)
  const warnings = [
    ...verdict.warnings,
    ...contradictions(searches.flatMap(({ attempts }) => attempts)),
    ...(passed === false && last !== undefined ? unspentBudget(last) : [])
  ]
  return {
    passed,
    rung: rungOf(result, last, passed),
    note: noteOf(result, last),
    status,
    patch: hasPatch ? patch.diff : null,
    files: patch.changes.map((change) => change.path),
    applied: false,
    red_to_green: result.evidence,
    evidence,
    ...verdict,
    ...(suspects === undefined ? { warnings } : suspectReport({ warnings }, suspects)),
    commands: proof.commands.map(({ argv, runner, exit_code }) => ({
      argv,
      judged_by: runner ?? "exit code",
      exit_code
    })),
    units: proof.units.map(({ patch_id, status, files }) => ({ patch_id, status, files })),
    repair: repair === undefined ? null : { kind: repair.kind, instruction: repair.instruction },
    ...spending([...drafts, ...searches], elapsedMs),
    ...(last?.error === undefined ? {} : { error: describe(last.error) })
  }
}

export const noTestsReport = (drafts: ReadonlyArray<Search>, elapsedMs: number): FixReport => ({
  ...noDraftReport(drafts, elapsedMs),
  status: "failed",
  patch: null,
  files: [],
  applied: false,
  red_to_green: [],
  commands: [],
  units: [],
  repair: null
})

/** For an error that came after spending had begun. The last candidate is kept, unconfirmed. */
export const brokenOffReport = (error: ErrorReport, searches: ReadonlyArray<Search>, elapsedMs: number): FixReport => {
  const patch = searches.at(-1)?.candidate
  return {
    ...verdictReport(undefined),
    passed: false,
    rung: patch === undefined ? "none" : "best-partial",
    note: "the last candidate could not be confirmed",
    status: "failed",
    patch: patch?.diff ?? null,
    files: patch?.changes.map((change) => change.path) ?? [],
    applied: false,
    red_to_green: [],
    evidence: null,
    commands: [],
    units: [],
    repair: null,
    ...spending(searches, elapsedMs),
    // Exit 2 promises that nothing was spent.
    error: { ...error, kind: "runner" }
  }
}
