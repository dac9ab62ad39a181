/** An agent's conversation: keeping it within the model's context, and noticing when it goes in circles. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Message, ToolCall } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import { clip } from "../prompts/fit.js"

/** A reply with the answers to it. It is kept or dropped whole, as servers reject a call without its result. */
export type Exchange = ReadonlyArray<Message>

const parse = Schema.decodeOption(Schema.parseJson(Schema.Record({ key: Schema.String, value: Schema.Unknown })))

/** Some servers parse the calls in the history, and reject the whole request for a malformed one. */
export const wellFormed = (call: ToolCall): ToolCall =>
  Option.isSome(parse(call.arguments)) ? call : { ...call, arguments: "{}" }

const size = (value: unknown): number => estimateTokens(JSON.stringify(value))

const shrink = (exchange: Exchange, tokens: number): Exchange =>
  exchange.map((message) => {
    const content = clip(message.content, tokens)
    if (message.role !== "assistant") return { ...message, content }
    const toolCalls = message.toolCalls?.map((call) =>
      estimateTokens(call.arguments) > tokens ? { ...call, arguments: '{"omitted":"too long to keep"}' } : call
    )
    return { ...message, content, toolCalls }
  })

const FADED_TOKENS = 100

/**
 * Cuts the exchanges down to `tokens`: old ones are shortened, then dropped. It cuts well below the limit, so that the
 * next few turns only append, and the server's prompt cache serves them.
 */
export const fit = (exchanges: ReadonlyArray<Exchange>, tokens: number): ReadonlyArray<Exchange> => {
  const newest = exchanges.at(-1)
  if (newest === undefined || size(exchanges) <= tokens) return exchanges
  const last = size(newest) <= tokens ? newest : shrink(newest, (tokens * 0.35) / newest.length)
  const older = exchanges.slice(0, -1)
  const target = tokens * 0.7 - size(last)
  for (const [index, exchange] of older.entries()) {
    if (size(older) > target) older[index] = shrink(exchange, FADED_TOKENS)
  }
  while (older.length > 0 && size(older) > target) older.shift()
  return [...older, last]
}

/** Equal for calls that differ only in spacing or in the order of their arguments. */
export const signature = ({ name, arguments: json }: ToolCall): string => {
  const entries = Option.map(parse(json.trim() || "{}"), (input) =>
    Object.entries(input).sort(([a], [b]) => a.localeCompare(b))
  )
  return JSON.stringify([name, Option.getOrElse(entries, () => json)])
}

const LONGEST_CYCLE = 4

/** Whether the calls end with one call, or one short cycle of them, made `times` in a row. */
export const repeats = (signatures: ReadonlyArray<string>, times: number): boolean =>
  Array.from({ length: LONGEST_CYCLE }, (_, index) => index + 1).some((period) => {
    const tail = signatures.slice(-period * times)
    return tail.length === period * times && tail.every((call, at) => call === tail[at % period])
  })
