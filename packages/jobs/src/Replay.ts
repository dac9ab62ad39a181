/**
 * Runs a job again without paying again. Records, `eval --record` and `--replay`, and workers all use this.
 *
 * A step is found by its place in the job, never by its prompt. A finished generation gives back its candidate, which
 * is judged afresh; an unfinished one gives back its replies, turn by turn, and then asks the model. Both are charged
 * what they cost at the time, so caps and results count the whole run.
 */
import * as Effect from "effect/Effect"
import { Current, type Options } from "./internal/replay/session.js"

export type { Options } from "./internal/replay/session.js"
export { compact, finished, Step, ToolCall } from "./internal/replay/step.js"

/**
 * Wraps one job.
 *
 * @example Fix.run(input, delegates).pipe(Replay.around({ paid, onPaid: (step) => save(step) }))
 */
export const around =
  (options: Options) =>
  <A, E, R>(job: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.suspend(() =>
      Effect.provideService(job, Current, {
        ...options,
        paid: [...(options.paid ?? [])],
        script: options.script && [...options.script],
        begun: []
      })
    )
