/** What `fix` puts before the judge: the unit's policy, and then the red tests alone. */
import { once } from "@coder/host/Once"
import type { Baseline } from "@coder/referee/Baseline"
import { tally } from "@coder/referee/CommandFailure"
import { linesReached } from "@coder/referee/FailureText"
import * as Judge from "@coder/referee/Judge"
import { type Objection, objection } from "@coder/referee/Objection"
import { redToGreen } from "@coder/referee/RedToGreen"
import * as Runs from "@coder/referee/Runs"
import { unmendable } from "@coder/referee/Unmendable"
import * as Wants from "@coder/referee/Wants"
import type * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import { counts, isRed } from "@coder/verifier/Results"
import type { Counts } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { PatchUnit } from "../../PatchUnit.js"
import type { Judgement } from "../../UnitResult.js"
import * as AlreadyRed from "./alreadyRed.js"
import * as Frozen from "./frozen.js"
import { inspect, type Inspection } from "./inspection.js"
import * as RedTests from "./redTests.js"
import * as Share from "./share.js"
import { caseOf, isAllowedChange, settle, type Terms } from "./together.js"

type Running<A> = Effect.Effect<A, VerifierError, FileSystem>

export interface Options extends Terms {
  readonly unit: PatchUnit
  readonly baseline: Baseline
  /** Baselines of other commands that will judge the work later. What they run is protected too. */
  readonly alsoProtect?: Baseline | undefined
  readonly isRefactor?: boolean | undefined
  readonly frozen?: Frozen.Frozen | undefined
  /** For a partial unit, which meets no judge. */
  readonly share?: Share.Share | undefined
}

/** A candidate, and how far it got. */
export interface Trial {
  readonly judgement: Judgement
  readonly inspection: Inspection
  /** Absent if the policy refused the patch. */
  readonly quick?: RedTests.Outcome
  readonly metJudge: boolean
}

export interface Stages {
  readonly redTests: Running<RedTests.Stage>
  readonly known: (candidate: Patch) => Trial | undefined
  /** Stops at the first stage that rejects the candidate. A diff is tried only once. */
  readonly quickly: (candidate: Patch) => Running<Trial>
  /** Goes on to the judge even so, if all the tests could say more than the red ones did. */
  readonly fully: (candidate: Patch) => Running<Trial>
}

/** Failures are ranked by the tests that pass, and a patch must not rise by bringing its own. */
const countsOfOldTests = (baseline: Baseline, patch: Patch, results: ReadonlyArray<Check.Result>): Counts => {
  const old = Runs.testsOf(baseline.results)
  const known = new Set(old.map(({ id }) => id))
  const loaded = new Set(old.flatMap(({ file, status }) => (status === "load-error" ? [] : [file])))
  const isNew = ({ id, file }: Check.TestResult): boolean =>
    patch.changes.some(
      ({ path, status }) => path === file && (status === "added" || (loaded.has(file) && !known.has(id)))
    )
  return counts(Runs.testsOf(results).filter((test) => test.status !== "passed" || !isNew(test)))
}

type Found = Pick<Judge.Ruling, "objections" | "results"> & Partial<Judge.Ruling> & { readonly counts?: Counts }

const judgementOf = (baseline: Baseline, { patch, edits, warnings }: Inspection, found: Found): Judgement => {
  const { objections, results, evidence = [] } = found
  const passed = objections.length === 0
  const tests = found.counts ?? (passed ? counts(Runs.testsOf(results)) : countsOfOldTests(baseline, patch, results))
  const verdict = {
    passed,
    tests: { ...tests, failed: Math.max(tests.failed, objections.length) },
    failures: objections,
    findings: tally(baseline.results, results),
    warnings: [...warnings, ...(found.warnings ?? Runs.caveats(results))],
    ...(found.untested !== undefined && found.untested.length > 0 && { untested: found.untested }),
    isolation: results[0]?.isolation
  }
  return { verdict, patch, edits, results, evidence }
}

/** Each red test, with the lines on which it failed. */
const placesOf = (results: ReadonlyArray<Check.Result>): ReadonlyArray<string> =>
  Runs.testsOf(results)
    .filter(isRed)
    .map((test) => `${test.id} ${linesReached(test).join()}`)

/** Where tests may change, one that the patch turns red may only expect what the goal replaces. */
const asOldExpectation = (one: Objection): Objection =>
  one.repair.kind === "regression" ? { ...objection("old-expectation", one.id, one.message), kind: one.kind } : one

