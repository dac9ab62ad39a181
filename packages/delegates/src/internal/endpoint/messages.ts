/** Anthropic's Messages API. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import type { Message, Reply } from "../../Model.js"
import type { Api, Body, Call, Draft } from "./api.js"
import { marks } from "./breakpoints.js"
import { maybe, parseJson, ReportedError } from "./wire.js"

const text = maybe(Schema.String)

const Block = Schema.Struct({
  type: Schema.String,
  text,
  thinking: text,
  signature: text,
  data: text,
  id: text,
  name: text,
  input: maybe(Schema.Unknown)
})
type Block = typeof Block.Type

const isThought = ({ type }: Block): boolean => type === "thinking" || type === "redacted_thinking"

/** A reply's blocks in their order: its thinking whole, and of the others only the type. */
const layoutOf = Schema.decodeUnknownOption(Schema.Struct({ blocks: Schema.Array(Block) }))

/** Signed thinking must go back unchanged, and in its place among the other blocks. */
const assistantBlocks = (message: Message & { role: "assistant" }, withThoughts: boolean): ReadonlyArray<object> => {
  // A block of blank text is refused.
  const said = message.content.trim() === "" ? [] : [{ type: "text", text: message.content }]
  const calls = (message.toolCalls ?? []).map(({ id, name, arguments: json }) => {
    const input = Option.getOrElse(Option.filter(parseJson(json), Predicate.isRecord), () => ({}))
    return { type: "tool_use", id, name, input }
  })
  const layout = (withThoughts ? Option.getOrUndefined(layoutOf(message.opaque))?.blocks : undefined) ?? []
  const placed = layout.flatMap((block): ReadonlyArray<object> =>
    isThought(block) ? [block] : (block.type === "text" ? said : calls).splice(0, 1)
  )
  return [...placed, ...said, ...calls]
}

const conversation = ({ messages, marker, refused }: Call) => {
  const mark = marks(messages, marker)
  const blocksOf = (message: Message): ReadonlyArray<object> => {
    const { content } = message
    if (message.role === "assistant") return assistantBlocks(message, !refused.has("signatures"))
    if (message.role === "tool") {
      return [{ type: "tool_result", tool_use_id: message.toolCallId, content, ...mark(message) }]
    }
    return content.trim() === "" ? [] : [{ type: "text", text: content, ...mark(message) }]
  }
  const turns: Array<{ readonly role: string; readonly content: Array<object> }> = []
  for (const message of messages.filter(({ role }) => role !== "system")) {
    const [role, blocks, last] = [message.role === "assistant" ? "assistant" : "user", blocksOf(message), turns.at(-1)]
    if (last?.role === role) last.content.push(...blocks)
    else if (blocks.length > 0) turns.push({ role, content: [...blocks] })
  }
  const system = messages.filter(({ role }) => role === "system").flatMap(blocksOf)
  return { system: system.length === 0 ? undefined : system, messages: turns }
}

/** For models that take a number of tokens to think in, and no effort. */
const BUDGETS: Readonly<Record<string, number>> = { low: 2048, medium: 8192, high: 16_384 }
const LEAST_BUDGET = 1024

/** Thinking rules a temperature out. Otherwise it goes up to 1, and the newest models refuse any. */
const sampling = ({ reasoningEffort: effort, temperature, maxTokens = Infinity, refused }: Call): Body => {
  const warmth = { temperature: temperature === undefined ? undefined : Math.min(temperature, 1) }
  if (effort === undefined) return warmth
  if (effort === "none") return { ...warmth, thinking: { type: "disabled" } }
  if (!refused.has("adaptive")) return { thinking: { type: "adaptive" }, output_config: { effort } }
  const budget = Math.min(BUDGETS[effort] ?? Infinity, Math.floor(maxTokens / 2))
  return budget < LEAST_BUDGET ? warmth : { thinking: { type: "enabled", budget_tokens: budget } }
}

const amount = maybe(Schema.NonNegative.pipe(Schema.finite()))
const Counts = Schema.Struct({
  input_tokens: amount,
  output_tokens: amount,
  cache_read_input_tokens: amount,
  cache_creation_input_tokens: amount
})

const Whole = Schema.Struct({ content: maybe(Schema.Array(Block)), stop_reason: text, usage: maybe(Counts) })

