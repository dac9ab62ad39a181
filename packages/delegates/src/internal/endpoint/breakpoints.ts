/** Tells a provider where the prefixes end that later calls repeat. */
import { createHash } from "node:crypto"
import type { Message } from "../../Model.js"
import type { Options } from "./options.js"

/** The field that marks a block: OpenAI's, or Anthropic's, which OpenRouter and other gateways pass on. */
export type Marker = "prompt_cache_breakpoint" | "cache_control"

const VALUES = { prompt_cache_breakpoint: { mode: "explicit" }, cache_control: { type: "ephemeral" } } as const

/** Both providers' limit for one request. */
const MOST_BREAKPOINTS = 4

/**
 * The marker for an OpenAI-compatible endpoint, as far as its settings tell. Other servers get plain text, which all of
 * them read: most cache any prefix unasked, and one that bills for a write is given markers from then on.
 */
export const markerFor = ({ model, price }: Options): Marker | undefined => {
  if (/claude|anthropic/i.test(model)) return "cache_control"
  const [, major = 0, minor = 0] = /\bgpt-(\d)(?:\.(\d+))?(?!\d)/i.exec(model) ?? []
  const isNew = Number(major) > 5 || (Number(major) === 5 && Number(minor) >= 6)
  return isNew || price?.cacheWrite !== undefined ? "prompt_cache_breakpoint" : undefined
}

const endsPrefix = (message: Message): boolean => "cache" in message && message.cache === true

/** The fields to add to a message's block. The first prefix serves other generations, and the last few serve this one. */
export const marks = (messages: ReadonlyArray<Message>, marker: Marker | undefined) => {
  const [first, ...later] = messages.filter(endsPrefix)
  const marked = new Set([first, ...later.slice(1 - MOST_BREAKPOINTS)])
  return (message: Message): object => (marker !== undefined && marked.has(message) ? { [marker]: VALUES[marker] } : {})
}

/** A message's content for one of OpenAI's APIs, whose text blocks are of `type`. It keeps its form once its mark has moved on. */
export const contents = (messages: ReadonlyArray<Message>, marker: Marker | undefined, type: string) => {
  const mark = marks(messages, marker)
  return (message: Message): string | ReadonlyArray<object> =>
    marker !== undefined && endsPrefix(message) && message.content !== ""
      ? [{ type, text: message.content, ...mark(message) }]
      : message.content
}

export const CACHE_FIELDS = ["prompt_cache_options", "prompt_cache_key"]

/** Left to itself, OpenAI also bills a write of the prompt's end, which nothing reads. The key routes calls to one cache. */
export const cacheFields = (messages: ReadonlyArray<Message>, marker: Marker | undefined): object => {
  const first = messages.find(endsPrefix)
  if (marker !== "prompt_cache_breakpoint" || first === undefined) return {}
  const key = createHash("sha256").update(first.content).digest("hex").slice(0, 32)
  return { prompt_cache_options: { mode: "explicit" }, prompt_cache_key: key }
}

/** Whether the request would differ without markers. */
export const hasBreakpoints = (messages: ReadonlyArray<Message>): boolean => messages.some(endsPrefix)
