/** The Chat Completions API. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import type { Message, Opaque, Reply } from "../../Model.js"
import type { Api, Draft } from "./api.js"
import { CACHE_FIELDS, cacheFields, contents } from "./breakpoints.js"
import { usageOf } from "./usage.js"
import { maybe, parseJson, ReportedError } from "./wire.js"

const toWire = (message: Message, content: unknown): object => {
  if (message.role === "tool") return { role: "tool", content, tool_call_id: message.toolCallId }
  if (message.role !== "assistant") return { role: message.role, content }
  const calls = (message.toolCalls ?? []).map(({ id, name, arguments: input, opaque }) => ({
    ...opaque,
    id,
    type: "function" as const,
    function: { name, arguments: input }
  }))
  return {
    ...message.opaque,
    role: "assistant",
    content: message.content,
    ...(calls.length > 0 && { tool_calls: calls })
  }
}

const Fields = Schema.Record({ key: Schema.String, value: Schema.Unknown })

const CallPiece = Schema.Struct({
  index: maybe(Schema.Number),
  id: maybe(Schema.String),
  function: maybe(Schema.Struct({ name: maybe(Schema.String), arguments: maybe(Schema.Unknown) })),
  extra_content: maybe(Schema.Unknown)
})

const Part = Schema.Struct({
  content: maybe(Schema.Union(Schema.String, Schema.Array(Schema.Struct({ text: maybe(Schema.String) })))),
  refusal: maybe(Schema.String),
  reasoning: maybe(Schema.Unknown),
  tool_calls: maybe(Schema.Array(CallPiece)),
  // DeepSeek, OpenRouter and Gemini each need theirs back. Other fields stay behind, since strict servers refuse them.
  reasoning_content: maybe(Schema.String),
  reasoning_details: maybe(Schema.Array(Fields)),
  extra_content: maybe(Schema.Unknown)
})

/** One event of a stream, or a whole completion. */
const decode = Schema.decodeUnknownOption(
  Schema.Struct({
    error: maybe(Schema.Unknown),
    choices: maybe(
      Schema.Array(Schema.Struct({ delta: maybe(Part), message: maybe(Part), finish_reason: maybe(Schema.String) }))
    ),
    usage: maybe(Schema.Unknown)
  })
)

interface Call {
  readonly index: number | undefined
  id: string
  name: string
  arguments: string
  opaque?: Opaque
}

/** Some servers give every call the same index, or none. Then an id tells them apart, or else a new name does. */
const startsAnother = (
  call: Call,
  { index, id = "", function: { name = "" } = {} }: typeof CallPiece.Type
): boolean => {
  if (name === "" || call.name === "") return false
  if (id !== "" && call.id !== "") return id !== call.id
  const closed = call.arguments.trimEnd().endsWith("}")
  return name !== call.name || (index === undefined && closed && Option.isSome(parseJson(call.arguments)))
}

class ChatDraft implements Draft {
  finish: string | undefined
  generated = 0
  overhead = 0
  private text = ""
  private reasoning = ""
  private usage: Reply["usage"]
  private readonly calls: Array<Call> = []
  private readonly details: Array<Record<string, unknown>> = []
  private readonly opaque: Record<string, unknown> = {}

  add(json: unknown): boolean {
    const chunk = Option.getOrUndefined(decode(json))
    if (chunk === undefined) return false
    this.usage = usageOf(chunk.usage) ?? this.usage
    if (chunk.error !== undefined) throw new ReportedError(chunk.error)
    const choice = chunk.choices?.[0]
    this.finish = choice?.finish_reason || this.finish
    const part = choice?.delta ?? choice?.message ?? {}
    const content = part.content ?? part.refusal ?? ""
    const text = Predicate.isString(content) ? content : content.map((piece) => piece.text ?? "").join("")
    const reasoning = part.reasoning_content ?? (Predicate.isString(part.reasoning) ? part.reasoning : "")
    this.text += text
    this.reasoning += reasoning
    this.generated += Buffer.byteLength(text + reasoning)
    if (part.reasoning_content !== undefined) this.opaque["reasoning_content"] = this.reasoning
    if (part.extra_content !== undefined) this.opaque["extra_content"] = part.extra_content
    for (const detail of part.reasoning_details ?? []) this.addDetail(detail)
    for (const call of part.tool_calls ?? []) this.addCall(call, choice?.delta === undefined)
    return true
  }

  /** A block of reasoning is streamed in pieces, of which the last holds the signature of the whole. */
  private addDetail(piece: Opaque): void {
    const last = this.details.at(-1)
    this.opaque["reasoning_details"] = this.details
    if (last === undefined || "data" in piece || last["type"] !== piece["type"] || last["index"] !== piece["index"]) {
      this.details.push({ ...piece })
      this.overhead += JSON.stringify(piece).length
      return
    }
    for (const [key, value] of Object.entries(piece)) {
      const before = last[key]
      const grows = (key === "text" || key === "summary") && Predicate.isString(before) && Predicate.isString(value)
      last[key] = grows ? before + value : before || value
      if (last[key] !== before) this.overhead += JSON.stringify(value).length
    }
  }

  private addCall(piece: typeof CallPiece.Type, whole: boolean): void {
    const { index, id = "", extra_content, function: { name = "", arguments: given = "" } = {} } = piece
    let call = whole ? undefined : this.calls.findLast((known) => known.index === index)
    if (call === undefined || startsAnother(call, piece)) {
      call = { index, id, name, arguments: "" }
      this.calls.push(call)
      this.overhead += 1000 + id.length + name.length
    }
    const text = Predicate.isString(given) ? given : JSON.stringify(given)
    call.id ||= id
    call.name ||= name
    call.arguments += text
    this.generated += Buffer.byteLength(text)
    if (extra_content === undefined) return
    call.opaque = { extra_content }
    this.overhead += JSON.stringify(extra_content).length
  }

  reply(): Reply {
    const toolCalls = this.calls.map((call, at) => ({ ...Struct.omit(call, "index"), id: call.id || `call_${at}` }))
    return {
      text: this.text,
      reasoning: this.reasoning || undefined,
      toolCalls: toolCalls.length === 0 ? undefined : toolCalls,
      opaque: Record.isEmptyRecord(this.opaque) ? undefined : this.opaque,
      usage: this.usage
    }
  }
}

export const chat: Api = {
  limits: ["max_tokens", "max_completion_tokens"],
  optional: ["temperature", "stream_options", ...CACHE_FIELDS],
  body: ({ model, messages, tools = [], temperature, stream, reasoningEffort, marker }) => {
    const contentOf = contents(messages, marker, "text")
    return {
      model,
      messages: messages.map((message) => toWire(message, contentOf(message))),
      stream,
      stream_options: stream ? { include_usage: true } : undefined,
      temperature,
      reasoning_effort: reasoningEffort,
      tools: tools.length === 0 ? undefined : tools.map((tool) => ({ type: "function", function: tool })),
      ...cacheFields(messages, marker)
    }
  },
  draft: () => new ChatDraft()
}
