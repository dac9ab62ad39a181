/** Carries out units. It calls no model and writes no file: the caller's `apply` makes each patch. */
import * as Baseline from "@coder/referee/Baseline"
import { refusal, repairOf } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import { isDocument } from "@coder/syntax/FileKinds"
import type { Result as CheckResult } from "@coder/verifier/Check"
import { putToUser } from "@coder/verifier/Doubts"
import * as Patch from "@coder/verifier/Patch"
import { counts } from "@coder/verifier/Results"
import type { Failure, Verdict } from "@coder/verifier/Verdict"
import { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { firstBaseline, type Options as Start, unitBaseline } from "./internal/baselines.js"
import { type Ending, failed, green, hasNothingRed, inDoubt, type Outcome, showsNoTests } from "./internal/endings.js"
import type { Frozen } from "./internal/judging/frozen.js"
import * as Share from "./internal/judging/share.js"
import { acceptedIn, judgeTogether, type Terms } from "./internal/judging/together.js"
import { runUnit } from "./internal/unitRun.js"
import type { UnitError } from "./PatchUnit.js"
import * as Plan from "./Plan.js"
import * as Policy from "./Policy.js"
import type { Applied, Hooks, UnitResult } from "./UnitResult.js"

export type { Unverified } from "./internal/endings.js"

/** What to carry out, and how. */
export interface Options<E, R, A extends Applied = Applied> extends Start, Hooks<E, R, A>, Terms {
  /** Green staying green is the goal, so no check has to go from red to green. */
  readonly refactor?: boolean | undefined
  /** The only goal is to make the checks pass, so a green baseline is nothing to do. */
  readonly onlyIfRed?: boolean | undefined
  /** The snapshot holds these drafted tests. They may not change, and a unit of tests has nothing left to do. */
  readonly frozen?: Frozen | undefined
  /** On the edits of all the units together. */
  readonly limits?: Policy.Limits | undefined
}

/** How the whole run ended. */
export interface Result<A extends Applied = Applied> extends Outcome {
  /** What `apply` gave, for each unit that it was asked about. */
  readonly applied: ReadonlyArray<A>
  readonly units: ReadonlyArray<UnitResult>
  /** All the units' commands, before any change. */
  readonly baseline: Baseline.Baseline
  /** All the changes together, those of a failed unit included, and the snapshot that holds them. */
  readonly patch: Patch.Patch
  readonly patched: Snapshot
  /** Whether nothing fails at the end. It passes when the status is `unverified` too, unless it needs review. */
  readonly verdict: Verdict
  readonly repair: ReturnType<typeof repairOf>
  readonly refactor: boolean
  /** Present if the tests that judged it were drafted: their diff, which `patch` holds too. */
  readonly drafted?: { readonly patch: string; readonly accepted: boolean } | undefined
  readonly strict?: boolean | undefined
}

/** The units that have been carried out so far. */
interface Progress<A> {
  readonly done: Array<UnitResult>
  readonly applied: Array<A>
  patched: Snapshot
}

const isThrough = ({ status }: UnitResult): boolean => status === "passed" || status === "nothing-to-do"

/** How a run ends in which every unit passed or had nothing to do. A model's word that code is done shows nothing. */
const conclude = <E, R>(options: Options<E, R>, baseline: Baseline.Baseline, { done, patched }: Progress<Applied>) =>
  Effect.gen(function* () {
    const { units, refactor: isRefactor = false } = options
    const { changes } = yield* baseline.snapshot.diff(patched)
    const isDocsOnly = units.every(({ kind }) => kind === "docs") && changes.every(({ path }) => isDocument(path))
    const [only] = done.flatMap(({ unit, judgement }) => (unit.partial === true ? [] : (judgement ?? [])))
    if (only !== undefined && units.length === 1) return green(only, isRefactor || isDocsOnly)
    const unchanged = { results: baseline.results, evidence: [] }
    if (done.every(({ status }) => status === "nothing-to-do")) {
      const note = "no unit found anything to change"
      if (!hasNothingRed(baseline)) return failed(note, Baseline.failures(baseline), baseline.results)
      return { ...green(unchanged, isDocsOnly), note, ...(isDocsOnly && { status: "nothing-to-do" }) }
    }
    const undone = refusal("empty-patch", "empty", "the units undo each other")
    if (changes.length === 0) return failed(undone.message, [undone])
    const accepted = acceptedIn(done.map(({ judgement }) => judgement?.verdict))
    const whole = yield* judgeTogether({ ...options, baseline, changed: patched, accepted, isRefactor })
    const last = yield* putToUser(whole.verdict)
    if (last.passed) return { ...green(whole, isRefactor || isDocsOnly), last }
    if (last.needsReview === true) return inDoubt("the units' whole change", whole, last)
    const note = "each unit passed, but their commands do not all pass at the end"
    return { ...failed(note, last.failures, whole.results), last }
  })

const carryOut = <E, R, A extends Applied>(
  options: Options<E, R, A>,
  baseline: Baseline.Baseline,
  progress: Progress<A>
) =>
  Effect.gen(function* () {
    const { units, strict, acceptTests, frozen, refactor: isRefactor } = options
    if (options.onlyIfRed === true && baseline.results.length > 0 && hasNothingRed(baseline)) {
      if (showsNoTests(baseline.results)) return green({ results: baseline.results, evidence: [] }, false)
      const note = `nothing to fix: the ${baseline.targets.length > 0 ? "targets" : "checks"} already pass`
      return { ...failed(note, [], baseline.results), status: "nothing-to-do" }
    }

    const apply: Options<E, R, A>["apply"] = (work) =>
      Effect.tap(options.apply(work), (one) => progress.applied.push(one))
    let latest: ReadonlyArray<CheckResult> = []
    for (const [index, unit] of units.entries()) {
      if (frozen !== undefined && unit.kind === "tests") {
        progress.done.push({ unit, status: "nothing-to-do" })
        continue
      }
      const commands = options.skipVerification === true ? [] : unit.verification_commands
      const own: Baseline.Baseline = yield* unitBaseline(baseline, progress.patched, commands, latest)
      const share = unit.partial === true ? Share.of(unit, units.slice(index + 1)) : undefined
      const result: UnitResult = yield* runUnit(
        { unit, baseline: own, alsoProtect: baseline, strict, acceptTests, frozen, share, isRefactor },
        { ...options, apply }
      )
      const { status, judgement } = result
      progress.done.push(result)
      progress.patched = yield* progress.patched.patched(judgement?.patch.diff ?? "")
      latest = judgement?.results ?? own.results
      if (isThrough(result)) {
        const edits = progress.done.flatMap((one) => (one.judgement?.edits ?? one.judgement?.patch)?.changes ?? [])
        const excess = Policy.oversize(options.limits ?? {}, edits)
        if (excess.length > 0) return failed("the units together are over the limit", excess, latest)
        continue
      }
      if (judgement?.verdict.needsReview === true)
        return inDoubt(units.length === 1 ? "the patch" : unit.patch_id, judgement, judgement.verdict)
      const known = judgement?.verdict.failures ?? Baseline.failures(own)
      const failures = known.length > 0 ? known : [{ id: unit.patch_id, kind: "error", message: "no patch was made" }]
      const note = status === "flaky" ? `flaky: ${known[0]?.message}` : `${unit.patch_id} did not pass`
      return { ...failed(note, failures, judgement?.results ?? own.results), status, last: judgement?.verdict }
    }
    return yield* conclude(options, baseline, progress)
  })

/**
 * Validates the units and runs a baseline, which spends nothing. Then, for each unit: `apply`, the policy on the observed
 * diff, `postVerify`, the red tests, and the judge. It stops at the first unit that fails or needs review. After several units, the judge
 * sees all their changes together.
 */
export const run = <E = never, R = never, A extends Applied = Applied>(
  options: Options<E, R, A>
): Effect.Effect<Result<A>, E | UnitError | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const { snapshot, refactor = false, strict } = options
    const { units } = yield* Plan.decode(options.units)
    const baseline = yield* firstBaseline({ ...options, units })
    yield* Effect.forEach(Runs.timeouts(baseline), (warning) => Effect.logWarning(warning))

    const progress: Progress<A> = { done: [], applied: [], patched: snapshot }
    const { done, applied } = progress
    const { failures, last, ...ending }: Ending = yield* Effect.catchIf(
      carryOut({ ...options, units }, baseline, progress),
      (error): error is VerifierError => error instanceof VerifierError && applied.length > 0,
      (error) => Effect.succeed({ ...failed("the last candidate could not be confirmed", []), error })
    )

    const isUnproven = (result: UnitResult): boolean =>
      result.status === "passed" &&
      ((ending.status === "unverified" && done.every(isThrough)) || result.judgement?.results.length === 0)
    const settled = units.map((unit, index): UnitResult => {
      const result = done[index] ?? { unit, status: ending.status === "nothing-to-do" ? ending.status : "not-run" }
      return isUnproven(result) ? { ...result, status: "unverified" } : result
    })
    const all = Arr.dedupe(
      [...done.map(({ judgement }) => judgement?.verdict), last].filter((one) => one !== undefined)
    )
    const warnings = [
      ...Runs.timeouts(baseline),
      ...done.flatMap(({ unit, status, baseline: asked }) =>
        status === "nothing-to-do" && asked !== undefined && unit.kind !== "findings"
          ? [`No change was made for ${unit.patch_id}: its author found it done, and none of its checks was red`]
          : []
      ),
      ...all.flatMap((one) => one.warnings ?? []),
      ...Runs.caveats(ending.results)
    ]
    const verdict: Verdict = {
      passed: failures.length === 0 && ending.error === undefined,
      tests: counts(Runs.testsOf(ending.results)),
      failures,
      warnings: [...new Set(warnings)],
      // The judge of the whole change meets each unit's concerns again.
      concerns:
        last?.concerns !== undefined && done.every(isThrough)
          ? last.concerns
          : done.flatMap(({ judgement }) => judgement?.verdict.concerns ?? []),
      review: last?.review,
      untested: Arr.dedupe(all.flatMap(({ untested = [] }) => untested)),
      accepted: acceptedIn(all),
      needsReview: last?.needsReview,
      isolation: baseline.results[0]?.isolation
    }
    const { patched } = progress
    const patch = patched === snapshot ? Patch.empty : yield* snapshot.diff(patched)
    return {
      ...ending,
      verdict,
      repair: repairOf(verdict.needsReview === true ? [] : failures),
      units: settled,
      applied,
      baseline,
      patch,
      patched,
      refactor,
      strict
    }
  })

/** What stands against a result's patch on another snapshot, such as the user's folder after an edit. Fails with `conflict` if it does not fit. */
export const checkOn = (
  snapshot: Snapshot,
  result: Result
): Effect.Effect<ReadonlyArray<Failure>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const patched = yield* snapshot.patched(result.patch.diff)
    const baseline = {
      ...result.baseline,
      snapshot,
      ...(yield* Runs.runnerFrom(result.baseline).fresh(snapshot, undefined))
    }
    const { strict, verdict } = result
    const units = result.units.map(({ unit }) => unit)
    return (yield* judgeTogether({ baseline, changed: patched, units, accepted: verdict.accepted, strict })).verdict
      .failures
  })
