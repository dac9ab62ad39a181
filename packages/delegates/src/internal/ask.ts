/** The one way that proposers and agents call a model: with its settings applied, and within the budget. */
import { Budget } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import type { Message, Model, Reply, Request } from "../Model.js"
import { exhausted } from "./errors.js"

/** What to set aside for a reply when there is a cap and the model has no limit of its own. */
const USUAL_REPLY_TOKENS = 8192

/** Errs high for English and code, which run at about four bytes a token. */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3)

const withSystemPrompt = (prompt: string | undefined, messages: ReadonlyArray<Message>): ReadonlyArray<Message> => {
  if (prompt === undefined || prompt === "") return messages
  const [first, ...rest] = messages
  // Many chat templates take only one system message.
  return first?.role === "system"
    ? [{ role: "system", content: `${prompt}\n\n${first.content}` }, ...rest]
    : [{ role: "system", content: prompt }, ...messages]
}

export const ask = (model: Model, request: Request): Effect.Effect<Reply, ProposerError, Budget> =>
  Effect.gen(function* () {
    const budget = yield* Budget
    const { price } = model
    const messages = withSystemPrompt(model.systemPrompt, request.messages)
    const inputTokens = estimateTokens(JSON.stringify([messages, request.tools ?? []]))
    const left = yield* budget.remaining
    const capped = left.tokens < Infinity || (price !== undefined && left.costUsd < Infinity)
    const limit = request.maxTokens ?? model.maxTokens
    const granted = yield* budget.hold({ inputTokens, outputTokens: limit ?? USUAL_REPLY_TOKENS, price })
    if (granted === 0) {
      return yield* exhausted("the budget cannot pay for another prompt")
    }
    const guess = (output: string) =>
      budget.charge({ inputTokens, outputTokens: estimateTokens(output), price, estimated: true })
    return yield* Effect.uninterruptibleMask((restore) =>
      restore(model.complete({ ...request, messages, maxTokens: capped ? granted : limit })).pipe(
        // A provider bills the prompt of a call that we abandon.
        Effect.onInterrupt(() => guess("")),
        Effect.tap(({ usage, text, reasoning = "", toolCalls = [] }) =>
          usage === undefined
            ? guess(text + reasoning + toolCalls.map((call) => call.arguments).join(""))
            : budget.charge({ ...usage, price })
        )
      )
    )
  }).pipe(Effect.scoped, Effect.withSpan("coder.model", { attributes: { model: model.name } }))
