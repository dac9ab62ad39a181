/** The body of a request, in the parameters that this server has not refused. */
import type { ChatCompletionCreateParamsStreaming, ChatCompletionMessageParam } from "openai/resources/chat/completions"
import type { Message, Request } from "../../Model.js"

const OPTIONAL = ["temperature", "max_tokens", "max_completion_tokens", "stream_options"] as const

/** A parameter that a request can do without. */
export type Parameter = (typeof OPTIONAL)[number]

export type Body = ChatCompletionCreateParamsStreaming

const toWire = (message: Message): ChatCompletionMessageParam => {
  if (message.role === "tool") return { role: "tool", content: message.content, tool_call_id: message.toolCallId }
  if (message.role !== "assistant" || !message.toolCalls?.length)
    return { role: message.role, content: message.content }
  return {
    role: "assistant",
    content: message.content,
    tool_calls: message.toolCalls.map(({ id, ...call }) => ({ id, type: "function", function: call }))
  }
}

export const make = (model: string, request: Request, refused: ReadonlySet<Parameter>): Body => {
  const { messages, temperature, maxTokens, tools = [] } = request
  const limit = (["max_tokens", "max_completion_tokens"] as const).find((name) => !refused.has(name))
  return {
    model,
    messages: messages.map(toWire),
    stream: true,
    ...(refused.has("stream_options") ? {} : { stream_options: { include_usage: true } }),
    ...(temperature === undefined || refused.has("temperature") ? {} : { temperature }),
    ...(maxTokens === undefined || limit === undefined ? {} : { [limit]: maxTokens }),
    ...(tools.length === 0
      ? {}
      : {
          tools: tools.map((tool) => ({ type: "function", function: { ...tool, parameters: { ...tool.parameters } } }))
        })
  }
}

/** The parameter of `sent` that a complaint names first. */
export const blamed = (sent: Body, complaint: string): Parameter | undefined => {
  const text = complaint.toLowerCase().replaceAll("include_usage", "stream_options")
  return OPTIONAL.filter((name) => name in sent && text.includes(name)).toSorted(
    (a, b) => text.indexOf(a) - text.indexOf(b)
  )[0]
}
