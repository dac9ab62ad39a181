/** What a search is doing, for a live view. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type { Attempt } from "./Attempt.js"
import type { Remaining } from "./internal/amounts.js"

/** A step in the life of one attempt. */
export interface Event {
  /** More kinds may be added; ignore those that you do not know. */
  readonly kind: "generating" | "verifying" | "finished" | (string & {})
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
