/** The agent's loop: ask the model, run its calls, and let it stop only through the gate. */
import type { Budget } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import type { Gate } from "@coder/sentinel/Gate"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Message, Model, ToolCall, ToolSpec } from "../../Model.js"
import { ask, estimateTokens, fitted } from "../ask.js"
import { contradiction } from "../contradiction.js"
import { answerOf } from "../extract/reasoning.js"
import { promptRoom } from "../prompts/fit.js"
import * as History from "./history.js"
import { writtenCalls } from "./writtenCalls.js"

export interface Loop {
  readonly model: Model
  readonly temperature: number | undefined
  /** The system prompt and the task, for a prompt of so many tokens. */
  readonly opening: (room: number) => ReadonlyArray<Message>
  readonly tools: ReadonlyArray<ToolSpec>
  readonly execute: (call: ToolCall) => Effect.Effect<string, VerifierError, FileSystem>
  readonly decide: Gate<VerifierError, FileSystem>["decide"]
  readonly maxTurns: number
  readonly maxRepeats: number
}

export interface Ending {
  readonly reason: string
  readonly message: string
  readonly turns: number
  /** Set when a call to the model ended the run. */
  readonly error?: ProposerError
}

const REPEAT_WARNING = "\n(You have made this same call before. Do something else, or you will be stopped.)"

/** The next turn repeats all of this one. */
const cached = (exchange: History.Exchange): History.Exchange =>
  exchange.map((message, at) =>
    at === exchange.length - 1 && message.role !== "assistant" ? { ...message, cache: true } : message
  )

export const run = (loop: Loop): Effect.Effect<Ending, VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const { model, temperature, tools, maxTurns, maxRepeats } = loop
    const calls: Array<string> = []
    let exchanges: ReadonlyArray<History.Exchange> = []

    const askWithin = (sized: Model) => {
      const room = promptRoom(sized)
      const opening = loop.opening(room)
      exchanges = History.fit(exchanges, Math.max(500, room - estimateTokens(JSON.stringify([opening, tools]))))
      return ask(sized, { messages: [...opening, ...exchanges.flatMap(cached)], tools, temperature })
    }

    for (let turns = 1; turns <= maxTurns; turns++) {
      const asked = yield* Effect.either(fitted(model, askWithin))
      if (asked._tag === "Left") {
        return { reason: "model", message: asked.left.message, turns: turns - 1, error: asked.left }
      }
      const reply = asked.right
      const said = answerOf(reply)
      const { content, toolCalls } = reply.toolCalls?.length
        ? { content: said, toolCalls: reply.toolCalls }
        : writtenCalls(said, tools, turns)
      const turn = { role: "assistant", ...(reply.opaque && { opaque: reply.opaque }) } as const
      const exchange: Array<Message> = []

      if (toolCalls.length === 0) {
        const decision = yield* loop.decide
        if (decision.complete) return { reason: "complete", message: content, turns }
        if (contradiction(content) !== undefined) return { reason: "contradiction", message: content, turns }
        if (!decision.retry) return { reason: decision.reason, message: decision.feedback, turns }
        exchange.push({ ...turn, content: content || "Done." }, { role: "user", content: decision.feedback })
      } else {
        exchange.push({ ...turn, content, toolCalls: toolCalls.map(History.wellFormed) })
      }

      for (const call of toolCalls) {
        calls.push(History.signature(call))
        if (History.repeats(calls, maxRepeats + 1)) {
          return { reason: "repeating", message: `it kept making the same ${call.name} call`, turns }
        }
        const warning = maxRepeats > 1 && History.repeats(calls, maxRepeats) ? REPEAT_WARNING : ""
        exchange.push({ role: "tool", toolCallId: call.id, content: (yield* loop.execute(call)) + warning })
      }
      exchanges = [...exchanges, exchange]
    }
    return { reason: "turns", message: `it used all of its ${maxTurns} turns`, turns: maxTurns }
  })