/** One event of a stream, or a whole message. */
const decode = Schema.decodeUnknownOption(
  Schema.Struct({
    ...Whole.fields,
    error: maybe(Schema.Unknown),
    message: maybe(Whole),
    content_block: maybe(Block),
    delta: maybe(Schema.Struct({ text, thinking: text, signature: text, partial_json: text, stop_reason: text }))
  })
)

const FINISHES: Readonly<Record<string, string>> = {
  max_tokens: "length",
  model_context_window_exceeded: "length",
  refusal: "content_filter"
}

class MessageDraft implements Draft {
  finish: string | undefined
  generated = 0
  overhead = 0
  private counts: typeof Counts.Type = {}
  /** Blocks are streamed one after another. `json` is what has come of a tool's input. */
  private readonly parts: Array<{ block: Block; json: string }> = []

  add(json: unknown): boolean {
    const event = Option.getOrUndefined(decode(json))
    if (event === undefined) return false
    if (event.error !== undefined) throw new ReportedError(event.error)
    const { content = [], stop_reason = event.delta?.stop_reason, usage } = event.message ?? event
    // Each count is the total so far.
    this.counts = { ...this.counts, ...usage }
    if (stop_reason !== undefined) this.finish = FINISHES[stop_reason] ?? "stop"
    for (const block of event.content_block === undefined ? content : [event.content_block]) {
      this.parts.push({ block, json: "" })
      this.overhead += JSON.stringify(block).length
    }
    const open = this.parts.at(-1)
    if (open === undefined || event.delta === undefined) return true
    for (const key of ["text", "thinking", "signature"] as const) {
      const piece = event.delta[key]
      if (piece !== undefined) open.block = { ...open.block, [key]: (open.block[key] ?? "") + piece }
    }
    const { text: said = "", thinking = "", signature = "", partial_json = "" } = event.delta
    open.json += partial_json
    this.generated += Buffer.byteLength(said + thinking + partial_json)
    this.overhead += signature.length
    return true
  }

  private usage(): Reply["usage"] {
    const { input_tokens: uncached, output_tokens: outputTokens } = this.counts
    const { cache_read_input_tokens: cachedTokens = 0, cache_creation_input_tokens: cacheWriteTokens = 0 } = this.counts
    // Anthropic counts its cache beside the input.
    const inputTokens = (uncached ?? 0) + cachedTokens + cacheWriteTokens
    if (inputTokens === 0 || outputTokens === undefined) return undefined
    return { inputTokens, outputTokens, cachedTokens, cacheWriteTokens }
  }

  reply(): Reply {
    const blocks = this.parts.map(({ block }) => block)
    const toolCalls = this.parts
      .filter(({ block }) => block.type === "tool_use")
      .map(({ block: { id, name = "", input = {} }, json }, at) => ({
        id: id ?? `call_${at}`,
        name,
        arguments: json || JSON.stringify(input)
      }))
    const layout = blocks.map((block) => (isThought(block) ? block : { type: block.type }))
    return {
      text: blocks.map((block) => block.text ?? "").join(""),
      reasoning: blocks.map((block) => block.thinking ?? "").join("") || undefined,
      toolCalls: toolCalls.length === 0 ? undefined : toolCalls,
      opaque: blocks.some(isThought) ? { blocks: layout } : undefined,
      usage: this.usage()
    }
  }
}

export const messages: Api = {
  limits: ["max_tokens"],
  usualLimit: 32_000,
  optional: ["temperature"],
  marker: "cache_control",
  fallbacks: {
    adaptive: /adaptive.{0,40}not supported|not support.{0,20}(adaptive|effort)|tag .{0,2}adaptive/i,
    // A signature may be bound to the turns before it, which are shortened when the window fills.
    signatures: /signature.{0,20}thinking|thinking.{0,80}cannot be modified/i
  },
  body: (call) => {
    const { model, stream, tools = [] } = call
    return {
      model,
      ...conversation(call),
      stream,
      ...sampling(call),
      tools:
        tools.length === 0
          ? undefined
          : tools.map(({ name, description, parameters }) => ({ name, description, input_schema: parameters }))
    }
  },
  draft: () => new MessageDraft()
}
