/** The JSON result of a fix: its searches, one for each unit, summed up under the executor's verdict. */
import type * as Executor from "@coder/patch-units/Executor"
import { summaryOf } from "@coder/patch-units/Proof"
import type { Applied } from "@coder/patch-units/UnitResult"
import type { Patch } from "@coder/verifier/Patch"
import * as Schema from "effect/Schema"
import { describe } from "../Errors.js"
import { contradictions, Evidence, SearchReport, spending, unspentBudget, verdictReport } from "../Reports.js"
import type { Result } from "../Search.js"
import { draftedNote, noDraftReport, suspectReport } from "./drafts/report.js"
import { Needs, needsOf } from "./needs.js"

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
  repair: Schema.NullOr(Schema.Struct({ kind: Schema.String, instruction: Schema.String })),
  needs: Schema.optional(Needs)
})
export type FixReport = typeof FixReport.Type

export type Search = Result<Patch>

/** What a unit's search gave the executor. */
export interface Searched extends Applied {
  readonly search: Search
}

export const searchesOf = (result: Executor.Result<Searched>): ReadonlyArray<Search> =>
  result.applied.map(({ search }) => search)

export interface Execution {
  /** The searches for the tests, which came first. */
  readonly drafts: ReadonlyArray<Search>
  /** Undefined if no draft of the tests was usable. */
  readonly result: Executor.Result<Searched> | undefined
  /** Drafted tests against which separate candidates agree. */
  readonly suspects?: ReadonlyArray<string>
}

/** The search's note says most where it and the executor agree. */
const noteOf = (result: Executor.Result, last: Search | undefined): string => {
  const isSingle = result.units.length === 1
  if (result.status === "passed") {
    if (!isSingle) {
      const done = result.units.filter(({ status }) => status === "nothing-to-do").length
      const passed = result.units.length - done
      return done === 0
        ? `all ${passed} units passed`
        : `${passed} of ${passed + done} units passed, and the rest had nothing to do`
    }
    const note = last?.passed === true ? last.note : result.note
    return result.drafted === undefined ? note : draftedNote(note, true)
  }
  if (result.status !== "failed" || result.error !== undefined || last?.passed !== false) return result.note
  return isSingle ? last.note : `${result.note}: ${last.note}`
}

const evidenceOf = ({ drafted, unverified }: Executor.Result): string | null => {
  if (drafted !== undefined || unverified === "own-tests-only") return "drafted"
  return unverified === undefined ? "given" : null
}

const NOTHING = {
  status: "failed",
  patch: null,
  files: [],
  applied: false,
  red_to_green: [],
  commands: [],
  units: [],
  repair: null
}

export const fixReport = ({ drafts, result, suspects }: Execution, elapsedMs: number): FixReport => {
  if (result === undefined) return { ...noDraftReport(drafts, elapsedMs), ...NOTHING }
  const { status, repair, unverified } = result
  const searches = searchesOf(result)
  const last = searches.at(-1)
  // The last candidate is kept though it could not be confirmed.
  const patch = (result.error && last?.candidate) ?? result.patch
  const passed = status === "unverified" ? null : status === "passed" || status === "nothing-to-do"
  const { passed: _, ...verdict } = verdictReport(result.verdict)
  const warnings = [
    ...verdict.warnings,
    ...contradictions(searches.flatMap(({ attempts }) => attempts)),
    ...(passed === false && last !== undefined ? unspentBudget(last) : [])
  ]
  // Exit 2 promises that nothing was spent.
  const error = result.error ? { ...describe(result.error), kind: "runner" } : last?.error && describe(last.error)
  const { commands, units } = summaryOf(result)
  const failed = result.units.find((unit) => unit.status === "failed")
  const needs = failed && last?.passed === false ? needsOf(failed, last) : undefined
  return {
    passed,
    rung: passed === false && last?.passed === true ? "best-partial" : (last?.rung ?? "none"),
    note: noteOf(result, last),
    status,
    ...(unverified && { unverified }),
    ...(last?.stopped && { stopped: last.stopped }),
    patch: patch.diff !== "" || status === "nothing-to-do" ? patch.diff : null,
    files: patch.changes.map((change) => change.path),
    applied: false,
    red_to_green: result.evidence,
    evidence: evidenceOf(result),
    ...verdict,
    ...(suspects === undefined ? { warnings } : suspectReport({ warnings }, suspects)),
    commands: commands.map(({ argv, runner, exit_code }) => ({ argv, judged_by: runner ?? "exit code", exit_code })),
    units: units.map(({ patch_id, status, files }) => ({ patch_id, status, files })),
    repair: repair && { kind: repair.kind, instruction: repair.instruction },
    ...(needs && { needs }),
    ...spending([...drafts, ...searches], elapsedMs),
    ...(error && { error })
  }
}
