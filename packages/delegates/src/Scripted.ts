/** A model that plays back fixed replies, for tests and replays. */
import { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Ref from "effect/Ref"
import { exhausted } from "./internal/errors.js"
import type { Model, Reply, Request, Settings } from "./Model.js"

/** One scripted answer: its text, a whole reply, or a failure. */
export type Step = string | Reply | ProposerError

/** Options of {@link model}. */
export interface Options extends Settings {
  /** Default: `scripted`. */
  readonly name?: string | undefined
  readonly replies: ReadonlyArray<Step>
}

/** A scripted model, which also remembers what it was asked. */
export interface Scripted extends Model {
  /** The requests that it has answered, in order. */
  readonly requests: Effect.Effect<ReadonlyArray<Request>>
}

/**
 * Serves `replies` in order, one call at a time. When they run out, the search goes on without it.
 *
 * @example const model = yield* Scripted.model({ replies: ["def add(a, b):\n    return a + b\n"] })
 */
export const model = ({ replies, name = "scripted", ...settings }: Options): Effect.Effect<Scripted> =>
  Effect.map(Ref.make<ReadonlyArray<Request>>([]), (requests) => ({
    ...settings,
    name,
    concurrency: 1,
    requests: Ref.get(requests),
    complete: (request) =>
      Ref.modify(requests, (seen) => [
        replies[seen.length],
        seen.length < replies.length ? [...seen, request] : seen
      ]).pipe(
        Effect.flatMap((step) => {
          if (step === undefined) return exhausted("no scripted reply is left")
          if (step instanceof ProposerError) return step
          return Effect.succeed(typeof step === "string" ? { text: step } : step)
        })
      )
  }))
