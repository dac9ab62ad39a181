/** How the checks stand before a run, and before each of its units. */
import type * as Baseline from "@coder/referee/Baseline"
import { runBaseline } from "@coder/referee/BaselineRun"
import * as Runs from "@coder/referee/Runs"
import * as Targets from "@coder/referee/Targets"
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Result as CheckResult } from "@coder/verifier/Check"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { PatchUnit } from "../PatchUnit.js"
import * as AfterEdit from "./judging/afterEdit.js"

export interface Options {
  readonly snapshot: Snapshot
  /** Each builds on the one before. */
  readonly units: ReadonlyArray<PatchUnit>
  /** Globs of test ids. These must pass, and other tests that were already red may stay red. */
  readonly targets?: ReadonlyArray<string> | undefined
  /** For each command. Default: 300 seconds. */
  readonly timeout?: Duration.DurationInput | undefined
  /** Runs no command. The policy still holds, and the best result is `unverified`. */
  readonly skipVerification?: boolean | undefined
}

const key = (value: unknown): string => JSON.stringify(value)

/** All the units' commands, on the unchanged snapshot. It fails if they cannot work. */
export const firstBaseline = (options: Options): Effect.Effect<Baseline.Baseline, VerifierError, FileSystem> =>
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
    const baseline = yield* runBaseline({
      snapshot,
      commands: [...commands.values()],
      targets: options.targets,
      timeout,
      awaited,
      mayBeEmpty
    })
    yield* AfterEdit.ensureWorks(units, baseline)
    return baseline
  })

/** A unit's own commands on the work so far, with those of the targets that they can reach. `latest` is the last run on that work. */
export const unitBaseline = (
  first: Baseline.Baseline,
  snapshot: Snapshot,
  commands: PatchUnit["verification_commands"],
  latest: ReadonlyArray<CheckResult>
): Effect.Effect<Baseline.Baseline, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const ranThem = (results: ReadonlyArray<CheckResult>): boolean =>
      key(commands) === key(results.map(({ argv }) => argv))
    if (snapshot.tree === first.snapshot.tree && ranThem(first.results)) return first
    const run = ranThem(latest)
      ? { results: latest, touched: first.touched }
      : yield* Runs.run(snapshot, { commands, timeout: first.timeout })
    const tests = Runs.testsOf(run.results)
    const targets = first.targets.filter((target) => {
      const matches = Targets.matcher(target)
      return tests.some((test) => test.status === "load-error" || matches(test.id))
    })
    return { ...run, snapshot, targets, timeout: first.timeout }
  })
