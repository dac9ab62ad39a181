/** Carries out units. It calls no model and writes no file: the caller's `apply` makes each patch. */
import * as Baseline from "@coder/referee/Baseline"
import { runBaseline } from "@coder/referee/BaselineRun"
import { refusal, repairOf } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import * as Targets from "@coder/referee/Targets"
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Result as CheckResult } from "@coder/verifier/Check"
import { putToUser } from "@coder/verifier/Doubts"
import * as Patch from "@coder/verifier/Patch"
import { counts } from "@coder/verifier/Results"
import type { Failure, Verdict } from "@coder/verifier/Verdict"
import { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { acceptedIn, judgeTogether } from "./internal/judging/together.js"
import { runUnit } from "./internal/unitRun.js"
import type { PatchUnit, UnitError } from "./PatchUnit.js"
import * as Plan from "./Plan.js"
import type { Applied, Hooks, Status, UnitResult } from "./UnitResult.js"

/** What to carry out, and how. */
export interface Options<E, R, A extends Applied = Applied> extends Hooks<E, R, A> {
  readonly snapshot: Snapshot
  /** Each builds on the one before. */
  readonly units: ReadonlyArray<PatchUnit>
  /** Globs of test ids. These must pass, and other tests that were already red may stay red. */
  readonly targets?: ReadonlyArray<string> | undefined
  /** For each command. Default: 300 seconds. */
  readonly timeout?: Duration.DurationInput | undefined
  /** Green staying green is the goal, so no check has to go from red to green. */
  readonly refactor?: boolean | undefined
  /** The only goal is to make the checks pass, so a green baseline is nothing to do. */
  readonly onlyIfRed?: boolean | undefined
  /** Runs no command. The policy still holds, and the best result is `unverified`. */
  readonly skipVerification?: boolean | undefined
  /** A patch that passes with a concern or a review item fails instead. */
  readonly strict?: boolean | undefined
}

/** Why checks that are green do not show that the task is done. */
export type Unverified =
  "no-commands" | "no-tests" | "no-evidence" | "own-tests-only" | "drafts-not-accepted" | "needs-review"

/** How the whole run ended. */
export interface Result<A extends Applied = Applied> {
  readonly status: Status
  readonly unverified?: Unverified | undefined
  /** What `apply` gave, for each unit that was reached. */
  readonly applied: ReadonlyArray<A>
  /** The checks could no longer be run, after `apply` had been asked. The patch is then unconfirmed. */
  readonly error?: VerifierError | undefined
  /** One line that says why. */
  readonly note: string
  readonly units: ReadonlyArray<UnitResult>
  /** All the units' commands, before any change. */
  readonly baseline: Baseline.Baseline
  /** The last run of commands. */
  readonly results: ReadonlyArray<CheckResult>
  /** All the changes together, those of a failed unit included, and the snapshot that holds them. */
  readonly patch: Patch.Patch
  readonly patched: Snapshot
  /** The existing tests, or commands, that went from red to green. */
  readonly evidence: ReadonlyArray<string>
  /** Whether nothing fails at the end. It passes when the status is `unverified` too, unless it needs review. */
  readonly verdict: Verdict
  readonly repair: ReturnType<typeof repairOf>
  readonly refactor: boolean
  /** Present if the tests that judged it were drafted: their diff, which `patch` holds too. */
  readonly drafted?: { readonly patch: string; readonly accepted: boolean } | undefined
  readonly strict?: boolean | undefined
}

interface Ending extends Pick<Result, "status" | "note" | "results" | "evidence" | "unverified" | "error"> {
  readonly failures: ReadonlyArray<Failure>
  /** The verdict that it ended on, which holds any open review items. */
  readonly last?: Verdict | undefined
}

const key = (value: unknown): string => JSON.stringify(value)

const firstBaseline = <E, R>(options: Options<E, R>): Effect.Effect<Baseline.Baseline, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { snapshot, units, timeout } = options
    if (options.skipVerification === true) return yield* runBaseline({ snapshot, commands: [] })
    const commands = new Map(units.flatMap((unit) => unit.verification_commands.map((argv) => [key(argv), argv])))
    const present = new Set((yield* snapshot.files).map((entry) => entry.path))
    // With test files in the project, finding no tests points to a mistyped command.
    const mayBeEmpty = ![...present].some(isTestFile)
    const narrowGlobs = units.slice(0, -1).flatMap((unit) => unit.allowed_files.filter((glob) => glob !== "**"))
    const awaited = (path: string): boolean =>
      /[./]/.test(path) &&
      !present.has(path) &&
      (units.some((unit) => Glob.names(unit.allowed_files, path)) ||
        narrowGlobs.some((glob) => Glob.allows(glob, path)))
    return yield* runBaseline({
      snapshot,
      commands: [...commands.values()],
      targets: options.targets,
      timeout,
      awaited,
      mayBeEmpty
    })
  })

/** A unit's own commands on the work so far, with those of the targets that they can reach. */
const unitBaseline = (
  first: Baseline.Baseline,
  snapshot: Snapshot,
  commands: PatchUnit["verification_commands"]
): Effect.Effect<Baseline.Baseline, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const isSame = snapshot.tree === first.snapshot.tree && key(commands) === key(first.results.map(({ argv }) => argv))
    if (isSame) return first
    const run = yield* Runs.run(snapshot, { commands, timeout: first.timeout })
    const tests = Runs.testsOf(run.results)
    const targets = first.targets.filter((target) => {
      const matches = Targets.matcher(target)
      return tests.some((test) => test.status === "load-error" || matches(test.id))
    })
    return { ...run, snapshot, targets, timeout: first.timeout }
  })

const failed = (note: string, failures: ReadonlyArray<Failure>, results: Ending["results"] = []): Ending => ({
  status: "failed",
  note,
  failures,
  results,
  evidence: []
})

