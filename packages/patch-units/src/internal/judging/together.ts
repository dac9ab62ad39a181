/** Changes that were each judged on their own, before the judge as one. */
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

export interface Options extends Pick<Judge.Case, "baseline" | "changed"> {
  /** What any of them names exactly is open to change. */
  readonly units: ReadonlyArray<PatchUnit>
  /** What the user accepted of the parts, and is not asked about again. */
  readonly accepted?: ReadonlyArray<ReviewItem> | undefined
  readonly strict?: boolean | undefined
}

export interface Judged extends Pick<Judge.Ruling, "results" | "evidence"> {
  readonly verdict: Verdict
}

export const judgeTogether = (options: Options): Effect.Effect<Judged, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { units, accepted = [], strict, ...change } = options
    const ruling = yield* Judge.judge({
      ...change,
      isOpened: (path) => units.some((unit) => Glob.names(unit.allowed_files, path)),
      task: units.flatMap((unit) => [unit.goal, ...unit.acceptance_criteria]).join("\n")
    })
    const { objections: failures, results, evidence } = ruling
    const judged = { passed: failures.length === 0, tests: counts(Runs.testsOf(results)), failures }
    const verdict = yield* Doubts.settle(judged, ruling, strict).pipe(Doubts.accepting(accepted.map(({ id }) => id)))
    return { results, evidence, verdict }
  })

/** One list of the items of several verdicts. */
export const acceptedIn = (verdicts: ReadonlyArray<Verdict | undefined>): ReadonlyArray<ReviewItem> => [
  ...new Map(verdicts.flatMap((verdict) => verdict?.accepted ?? []).map((item) => [item.id, item])).values()
]
