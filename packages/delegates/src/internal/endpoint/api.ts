/** What differs between Chat Completions, Responses and Messages. */
import type { Reply, Request } from "../../Model.js"
import type { Marker } from "./breakpoints.js"

/** A request, with the delegate's settings. */
export interface Call extends Request {
  readonly model: string
  readonly stream: boolean
  readonly reasoningEffort: string | undefined
  readonly marker: Marker | undefined
  /** The fields and the `fallbacks` that the server has complained of. */
  readonly refused: ReadonlySet<string>
}

export type Body = Readonly<Record<string, unknown>>

/** A reply as its pieces arrive. */
export interface Draft {
  /** Takes one event or a whole answer, and says whether that had the API's shape. It throws the error that one reports. */
  add(json: unknown): boolean
  /** The bytes of text, reasoning and arguments so far. */
  readonly generated: number
  /** The bytes that it holds besides. */
  readonly overhead: number
  /** Why the model stopped, once it has, in the words of Chat Completions. */
  readonly finish: string | undefined
  reply(): Reply
}

export interface Api {
  /** The names that the limit on a reply may go by, in the order to try. */
  readonly limits: ReadonlyArray<string>
  /** For an API that demands a limit: the one to send when the request has none. */
  readonly usualLimit?: number
  /** The marker of cache breakpoints, where the API itself settles that. */
  readonly marker?: Marker
  /** Complaints after which `body` asks in another way, by the name that it looks for in `refused`. */
  readonly fallbacks?: Readonly<Record<string, RegExp>>
  /** The other fields that a call can do without. */
  readonly optional: ReadonlyArray<string>
  /** The body, without the limit. */
  readonly body: (call: Call) => Body
  readonly draft: () => Draft
}