/** Whether there are test runners among the commands, and yet no test passed. */
const showsNoTests = (results: Ending["results"]): boolean =>
  results.some(({ tests, breakage }) => tests !== null || breakage === "no-tests") &&
  !Runs.testsOf(results).some(({ status }) => status === "passed")

/** Some runners exit with an error when they find no test. */
const hasNothingRed = (baseline: Baseline.Baseline): boolean =>
  Baseline.failures({ ...baseline, results: baseline.results.filter(({ breakage }) => breakage !== "no-tests") })
    .length === 0

const inDoubt = (what: string, judged: Pick<Ending, "results" | "evidence">, last: Verdict): Ending => ({
  ...failed(`the checks pass, but ${what} needs review`, last.failures, judged.results),
  status: "unverified",
  unverified: "needs-review",
  evidence: judged.evidence,
  last
})

/** How a run ends in which nothing fails. */
const green = ({ results, evidence }: Pick<Ending, "results" | "evidence">, refactor: boolean): Ending => {
  const passed = (note: string): Ending => ({ status: "passed", note, results, evidence, failures: [] })
  const unverified = (why: Unverified, note: string): Ending => ({
    ...passed(note),
    status: "unverified",
    unverified: why
  })
  if (evidence.length > 0)
    return passed(`${evidence.length} ${evidence.length === 1 ? "check" : "checks"} went from red to green`)
  if (results.length === 0) return unverified("no-commands", "no command was run")
  if (showsNoTests(results))
    return unverified("no-tests", Runs.testsOf(results).length === 0 ? "there were no tests" : "every test was skipped")
  return refactor
    ? passed("the checks stayed green")
    : unverified("no-evidence", "no existing check went from red to green")
}

/** The units that have been carried out so far. */
interface Progress<A> {
  readonly done: Array<UnitResult>
  readonly applied: Array<A>
  patched: Snapshot
}

const carryOut = <E, R, A extends Applied>(
  options: Options<E, R, A>,
  baseline: Baseline.Baseline,
  progress: Progress<A>
) =>
  Effect.gen(function* () {
    const { units, strict, refactor = false } = options
    if (options.onlyIfRed === true && baseline.results.length > 0 && hasNothingRed(baseline)) {
      if (showsNoTests(baseline.results)) return green({ results: baseline.results, evidence: [] }, false)
      const note = `nothing to fix: the ${baseline.targets.length > 0 ? "targets" : "checks"} already pass`
      return { ...failed(note, [], baseline.results), status: "nothing-to-do" }
    }

    const apply: Options<E, R, A>["apply"] = (work) =>
      Effect.tap(options.apply(work), (one) => progress.applied.push(one))
    for (const unit of units) {
      const commands = options.skipVerification === true ? [] : unit.verification_commands
      const own = yield* unitBaseline(baseline, progress.patched, commands)
      const result = yield* runUnit(
        { unit, baseline: own, alsoProtect: baseline, strict, isRefactor: refactor },
        { ...options, apply }
      )
      const { status, judgement } = result
      progress.done.push(result)
      progress.patched = yield* progress.patched.patched(judgement?.patch.diff ?? "")
      if (status === "passed") continue
      if (judgement?.verdict.needsReview === true)
        return inDoubt(units.length === 1 ? "the patch" : unit.patch_id, judgement, judgement.verdict)
      const known = judgement?.verdict.failures ?? Baseline.failures(own)
      const failures = known.length > 0 ? known : [{ id: unit.patch_id, kind: "error", message: "no patch was made" }]
      const note = status === "flaky" ? `flaky: ${known[0]?.message}` : `${unit.patch_id} did not pass`
      return { ...failed(note, failures, judgement?.results ?? own.results), status, last: judgement?.verdict }
    }

    const only = units.length === 1 ? progress.done[0]?.judgement : undefined
    if (only !== undefined) return green(only, refactor)
    const undone = refusal("empty-patch", "empty", "the units undo each other")
    if (progress.patched.tree === baseline.snapshot.tree) return failed(undone.message, [undone])
    const accepted = acceptedIn(progress.done.map(({ judgement }) => judgement?.verdict))
    const whole = yield* judgeTogether({ baseline, changed: progress.patched, units, accepted, strict })
    const last = yield* putToUser(whole.verdict)
    if (last.passed) return { ...green(whole, refactor), last }
    if (last.needsReview === true) return inDoubt("the units' whole change", whole, last)
    const note = "each unit passed, but their commands do not all pass at the end"
    return { ...failed(note, last.failures, whole.results), last }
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
      ((ending.status === "unverified" && done.every(({ status }) => status === "passed")) ||
        result.judgement?.results.length === 0)
    const settled = units.map((unit, index): UnitResult => {
      const result = done[index] ?? { unit, status: ending.status === "nothing-to-do" ? ending.status : "not-run" }
      return isUnproven(result) ? { ...result, status: "unverified" } : result
    })
    const verdicts = done.flatMap(({ judgement }) => judgement?.verdict ?? [])
    const warnings = [
      ...Runs.timeouts(baseline),
      ...verdicts.flatMap((one) => one.warnings ?? []),
      ...(last?.warnings ?? []),
      ...Runs.caveats(ending.results)
    ]
    const verdict: Verdict = {
      passed: failures.length === 0 && ending.error === undefined,
      tests: counts(Runs.testsOf(ending.results)),
      failures,
      warnings: [...new Set(warnings)],
      concerns: verdicts.flatMap(({ concerns = [] }) => concerns),
      review: last?.review,
      untested: Arr.dedupe(verdicts.flatMap(({ untested = [] }) => untested)),
      accepted: acceptedIn([...verdicts, last]),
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
