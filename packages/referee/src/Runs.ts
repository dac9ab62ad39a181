/** Running a list of commands on one copy, and reading what they reported. */
import { once } from "@coder/host/Once"
import { option } from "@coder/host/Spelling"
import * as Check from "@coder/verifier/Check"
import * as Checks from "@coder/verifier/Checks"
import { isRed } from "@coder/verifier/Results"
import { canSelect } from "@coder/verifier/Selection"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { kept } from "./internal/keptRuns.js"

export interface Run {
  readonly results: ReadonlyArray<Check.Result>
  /** Files of the snapshot that the commands themselves changed or deleted. */
  readonly touched: ReadonlyArray<string>
  /** How long the commands took. */
  readonly millis?: number | undefined
  /** The commands that went first, unasked, because the tests load what they build. */
  readonly rebuilt?: Checks.Ran["rebuilt"] | undefined
}

type Options = Checks.Options

export const run = (snapshot: Snapshot, options: Options): Effect.Effect<Run, VerifierError, FileSystem> =>
  Effect.scoped(
    Effect.gen(function* () {
      if (options.commands.length === 0) return { results: [], touched: [] }
      const { copy, results, millis, rebuilt } = yield* Checks.run(snapshot, options)
      const after = yield* copy.snapshot
      const changes = after.tree === snapshot.tree ? [] : (yield* snapshot.diff(after)).changes
      return {
        results,
        millis,
        rebuilt,
        touched: changes.filter((change) => change.status !== "added").map((change) => change.path)
      }
    })
  )

/** A command as it ran before, and the tests or files of it that are to run now. */
export interface Step {
  readonly result: Check.Result
  readonly only: ReadonlyArray<Check.Selected> | "all"
}

/**
 * Runs as little as it can of the steps. One with nothing to run is left out, unless it has no tests and comes before one
 * that has something, since it may build what that needs.
 */
export const narrowed = (
  snapshot: Snapshot,
  steps: ReadonlyArray<Step>,
  options: Omit<Options, "commands" | "only">
): Effect.Effect<Run, VerifierError, FileSystem> => {
  const needed = steps
    .slice(0, steps.findLastIndex(({ only }) => only.length > 0) + 1)
    .filter(({ result, only }) => only.length > 0 || result.tests === null)
  return run(snapshot, {
    ...options,
    commands: needed.map(({ result }) => result.argv),
    only: needed.map(({ result, only }) => (only !== "all" && canSelect(result, only) ? only : undefined))
  })
}

/** Runs the same commands on one tree after another, and on none twice. Only `fresh` is sure to say which of `watch` were opened. */
export interface Runner {
  (snapshot: Snapshot): Effect.Effect<Run, VerifierError, FileSystem>
  /** On a copy that nothing else has used, up to the first command that `stopAfter` objects to. */
  readonly fresh: (
    snapshot: Snapshot,
    stopAfter?: Options["stopAfter"]
  ) => Effect.Effect<Run, VerifierError, FileSystem>
  readonly watch: ReadonlyArray<string>
  readonly remember: (snapshot: Snapshot, outcome: Run) => Run
  /** Whether this tree has run, or is running. */
  readonly knows: (snapshot: Snapshot) => boolean
  /** For a run that is not to be believed. */
  readonly forget: (snapshot: Snapshot) => void
}

export const runner = ({ commands, timeout, watch = [] }: Pick<Options, "commands" | "timeout" | "watch">): Runner => {
  const known = new Map<string, ReturnType<Runner>>()
  const remember = ({ tree }: Snapshot, outcome: Run) => (known.set(tree, Effect.succeed(outcome)), outcome)
  const anew = (snapshot: Snapshot) =>
    kept(snapshot, { commands, timeout, watch }, (all) => run(snapshot, { commands, timeout, watch: all }), [])
  const shared = (snapshot: Snapshot) =>
    Effect.suspend(() => {
      const outcome = known.get(snapshot.tree) ?? once(anew(snapshot))
      known.set(snapshot.tree, outcome)
      return outcome
    })
  const fresh: Runner["fresh"] = (snapshot, stopAfter) =>
    kept(snapshot, { commands, timeout, watch }, (all) =>
      run(snapshot, { commands, timeout, watch: all, fresh: true, stopAfter })
    )
  return Object.assign(shared, {
    fresh,
    watch,
    remember,
    knows: ({ tree }: Snapshot) => known.has(tree),
    forget: ({ tree }: Snapshot) => void known.delete(tree)
  })
}

/** A runner of a baseline's commands, which knows the baseline. */
export const runnerFrom = (
  baseline: Run & Pick<Options, "timeout"> & { readonly snapshot: Snapshot },
  watch: ReadonlyArray<string> = []
): Runner => {
  const made = runner({ commands: baseline.results.map(({ argv }) => argv), timeout: baseline.timeout, watch })
  made.remember(baseline.snapshot, baseline)
  return made
}

export const fails = (result: Check.Result): boolean => result.exitCode !== 0 || result.tests?.some(isRed) === true

export const testsOf = (results: ReadonlyArray<Check.Result>): ReadonlyArray<Check.TestResult> =>
  results.flatMap((result) => result.tests ?? [])

export const caveats = (results: ReadonlyArray<Check.Result>): ReadonlyArray<string> =>
  results
    .filter((result) => result.tests === null && !result.timedOut)
    .map((result) => `${Check.display(result.argv)} gives no result for each test, so it was judged by its exit code`)

/** A warning for each command of a baseline that was cut off. The search goes on, since the bug may be a loop. */
export const timeouts = ({
  results,
  timeout
}: Pick<Run, "results"> & Pick<Options, "timeout">): ReadonlyArray<string> =>
  results
    .filter((result) => result.timedOut)
    .map(
      ({ argv }) =>
        `${Check.display(argv)} timed out after ${Duration.toSeconds(timeout)} s, before any change. ` +
        `If it is only slow, raise ${option("timeout")}`
    )
