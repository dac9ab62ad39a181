/** A change before the judge, under the terms of the units that made it. */
import * as Judge from "@coder/referee/Judge"
import * as Runs from "@coder/referee/Runs"
import * as Glob from "@coder/syntax/Glob"
import * as Doubts from "@coder/verifier/Doubts"
import { counts } from "@coder/verifier/Results"
import type { ReviewItem, Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { PatchUnit } from "../../PatchUnit.js"
import { mayChangeTests } from "../../Policy.js"

/** What the user said of doubts beforehand. */
export interface Terms {
  /** A concern or an open review item fails a patch. */
  readonly strict?: boolean | undefined
  /** Accepts each change to the tests that a unit allows to change, unless the test was bent to fit. */
  readonly acceptTests?: boolean | undefined
}

/** What any unit names exactly is open to change. */
export const caseOf = (units: ReadonlyArray<PatchUnit>): Pick<Judge.Case, "isOpened" | "mayChangeTests" | "task"> => ({
  isOpened: (path) => units.some((unit) => Glob.names(unit.allowed_files, path)),
  mayChangeTests: units.some(({ allowed_tests = [] }) => allowed_tests.length > 0)
    ? (path) => units.some((unit) => mayChangeTests(unit, path))
    : undefined,
  task: units.flatMap((unit) => [unit.goal, ...unit.acceptance_criteria]).join("\n")
})

const CHANGED_TEST = new Set(["behaviour-changed", "changed-test", "rewritten-test", "weakened-test", "removed-test"])

/** Whether an item only shows a change to tests that were meant to change. */
export const isAllowedChange = (units: ReadonlyArray<PatchUnit>, { kind, file }: ReviewItem): boolean =>
  CHANGED_TEST.has(kind) && units.some((unit) => mayChangeTests(unit, file))

export const settle = (
  verdict: Verdict,
  found: Doubts.Found,
  units: ReadonlyArray<PatchUnit>,
  { strict, acceptTests }: Terms
): Effect.Effect<Verdict> => {
  const accepted = found.review.filter((item) => acceptTests === true && isAllowedChange(units, item))
  return Doubts.settle(verdict, found, strict).pipe(Doubts.accepting(accepted.map(({ id }) => id)))
}

export interface Options extends Pick<Judge.Case, "baseline" | "changed" | "isRefactor">, Terms {
  readonly units: ReadonlyArray<PatchUnit>
  /** What the user accepted of the parts, and is not asked about again. */
  readonly accepted?: ReadonlyArray<ReviewItem> | undefined
}

export interface Judged extends Pick<Judge.Ruling, "results" | "evidence"> {
  readonly verdict: Verdict
}

/** Judges as one the changes that were each checked on their own. */
export const judgeTogether = (options: Options): Effect.Effect<Judged, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { units, accepted = [], baseline, changed, isRefactor } = options
    const ruling = yield* Judge.judge({ baseline, changed, isRefactor, ...caseOf(units) })
    const { objections: failures, results, evidence, untested } = ruling
    const judged = { passed: failures.length === 0, tests: counts(Runs.testsOf(results)), failures, untested }
    const verdict = yield* settle(judged, ruling, units, options).pipe(Doubts.accepting(accepted.map(({ id }) => id)))
    return { results, evidence, verdict }
  })

/** One list of the items of several verdicts. */
export const acceptedIn = (verdicts: ReadonlyArray<Verdict | undefined>): ReadonlyArray<ReviewItem> => [
  ...new Map(verdicts.flatMap((verdict) => verdict?.accepted ?? []).map((item) => [item.id, item])).values()
]