export const make = (options: Options): Stages => {
  const { unit, baseline, isRefactor, frozen, share } = options
  const redTests = once(RedTests.prepare(baseline))
  const trials = new Map<string, Trial>()
  /** Where tests have failed among all the others, so that failing there is not for want of them. */
  const confirmed = new Set<string>()
  // The first to pass ends the search, so the others wait and are spared their run.
  const oneAtATime = Effect.unsafeMakeSemaphore(1).withPermits(1)

  /** Whether all that is still red was red before, for a cause outside the repository. No other patch would do better. */
  const isFinal = (results: ReadonlyArray<Check.Result>): Running<boolean> => {
    const split = AlreadyRed.split(baseline, results)
    if (split?.isUnmoved !== true) return Effect.succeed(false)
    const left = baseline.results.map((result) => ({ ...result, tests: split.left }))
    return Effect.map(unmendable(baseline.snapshot, left), (cause) => cause !== undefined)
  }

  const toJudge = (trial: Trial): Running<Trial> =>
    Effect.gen(function* () {
      const changed = trial.inspection.patched
      const terms = caseOf([unit])
      const ruling = yield* oneAtATime(Judge.judge({ baseline, changed, isRefactor, ...terms }))
      for (const place of placesOf(ruling.results)) confirmed.add(place)
      const objections = [
        ...(terms.mayChangeTests === undefined ? ruling.objections : ruling.objections.map(asOldExpectation)),
        ...Frozen.ofChanges(frozen, ruling.testChanges)
      ]
      const judgement = judgementOf(baseline, trial.inspection, { ...ruling, objections })
      const wants = judgement.verdict.passed ? yield* Wants.ofNewSkips(baseline, changed, ruling.results) : []
      const review = objections.length > 0 ? [] : [...ruling.review, ...wants.map(Wants.itemOf)]
      const verdict = yield* settle(judgement.verdict, { ...ruling, review }, [unit], options)
      // The user expects to review those, so no later candidate would be any better.
      const isAsAsked = verdict.needsReview === true && verdict.review?.every((item) => isAllowedChange([unit], item))
      const final = isAsAsked === true || (yield* isFinal(ruling.results)) || undefined
      return { ...trial, judgement: { ...judgement, verdict: { ...verdict, final } }, metJudge: true }
    })

  const attempt = (candidate: Patch): Running<Trial> =>
    Effect.gen(function* () {
      const inspection = yield* inspect(options, candidate)
      const stopped = (found: Found) => ({
        judgement: judgementOf(baseline, inspection, found),
        inspection,
        metJudge: false
      })
      if (inspection.objections.length > 0) return stopped({ objections: inspection.objections, results: [] })
      if (share !== undefined) {
        const own = yield* Share.run(share, baseline, inspection)
        return { ...stopped({ ...own, evidence: redToGreen(baseline.results, own.results, baseline) }), quick: own }
      }
      const quick = yield* RedTests.run(yield* redTests, inspection.patched)
      const trial = { ...stopped(quick), quick }
      const isInDoubt = quick.mayNeedOthers && !placesOf(quick.results).every((place) => confirmed.has(place))
      return quick.objections.length === 0 || isInDoubt || (yield* isFinal(quick.results))
        ? yield* toJudge(trial)
        : trial
    })

  const keep =
    ({ diff }: Patch) =>
    (trial: Running<Trial>) =>
      Effect.tap(trial, (made) => void trials.set(diff, made))
  const quickly = (candidate: Patch): Running<Trial> =>
    Effect.suspend(() => {
      const known = trials.get(candidate.diff)
      return known === undefined ? attempt(candidate).pipe(keep(candidate)) : Effect.succeed(known)
    })
  // After a hang, or code that does not load, the whole suite would only repeat itself.
  const couldSayMore = ({ judgement, quick, metJudge }: Trial): boolean =>
    !metJudge &&
    quick?.isPartial === true &&
    judgement.verdict.failures.every(({ kind }) => kind !== "timeout" && kind !== "load")

  return {
    redTests,
    known: (candidate) => trials.get(candidate.diff),
    quickly,
    fully: (candidate) =>
      Effect.flatMap(quickly(candidate), (trial) =>
        couldSayMore(trial) ? toJudge(trial).pipe(keep(candidate)) : Effect.succeed(trial)
      )
  }
}
