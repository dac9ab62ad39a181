/** Our messages, tools and replies in the shapes of `@effect/ai`. */
import type { GenerateTextResponse } from "@effect/ai/LanguageModel"
import * as Prompt from "@effect/ai/Prompt"
import * as Tool from "@effect/ai/Tool"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Message, Reply, ToolSpec } from "../Model.js"
import { parseJson } from "./endpoint/wire.js"

/** An empty struct lets any arguments through, so that our own tool can tell the model what is wrong with them. */
export const toolOf = ({ name, description, parameters }: ToolSpec) =>
  Tool.make(name, { description }).setParameters(Schema.Struct({}).annotations({ jsonSchema: parameters }))

/** What a provider needs back in later turns: its signed reasoning, and its ids for the text. */
const keptOf = Schema.decodeUnknownOption(
  Schema.Struct({ reasoning: Schema.Array(Prompt.ReasoningPart), text: Prompt.ProviderOptions })
)
const optionsOf = (opaque: unknown) =>
  Option.getOrElse(Schema.decodeUnknownOption(Prompt.ProviderOptions)(opaque), () => ({}))

export const promptOf = (messages: ReadonlyArray<Message>): Prompt.Prompt => {
  const calls = messages.flatMap((message) => (message.role === "assistant" ? (message.toolCalls ?? []) : []))
  const convert = (message: Message): Prompt.Message => {
    const { content: text } = message
    if (message.role === "tool") {
      const { toolCallId: id } = message
      const name = calls.find((call) => call.id === id)?.name ?? ""
      const result = Prompt.makePart("tool-result", {
        id,
        name,
        result: text,
        isFailure: false,
        providerExecuted: false
      })
      return Prompt.makeMessage("tool", { content: [result] })
    }
    if (message.role === "system") return Prompt.makeMessage("system", { content: text })
    if (message.role !== "assistant")
      return Prompt.makeMessage("user", { content: [Prompt.makePart("text", { text })] })
    const kept = Option.getOrUndefined(keptOf(message.opaque))
    const said = text === "" ? [] : [Prompt.makePart("text", { text, options: kept?.text ?? {} })]
    const called = (message.toolCalls ?? []).map(({ id, name, arguments: json, opaque }) => {
      const params = Option.getOrElse(parseJson(json), () => ({}))
      return Prompt.makePart("tool-call", { id, name, params, providerExecuted: false, options: optionsOf(opaque) })
    })
    return Prompt.makeMessage("assistant", { content: [...(kept?.reasoning ?? []), ...said, ...called] })
  }
  return Prompt.fromMessages(messages.map(convert))
}

type Response = GenerateTextResponse<Record<string, ReturnType<typeof toolOf>>>

const count = Schema.optional(Schema.NullOr(Schema.Number))
/** Anthropic counts its cache beside the input, and tells what it wrote there only in its own metadata. */
const isAnthropic = Schema.is(
  Schema.Struct({ anthropic: Schema.Struct({ usage: Schema.Struct({ cache_creation_input_tokens: count }) }) })
)

const usageOf = ({ usage, content }: Response): Reply["usage"] => {
  const { inputTokens: input, outputTokens: output, totalTokens = 0, cachedInputTokens: cachedTokens = 0 } = usage
  if (!input || output === undefined) return undefined
  // Gemini counts thinking only in the total.
  const outputTokens = Math.max(output, totalTokens - input)
  const metadata: unknown = content.find(({ type }) => type === "finish")?.metadata
  if (!isAnthropic(metadata)) return { inputTokens: input, outputTokens, cachedTokens }
  const cacheWriteTokens = metadata.anthropic.usage.cache_creation_input_tokens ?? 0
  return { inputTokens: input + cachedTokens + cacheWriteTokens, outputTokens, cachedTokens, cacheWriteTokens }
}

export const replyOf = (response: Response): Reply => {
  const toolCalls = response.toolCalls.map(({ id, name, params, metadata }) => ({
    id,
    name,
    arguments: JSON.stringify(params),
    opaque: metadata
  }))
  const reasoning = response.reasoning.map(({ type, text, metadata }) => ({ type, text, options: metadata }))
  const text = response.content.find(({ type }) => type === "text")?.metadata ?? {}
  return {
    text: response.text,
    reasoning: response.reasoningText,
    ...(toolCalls.length > 0 && { toolCalls, opaque: { reasoning, text } }),
    truncated: response.finishReason === "length",
    usage: usageOf(response)
  }
}
