/** Which runs each candidate of one unit gets: the red tests, and only then the whole suite on a fresh copy. */
import { once } from "@coder/host/Once"
import * as Checks from "@coder/referee/Checks"
import * as Runs from "@coder/referee/Runs"
import * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Judgement } from "../../UnitResult.js"
import * as AlreadyRed from "./alreadyRed.js"
import * as RedTests from "./redTests.js"
import * as UnitVerifier from "./unitVerifier.js"

type Running<A> = Effect.Effect<A, VerifierError, FileSystem>

/** A candidate, and how far it got. */
export interface Trial {
  readonly judgement: Judgement
  /** Absent if the policy refused the patch. */
  readonly quick: RedTests.Outcome | undefined
  readonly ranWhole: boolean
}

export interface Stages {
  readonly redTests: Running<RedTests.Stage>
  readonly known: (candidate: Patch) => Trial | undefined
  /** A diff is judged only once. */
  readonly judge: (candidate: Patch) => Running<Trial>
  /** The best of the candidates, for a search that ended with this one. If that failed the red tests, the best meets the rest. */
  readonly best: (chosen: Trial) => Running<Trial>
}

/** The tests and commands that a run saw pass. */
export const greenIn = (results: ReadonlyArray<Check.Result>): ReadonlySet<string> =>
  new Set([
    ...Runs.testsOf(results).flatMap(({ id, status }) => (status === "passed" ? [id] : [])),
    ...results.flatMap(({ argv, exitCode, tests }) => (exitCode === 0 && tests === null ? [Check.display(argv)] : []))
  ])

const score = ({ judgement }: Trial): number => (judgement.verdict.passed ? Infinity : judgement.verdict.tests.passed)

/** Whether the whole suite could say more. After a hang or code that does not load, it would only repeat itself. */
const isOpen = ({ judgement, quick, ranWhole }: Trial): boolean =>
  !ranWhole &&
  quick?.isPartial === true &&
  (quick.isDoubtful || judgement.verdict.failures.every(({ kind }) => kind !== "timeout" && kind !== "load"))

export const make = (options: UnitVerifier.Options): Stages => {
  const { unit, baseline } = options
  const redTests = once(RedTests.prepare(baseline))
  const trials = new Map<string, Trial>()
  // The first to pass ends the search, so the others wait and are spared their run.
  const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)
  const whole = (checks: Checks.Options) => oneAtATime(Checks.check({ ...checks, fresh: true }))

  const isFinal = (patch: Patch, results: ReadonlyArray<Check.Result>): Running<boolean> => {
    const split = AlreadyRed.split(baseline, results)
    if (split?.isUnmoved !== true) return Effect.succeed(false)
    const earlier = [...trials.values()].map(({ judgement }) => judgement)
    const everGreen = greenIn(earlier.flatMap((judgement) => judgement.results))
    if (split.left.some(({ id }) => everGreen.has(id))) return Effect.succeed(false)
    const changed = [patch, ...earlier.map((judgement) => judgement.patch)].flatMap(({ changes }) => changes)
    return AlreadyRed.isOutOfReach(baseline, split, { goal: unit.goal, changed: changed.map(({ path }) => path) })
  }

  const attempt = (candidate: Patch, earlier?: RedTests.Outcome): Running<Trial> =>
    Effect.gen(function* () {
      let [quick, ranWhole, final] = [earlier, false, false]
      const check = (checks: Checks.Options): Running<Checks.Checked> =>
        Effect.gen(function* () {
          quick ??= yield* RedTests.run(yield* redTests, checks.patched)
          if (earlier === undefined && quick.findings.length > 0) {
            final = yield* isFinal(checks.patch, quick.results)
            if (!final || !quick.isPartial) return { ...quick, evidence: [] }
          }
          ranWhole = true
          const checked = yield* whole(checks)
          final &&= AlreadyRed.split(baseline, checked.results) !== undefined
          return checked
        })
      const judged = yield* UnitVerifier.judge({ ...options, check }, candidate)
      const judgement = final ? { ...judged, verdict: { ...judged.verdict, final } } : judged
      const trial = { judgement, quick, ranWhole }
      trials.set(candidate.diff, trial)
      return trial
    })

  const best = (chosen: Trial): Running<Trial> =>
    Effect.gen(function* () {
      const ranked = [...trials]
        .filter(([, trial]) => trial === chosen || trial.ranWhole || isOpen(trial))
        .sort(
          ([, a], [, b]) =>
            score(b) - score(a) ||
            Number(b.quick?.isDoubtful ?? 0) - Number(a.quick?.isDoubtful ?? 0) ||
            Number(b === chosen) - Number(a === chosen)
        )
      let leader: Trial | undefined
      let mayMislead = false
      for (const [diff, trial] of isOpen(chosen) ? ranked : []) {
        const mayLead = leader === undefined || score(trial) > score(leader)
        if (leader?.judgement.verdict.passed || !(mayLead || (mayMislead && trial.quick?.isDoubtful))) continue
        const settled = isOpen(trial) ? yield* attempt({ ...trial.judgement.patch, diff }, trial.quick) : trial
        const green = greenIn(settled.judgement.results)
        mayMislead ||= trial.quick?.findings.some(({ id }) => green.has(id)) === true
        if (leader === undefined || score(settled) > score(leader)) leader = settled
      }
      return leader ?? chosen
    })

  return {
    redTests,
    known: (candidate) => trials.get(candidate.diff),
    judge: (candidate) =>
      Effect.suspend(() => {
        const known = trials.get(candidate.diff)
        return known === undefined ? attempt(candidate) : Effect.succeed(known)
      }),
    best
  }
}
