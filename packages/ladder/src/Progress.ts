/** What a search is doing, for a live view. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Mailbox from "effect/Mailbox"
import * as Stream from "effect/Stream"
import type { Attempt } from "./Attempt.js"
import type { Remaining } from "./internal/amounts.js"

/** A step in the life of one attempt. */
export interface Event {
  readonly kind: "generating" | "verifying" | "finished"
  /** The attempt so far. Its status is `running` until it has finished. */
  readonly attempt: Attempt<unknown>
  readonly remaining: Remaining
}

/** Receives events. The search waits for it, so it should be quick. */
export interface Service {
  readonly report: (event: Event) => Effect.Effect<void>
}

/** Where events go: nowhere, unless {@link layer} is provided. */
export class Progress extends Context.Reference<Progress>()("@coder/ladder/Progress", {
  defaultValue: (): Service => ({ report: () => Effect.void })
}) {}

/**
 * Sends the events of every search beneath it to `report`.
 *
 * @example Progress.layer(({ kind, attempt }) => Effect.log(kind, attempt.id))
 */
export const layer = (report: Service["report"]): Layer.Layer<Progress> => Layer.succeed(Progress, { report })

/** The last element of a {@link stream}. */
export interface Done<A> {
  readonly kind: "done"
  readonly result: A
}

/**
 * Runs a job or a search, and gives its events and then its result. Ending the stream early interrupts the job.
 *
 * @example Progress.stream(Solve.run(input, { model })).pipe(Stream.runForEach((event) => Effect.log(event.kind)))
 */
export const stream = <A, E, R>(job: Effect.Effect<A, E, R>): Stream.Stream<Event | Done<A>, E, R> =>
  Stream.unwrapScoped(
    Effect.gen(function* () {
      const events = yield* Mailbox.make<Event | Done<A>, E>()
      yield* job.pipe(
        Effect.provideService(Progress, { report: (event) => Effect.asVoid(events.offer(event)) }),
        Effect.flatMap((result) => events.offer({ kind: "done", result })),
        Mailbox.into(events),
        Effect.forkScoped
      )
      return Mailbox.toStream(events)
    })
  )
