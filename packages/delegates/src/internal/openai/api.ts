/** What differs between Chat Completions and Responses. */
import type { OpenAI } from "openai"
import type { Reply, Request } from "../../Model.js"

/** A request, with the delegate's settings. */
export interface Call extends Request {
  readonly model: string
  readonly stream: boolean
  readonly reasoningEffort: string | undefined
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
  /** The other fields that a call can do without. */
  readonly optional: ReadonlyArray<string>
  /** The body, without the limit. */
  readonly body: (call: Call) => Body
  readonly post: (client: OpenAI, body: Body, signal: AbortSignal) => Promise<Response>
  readonly draft: () => Draft
}
