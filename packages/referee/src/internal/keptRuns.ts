/** Whole runs that are kept between commands, so that a base that was judged earlier is not run again. */
import type { Result } from "@coder/verifier/Check"
import type * as Checks from "@coder/verifier/Checks"
import * as Memory from "@coder/verifier/Memory"
import { isRed } from "@coder/verifier/Results"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

/** As much of a run as is looked at here. */
interface Run {
  readonly results: ReadonlyArray<Result>
}

export interface Options extends Pick<Checks.Options, "commands" | "timeout"> {
  /** The files whose opening the caller needs to know. */
  readonly watch: ReadonlyArray<string>
}

interface Kept<A> {
  readonly run: A
  readonly watch: ReadonlyArray<string>
}

/** A red run may be flaky, and one that was refused a connection depends on what the machine is running. */
const isSteady = ({ results }: Run, { commands }: Options): boolean =>
  results.length === commands.length &&
  results.every(
    ({ exitCode, tests, connections = [] }) => exitCode === 0 && !tests?.some(isRed) && connections.length === 0
  )

/** A green run of the same commands on the same files, if one was kept and watched no less. Otherwise `run`, which is given what to watch. */
export const kept = <A extends Run, R>(
  snapshot: Snapshot,
  options: Options,
  run: (watch: ReadonlyArray<string>) => Effect.Effect<A, VerifierError, R>,
  needed = options.watch
): Effect.Effect<A, VerifierError, R> =>
  Effect.gen(function* () {
    if (!(yield* Memory.isOn)) return yield* run(options.watch)
    const key = [
      "run",
      yield* Memory.placeOf(snapshot),
      snapshot.tree,
      options.commands,
      Duration.toMillis(options.timeout)
    ]
    const known = yield* Memory.recall<Kept<A>>(key)
    const seen = new Set(known?.watch)
    if (known !== undefined && needed.every((path) => seen.has(path))) return known.run
    const watch = [...options.watch, ...(yield* Memory.watched(snapshot))]
    const outcome = yield* run(watch)
    const sources = yield* Memory.ofRun(snapshot, outcome.results)
    const lean = { ...outcome, results: outcome.results.map((result) => ({ ...result, loaded: undefined })) }
    yield* isSteady(outcome, options)
      ? Memory.keep(key, { run: lean, watch } satisfies Kept<Run>, { sources })
      : Effect.zipRight(Memory.forget(key), Memory.restOn(sources))
    return outcome
  })
