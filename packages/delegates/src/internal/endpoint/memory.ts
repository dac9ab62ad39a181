/** What earlier calls have taught about a server. */
import * as Effect from "effect/Effect"
import type { Api } from "./api.js"
import { type Marker, markerFor } from "./breakpoints.js"
import type { Options } from "./options.js"

export interface Memory {
  api: Api
  stream: boolean
  /** How it is told of cache breakpoints, unless `refused` holds that. */
  marker: Marker | undefined
  /** The fields of a body that it does not take. */
  readonly refused: Set<string>
  reached: boolean
  contextTokens: number | undefined
  /** Whether the server has been asked for that. */
  askedContext: boolean
  readonly askingContext: Effect.Semaphore
  /** Whether calls at once have overflowed a window that they share. */
  crowded: boolean
  readonly calls: Effect.Semaphore
  /** The highest limit on a reply that it takes. */
  longestReply: number
  ignoresLimit: boolean
  /** The most tokens that it has billed for one reply without showing them. */
  unseenTokens: number
  readonly warned: Set<string>
}

const ALL_CALLS = Number.MAX_SAFE_INTEGER

export const make = (api: Api, options: Options): Memory => ({
  api,
  marker: api.marker ?? markerFor(options),
  stream: options.stream ?? true,
  refused: new Set(),
  reached: false,
  contextTokens: options.contextTokens,
  askedContext: options.contextTokens !== undefined,
  askingContext: Effect.unsafeMakeSemaphore(1),
  crowded: false,
  calls: Effect.unsafeMakeSemaphore(ALL_CALLS),
  longestReply: Infinity,
  ignoresLimit: false,
  unseenTokens: 0,
  warned: new Set()
})

/** Runs a try: alone, if the server has been crowded. */
export const inTurn = <A, E>(memory: Memory, attempt: Effect.Effect<A, E>): Effect.Effect<A, E> =>
  memory.calls.withPermits(memory.crowded ? ALL_CALLS : 1)(attempt)

export const warnOnce = (memory: Memory, topic: string, message: string): Effect.Effect<void> =>
  Effect.suspend(() => {
    if (memory.warned.has(topic)) return Effect.void
    memory.warned.add(topic)
    return Effect.logWarning(message)
  })
