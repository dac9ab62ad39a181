/** A conversation for a model that takes no cache breakpoints. */
import type { Message } from "../Model.js"

/** Without breakpoints, and with user messages in a row made one, since many chat templates need roles to alternate. */
export const joined = (messages: ReadonlyArray<Message>): ReadonlyArray<Message> => {
  const turns: Array<Message> = []
  for (const message of messages) {
    const { role, content } = message
    const last = turns.at(-1)
    if (role === "user" && last?.role === "user")
      turns.splice(-1, 1, { role, content: `${last.content}\n\n${content}` })
    else if (role === "tool") turns.push({ role, content, toolCallId: message.toolCallId })
    else turns.push(role === "assistant" ? message : { role, content })
  }
  return turns
}
