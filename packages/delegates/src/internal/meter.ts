/** How a model that tries more than once in a call has each try paid for. `ask` provides it, and does the charging. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import type { Reply, Request } from "../Model.js"

export const RETRIES = 3

/** The wait after so many retries: about half a second, and then twice as long each time. */
export const backoffMs = (retries: number): Effect.Effect<number> =>
  Effect.map(Random.nextRange(375, 625), (first) => first * 2 ** retries)

export const BAD_CALL = {
  role: "user",
  content: "Your last tool call could not be read. Make it again, with arguments that fit the tool's schema."
} as const

/** What a provider has served in one try. */
export interface Served {
  readonly reply: Reply
  /** Tokens that it may have generated besides, where the reply has no counts. `Infinity`: as many as it was allowed. */
  readonly unseen: number
}

export interface Service {
  /** Runs one try and, however it ends, charges what `served` then gives. */
  readonly attempt: <A, E>(send: Effect.Effect<A, E>, served: () => Served | undefined) => Effect.Effect<A, E>
  /** The request with the limit that the budget can still pay for, if it can pay for another try. */
  readonly renew: (request: Request) => Effect.Effect<Request | undefined>
  /** Whether there is a cap on money and no price to count against it. */
  readonly unpriced: boolean
}

export class Meter extends Context.Reference<Meter>()("@coder/delegates/Meter", {
  defaultValue: (): Service => ({ attempt: (send) => send, renew: Effect.succeed, unpriced: false })
}) {}
