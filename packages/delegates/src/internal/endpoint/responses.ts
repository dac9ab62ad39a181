/** The Responses API. Nothing is stored at the provider, so reasoning travels back encrypted in each call. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Message, Reply } from "../../Model.js"
import type { Api, Draft } from "./api.js"
import { CACHE_FIELDS, cacheFields, contents } from "./breakpoints.js"
import { usageOf } from "./usage.js"
import { maybe, ReportedError } from "./wire.js"

const toWire = (message: Message, content: unknown): ReadonlyArray<unknown> => {
  const { role } = message
  if (role === "tool") return [{ type: "function_call_output", call_id: message.toolCallId, output: content }]
  if (role !== "assistant") return [{ role, content }]
  const { reasoning, phase } = message.opaque ?? {}
  return [
    ...(Array.isArray(reasoning) ? reasoning : []),
    // The type is optional at OpenAI, but llama.cpp's server needs it.
    ...(content === "" ? [] : [{ type: "message", role, content, phase }]),
    ...(message.toolCalls ?? []).map(({ id, name, arguments: input }) => ({
      type: "function_call",
      call_id: id,
      name,
      arguments: input
    }))
  ]
}

const text = maybe(Schema.String)
const Parts = maybe(Schema.Array(Schema.Struct({ text, refusal: text })))

const Item = Schema.Struct({
  type: Schema.String,
  content: Parts,
  summary: Parts,
  phase: text,
  encrypted_content: text,
  call_id: text,
  name: text,
  arguments: text
})
type Item = typeof Item.Type

const Whole = Schema.Struct({
  status: text,
  error: maybe(Schema.Unknown),
  incomplete_details: maybe(Schema.Struct({ reason: text })),
  output: maybe(Schema.Array(Item)),
  usage: maybe(Schema.Unknown)
})

/** One event of a stream, or a whole response. */
const decode = Schema.decodeUnknownOption(
  Schema.Struct({
    ...Whole.fields,
    type: text,
    delta: maybe(Schema.Unknown),
    item: maybe(Item),
    response: maybe(Whole)
  }),
  // Reasoning items go back with every field that they came with.
  { onExcessProperty: "preserve" }
)

const wordsOf = (parts: Item["content"] = []): string => parts.map((part) => part.text ?? part.refusal ?? "").join("")

class ResponseDraft implements Draft {
  finish: string | undefined
  generated = 0
  overhead = 0
  private items: Array<Item> = []
  private usage: Reply["usage"]
  /** What has been streamed of the item that is not yet done. */
  private open = { text: "", other: "" }

  add(json: unknown): boolean {
    const event = Option.getOrUndefined(decode(json))
    if (event === undefined) return false
    const { status, error, output, usage, incomplete_details } = event.response ?? event
    this.usage = usageOf(usage) ?? this.usage
    if (error !== undefined || event.type === "error") throw new ReportedError(error ?? event)
    if (typeof event.delta === "string") {
      this.open[event.type === "response.output_text.delta" ? "text" : "other"] += event.delta
      this.generated += Buffer.byteLength(event.delta)
    }
    if (event.type === "response.output_item.done" && event.item !== undefined) {
      this.items.push(event.item)
      this.overhead += JSON.stringify(event.item).length
      this.open = { text: "", other: "" }
    }
    if (output === undefined || (status !== "completed" && status !== "incomplete")) return true
    if (output.length > 0) {
      this.items = [...output]
      this.open = { text: "", other: "" }
    }
    const cause = incomplete_details?.reason === "content_filter" ? "content_filter" : "length"
    this.finish = status === "completed" ? "stop" : cause
    return true
  }

  reply(): Reply {
    const ofType = (type: string) => this.items.filter((item) => item.type === type)
    const [messages, thoughts] = [ofType("message"), ofType("reasoning")]
    const toolCalls = ofType("function_call").map((call, at) => ({
      id: call.call_id ?? `call_${at}`,
      name: call.name ?? "",
      arguments: call.arguments ?? ""
    }))
    // One with only an id would be looked for among stored responses, and not found.
    const reasoning = thoughts.filter((item) => item.encrypted_content !== undefined || item.content?.length)
    return {
      text: messages.map(({ content }) => wordsOf(content)).join("\n") + this.open.text,
      reasoning:
        thoughts.map((item) => wordsOf(item.content) || wordsOf(item.summary)).join("") + this.open.other || undefined,
      toolCalls: toolCalls.length === 0 ? undefined : toolCalls,
      opaque: { reasoning, phase: messages.at(-1)?.phase },
      usage: this.usage
    }
  }
}

export const responses: Api = {
  limits: ["max_output_tokens"],
  optional: ["temperature", "include", ...CACHE_FIELDS],
  body: ({ model, messages, tools = [], temperature, stream, reasoningEffort, marker }) => {
    const contentOf = contents(messages, marker, "input_text")
    return {
      model,
      input: messages.flatMap((message) => toWire(message, contentOf(message))),
      ...cacheFields(messages, marker),
      stream,
      store: false,
      temperature,
      reasoning: reasoningEffort === undefined ? undefined : { effort: reasoningEffort },
      ...(tools.length > 0 && {
        include: ["reasoning.encrypted_content"],
        // A strict tool can have no optional parameter.
        tools: tools.map((tool) => ({ type: "function", ...tool, strict: false }))
      })
    }
  },
  draft: () => new ResponseDraft()
}
