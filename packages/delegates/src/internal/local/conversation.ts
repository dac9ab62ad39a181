/** A request in node-llama-cpp's terms. */
import * as Option from "effect/Option"
import type { Message, ToolSpec } from "../../Model.js"
import { parseJson } from "../endpoint/wire.js"
import type { Call, Functions, Turn } from "./llama.js"

/** There, a tool's result is part of the model's turn, and the last turn is the one to continue. */
export const history = (messages: ReadonlyArray<Message>, begun = ""): ReadonlyArray<Turn> => {
  const turns: Array<Turn> = []
  const continueModel = (response: Array<string | Call>) => {
    const last = turns.at(-1)
    if (last?.type === "model") last.response.push(...response)
    else turns.push({ type: "model", response })
  }
  for (const [position, message] of messages.entries()) {
    if (message.role === "assistant") {
      const calls = (message.toolCalls ?? []).map((call): Call => {
        const answer = messages.slice(position).find((later) => later.role === "tool" && later.toolCallId === call.id)
        const params = Option.getOrElse(parseJson(call.arguments), () => call.arguments)
        return { type: "functionCall", name: call.name, params, result: answer?.content ?? "" }
      })
      continueModel(message.content === "" ? calls : [message.content, ...calls])
    } else if (message.role !== "tool") {
      turns.push({ type: message.role, text: message.content })
    }
  }
  continueModel(begun === "" ? [] : [begun])
  return turns
}

export const functions = (tools: ReadonlyArray<ToolSpec> = []): Functions | undefined =>
  tools.length === 0
    ? undefined
    : Object.fromEntries(tools.map(({ name, description, parameters }) => [name, { description, params: parameters }]))
