/** Carries out units. It calls no model and writes no file: the caller's `apply` makes each patch. */
import * as Baseline from "@coder/referee/Baseline"
import { runBaseline } from "@coder/referee/BaselineRun"
import * as Checks from "@coder/referee/Checks"
import * as Repairs from "@coder/referee/Objection"
import type { Repair } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import * as Targets from "@coder/referee/Targets"
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Result as CheckResult } from "@coder/verifier/Check"
import * as Patch from "@coder/verifier/Patch"
import { counts } from "@coder/verifier/Results"
import type { Failure, Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { runUnit } from "./internal/unitRun.js"
import type { PatchUnit, UnitError } from "./PatchUnit.js"
import * as Plan from "./Plan.js"
import type { Hooks, Status, UnitResult } from "./UnitResult.js"

/** What to carry out, and how. */
export interface Options<E, R> extends Hooks<E, R> {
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
  /** A patch that passes with a concern fails instead. */
  readonly strict?: boolean | undefined
}

/** How the whole run ended. */
export interface Result {
  readonly status: Status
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
  /** Whether nothing fails at the end. It passes when the status is `unverified` too. */
  readonly verdict: Verdict
  readonly repair?: Repair | undefined
  readonly refactor: boolean
  /** Present if the tests that judged it were drafted: their diff, which `patch` holds too. */
  readonly drafted?: { readonly patch: string; readonly accepted: boolean } | undefined
  readonly strict?: boolean | undefined
}

interface Ending extends Pick<Result, "status" | "note" | "results" | "evidence" | "repair"> {
  readonly failures: ReadonlyArray<Failure>
}

const key = (value: unknown): string => JSON.stringify(value)

const firstBaseline = <E, R>(options: Options<E, R>): Effect.Effect<Baseline.Baseline, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { snapshot, units, timeout } = options
    if (options.skipVerification === true) return yield* runBaseline({ snapshot, commands: [] })
    const commands = new Map(units.flatMap((unit) => unit.verification_commands.map((argv) => [key(argv), argv])))
    const present = new Set((yield* snapshot.files).map((entry) => entry.path))
    // With test files in the project, finding no tests points to a mistyped command.
    const mayBeEmpty = options.onlyIfRed !== true && ![...present].some(isTestFile)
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

const conclude = (checked: Checks.Checked, refactor: boolean): Ending => {
  const { findings, results, evidence } = checked
  const ending = { results, evidence, failures: Repairs.feedback(findings) }
  if (findings[0] !== undefined) {
    const note = "each unit passed, but their commands do not all pass at the end"
    return { ...ending, status: "failed", note, repair: Repairs.of(findings[0]) }
  }
  if (evidence.length > 0) {
    const note = `${evidence.length} ${evidence.length === 1 ? "check" : "checks"} went from red to green`
    return { ...ending, status: "passed", note }
  }
  if (results.length === 0) return { ...ending, status: "unverified", note: "unverified: no command was run" }
  if (!results.some(({ tests }) => tests === null || tests.some((test) => test.status === "passed"))) {
    return { ...ending, status: "unverified", note: "unverified: there were no tests" }
  }
  if (refactor) return { ...ending, status: "passed", note: "the checks stayed green" }
  return { ...ending, status: "unverified", note: "unverified: no existing check went from red to green" }
}

/**
 * Validates the units and runs a baseline, which spends nothing. Then, for each unit: `apply`, the policy on the observed
 * diff, `postVerify`, the red tests, and the commands on a fresh copy. It stops at the first unit that fails. After several units, all
 * their commands run once more.
 */
export const run = <E = never, R = never>(
  options: Options<E, R>
): Effect.Effect<Result, E | UnitError | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const { snapshot, refactor = false, strict } = options
    const { units } = yield* Plan.decode(options.units)
    const baseline = yield* firstBaseline({ ...options, units })
    yield* Effect.forEach(Runs.timeouts(baseline), (warning) => Effect.logWarning(warning))
    const done: Array<UnitResult> = []
    let patched = snapshot

    const finish = (patch: Patch.Patch, { failures, ...ending }: Ending): Result => {
      const isUnproven = (result: UnitResult): boolean =>
        result.status === "passed" && (ending.status === "unverified" || result.judgement?.results.length === 0)
      const settled = units.map((unit, index): UnitResult => {
        const result = done[index] ?? { unit, status: ending.status === "nothing-to-do" ? ending.status : "not-run" }
        return isUnproven(result) ? { ...result, status: "unverified" } : result
      })
      const warnings = [
        ...Runs.timeouts(baseline),
        ...done.flatMap(({ judgement }) => judgement?.verdict.warnings ?? []),
        ...Runs.caveats(ending.results)
      ]
      const verdict: Verdict = {
        passed: failures.length === 0,
        tests: counts(Runs.testsOf(ending.results)),
        failures,
        warnings: [...new Set(warnings)],
        concerns: done.flatMap(({ judgement }) => judgement?.verdict.concerns ?? []),
        isolation: baseline.results[0]?.isolation
      }
      return { ...ending, verdict, units: settled, baseline, patch, patched, refactor, strict }
    }

    if (options.onlyIfRed === true && baseline.results.length > 0 && Baseline.failures(baseline).length === 0) {
      const note = `nothing to fix: the ${baseline.targets.length > 0 ? "targets" : "checks"} already pass`
      return finish(Patch.empty, {
        status: "nothing-to-do",
        note,
        results: baseline.results,
        evidence: [],
        failures: []
      })
    }

    for (const unit of units) {
      const commands = options.skipVerification === true ? [] : unit.verification_commands
      const own = yield* unitBaseline(baseline, patched, commands)
      const result = yield* runUnit({ unit, baseline: own, alsoProtect: baseline, strict }, options)
      done.push(result)
      const diff = result.judgement?.patch.diff ?? ""
      if (diff !== "") patched = yield* patched.patched(diff)
      if (result.status === "passed") continue
      const known = result.judgement?.verdict.failures ?? Baseline.failures(own)
      const failures = known.length > 0 ? known : [{ id: unit.patch_id, kind: "error", message: "no patch was made" }]
      const repair = result.judgement?.repair
      return finish(yield* snapshot.diff(patched), {
        status: result.status,
        note: result.status === "flaky" ? `flaky: ${repair?.message.split("\n")[0]}` : `${unit.patch_id} did not pass`,
        results: result.judgement?.results ?? own.results,
        evidence: [],
        failures,
        repair
      })
    }

    const patch = yield* snapshot.diff(patched)
    const only = done.length === 1 ? done[0]?.judgement : undefined
    if (only !== undefined) return finish(patch, conclude({ ...only, findings: [] }, refactor))
    if (patch.changes.length === 0) {
      const finding = Repairs.refusal("empty-patch", "empty", "the units undo each other")
      const repair = Repairs.of(finding)
      return finish(patch, {
        status: "failed",
        note: repair.message,
        results: [],
        evidence: [],
        failures: Repairs.feedback([finding]),
        repair
      })
    }
    const named = units.flatMap((unit) => unit.allowed_files)
    return finish(patch, conclude(yield* Checks.check({ baseline, patched, patch, named, fresh: true }), refactor))
  }).pipe(Effect.withSpan("Executor.run"))

/** Judges a result's patch on another snapshot, such as the user's folder after an edit. Fails with `conflict` if it does not fit. */
export const checkOn = (snapshot: Snapshot, result: Result): Effect.Effect<Verdict, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { patch } = result
    const { targets, timeout } = result.baseline
    const patched = yield* snapshot.patched(patch.diff)
    const before = yield* Runs.run(snapshot, { commands: result.baseline.results.map(({ argv }) => argv), timeout })
    const baseline = { ...before, snapshot, targets, timeout }
    const named = result.units.flatMap(({ unit }) => unit.allowed_files)
    const { findings, results } = yield* Checks.check({ baseline, patched, patch, named, fresh: true })
    return { passed: findings.length === 0, tests: counts(Runs.testsOf(results)), failures: Repairs.feedback(findings) }
  })
