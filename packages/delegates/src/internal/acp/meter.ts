/** Charges what an agent reports to the budget. The protocol has no one place for it, so four are read. */
import type { ActiveSessionMessage } from "@agentclientprotocol/sdk"
import { Budget, spanAttributes } from "@coder/ladder/Budget"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { CAP_OTHERWISE, forfeit } from "../uncounted.js"
import type { Agent } from "./agent.js"

const Count = Schema.NonNegativeInt
const Extra = Schema.optional(Schema.NullOr(Count))

const Usage = Schema.Struct({
  inputTokens: Count,
  outputTokens: Count,
  totalTokens: Extra,
  cachedReadTokens: Extra,
  cachedWriteTokens: Extra
})
const hasUsage = Schema.is(Schema.Struct({ usage: Usage }))
const hasQuota = Schema.is(
  Schema.Struct({ quota: Schema.Struct({ token_count: Schema.Struct({ input_tokens: Count, output_tokens: Count }) }) })
)

type Tokens = Readonly<Record<"inputTokens" | "outputTokens" | "cachedTokens" | "cacheWriteTokens", number>>
const NONE: Tokens = { inputTokens: 0, outputTokens: 0, cachedTokens: 0, cacheWriteTokens: 0 }

/** Claude and Codex count cached tokens beside `inputTokens`, and Qwen Code within it. Only the total says which. */
const tokensOf = (usage: typeof Usage.Type): Tokens => {
  const cachedTokens = usage.cachedReadTokens ?? 0
  const cacheWriteTokens = usage.cachedWriteTokens ?? 0
  const withCache = usage.inputTokens + cachedTokens + cacheWriteTokens
  const total = usage.totalTokens || withCache + usage.outputTokens
  const inputTokens = withCache + usage.outputTokens <= total ? withCache : usage.inputTokens
  // Thinking may show only in the total.
  return {
    inputTokens,
    outputTokens: Math.max(usage.outputTokens, total - inputTokens),
    cachedTokens,
    cacheWriteTokens
  }
}

/** The session's total, from the answer to the prompt. gemini-cli gives it in `_meta`. */
const totalOf = (response: { readonly _meta?: unknown }): Tokens | undefined => {
  if (hasUsage(response)) return tokensOf(response.usage)
  if (!hasQuota(response._meta)) return undefined
  const { input_tokens, output_tokens } = response._meta.quota.token_count
  return { ...NONE, inputTokens: input_tokens, outputTokens: output_tokens }
}

export interface Meter {
  /** Takes each message of a session, and tells whether the budget can pay for more. */
  readonly read: (message: ActiveSessionMessage) => Effect.Effect<boolean>
  /** For the end of a run, however that came. */
  readonly settle: Effect.Effect<void>
}

export const make = ({ name, price }: Agent): Effect.Effect<Meter, never, Budget> =>
  Effect.gen(function* () {
    const budget = yield* (yield* Budget).nest({})
    let charged = NONE
    let statedUsd: number | undefined
    let usedTools = false
    const callSizes = new Set<number>()

    const addTokens = (tokens: Tokens) => {
      charged = Record.map(charged, (sum, key) => sum + tokens[key])
      return budget.charge({ ...tokens, price: statedUsd === undefined ? price : undefined })
    }

    /** The agent's own running total takes the place of what `price` had made of its tokens. */
    const stateCost = (amount: number) => {
      const total = (statedUsd = Math.max(statedUsd ?? 0, amount))
      return Effect.flatMap(budget.usage, ({ costUsd }) => budget.charge({ costUsd: total - (costUsd ?? 0) }))
    }

    const settle = Effect.suspend(() => {
      // After several calls, a total no larger than one of them is that of the last alone, as older codex-acp reports.
      const oneCall = usedTools && callSizes.size > 1 ? Math.max(...callSizes) : 0
      const tokens = charged.inputTokens + charged.outputTokens > oneCall
      const cost = (statedUsd ?? 0) > 0 || (tokens && price !== undefined)
      return budget.usage.pipe(
        Effect.flatMap((usage) => Effect.annotateCurrentSpan(spanAttributes(usage))),
        Effect.zipRight(forfeit(name, { tokens, cost }, tokens ? "Give it a price." : CAP_OTHERWISE))
      )
    })

    const charge = (message: ActiveSessionMessage): Effect.Effect<void> => {
      if (message.kind === "stop") {
        const total = totalOf(message.response)
        const rest = total && Record.map(total, (sum, key) => Math.max(0, sum - charged[key]))
        return rest === undefined ? Effect.void : addTokens(rest)
      }
      const { update } = message
      usedTools ||= update.sessionUpdate === "tool_call"
      if (update.sessionUpdate === "usage_update") callSizes.add(update.used)
      // Qwen Code reports each call to its model here.
      const tokens = hasUsage(update._meta) ? addTokens(tokensOf(update._meta.usage)) : Effect.void
      if (update.sessionUpdate !== "usage_update" || update.cost?.currency !== "USD") return tokens
      // An agent that does not know its model's price may say 0.
      if (update.cost.amount <= 0 && price !== undefined) return tokens
      const { amount } = update.cost
      return Effect.andThen(tokens, () => stateCost(amount))
    }

    const read: Meter["read"] = (message) =>
      Effect.suspend(() => charge(message)).pipe(
        Effect.zipRight(budget.remaining),
        Effect.map((left) => left.tokens > 0 && left.costUsd > 0)
      )
    return { read, settle }
  })
