/** Running a list of commands on one copy, and reading what they reported. */
import { attempt, remove } from "@coder/host/Disk"
import { option } from "@coder/host/Spelling"
import * as Check from "@coder/verifier/Check"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Path from "node:path"

export interface Run {
  readonly results: ReadonlyArray<Check.Result>
  /** Files of the snapshot that the commands themselves changed or deleted. */
  readonly touched: ReadonlyArray<string>
  /** How long the commands took. */
  readonly millis?: number | undefined
}

interface Options {
  readonly commands: ReadonlyArray<ReadonlyArray<string>>
  readonly timeout: Duration.DurationInput
  /** For each command, the tests to keep to, if not all. */
  readonly only?: ReadonlyArray<ReadonlyArray<Check.Selected> | undefined> | undefined
  readonly fresh?: boolean | undefined
  /** Files to learn the opening of. */
  readonly watch?: ReadonlyArray<string> | undefined
  /** Files to remove from the copy first, ignored ones too. */
  readonly without?: ReadonlyArray<string> | undefined
  readonly stopAfter?: ((result: Check.Result, index: number) => boolean) | undefined
}

export const run = (snapshot: Snapshot, options: Options): Effect.Effect<Run, VerifierError, FileSystem> =>
  Effect.scoped(
    Effect.gen(function* () {
      if (options.commands.length === 0) return { results: [], touched: [] }
      const copy = yield* snapshot.copy({ fresh: options.fresh })
      for (const path of options.without ?? [])
        yield* attempt("prepare a copy", () => remove(Path.join(copy.directory, path)))
      const { timeout, watch } = options
      const started = yield* Clock.currentTimeMillis
      const results: Array<Check.Result> = []
      for (const [index, argv] of options.commands.entries()) {
        const result = yield* Check.run(copy, argv, { timeout, watch, only: options.only?.[index] })
        results.push(result)
        if (options.stopAfter?.(result, index) === true) break
      }
      const millis = (yield* Clock.currentTimeMillis) - started
      const after = yield* copy.snapshot
      const changes = after.tree === snapshot.tree ? [] : (yield* snapshot.diff(after)).changes
      return {
        results,
        millis,
        touched: changes.filter((change) => change.status !== "added").map((change) => change.path)
      }
    })
  )

/** Runs the same commands on one tree after another, and on none twice. */
export interface Runner {
  (snapshot: Snapshot): Effect.Effect<Run, VerifierError, FileSystem>
  /** On a copy that nothing else has used, up to the first command that `stopAfter` objects to. */
  readonly fresh: (
    snapshot: Snapshot,
    stopAfter?: Options["stopAfter"]
  ) => Effect.Effect<Run, VerifierError, FileSystem>
  readonly watch: ReadonlyArray<string>
  readonly remember: (snapshot: Snapshot, outcome: Run) => Run
}

export const runner = ({ commands, timeout, watch = [] }: Pick<Options, "commands" | "timeout" | "watch">): Runner => {
  const known = new Map<string, Run>()
  const remember = ({ tree }: Snapshot, outcome: Run) => (known.set(tree, outcome), outcome)
  const once = (snapshot: Snapshot) =>
    Effect.suspend(() => Effect.fromNullable(known.get(snapshot.tree))).pipe(
      Effect.orElse(() =>
        Effect.map(run(snapshot, { commands, timeout, watch }), (outcome) => remember(snapshot, outcome))
      )
    )
  const fresh: Runner["fresh"] = (snapshot, stopAfter) =>
    run(snapshot, { commands, timeout, watch, fresh: true, stopAfter })
  return Object.assign(once, { fresh, watch, remember })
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

const SHOWN_OUTPUT = 3000

/** How a command ended, with the end of what it printed. */
export const ending = (result: Check.Result): string => {
  const how = result.timedOut ? "timed out" : `exited with ${result.exitCode}`
  return `${Check.display(result.argv)} ${how}\n${result.output.slice(-SHOWN_OUTPUT)}`.trim()
}
