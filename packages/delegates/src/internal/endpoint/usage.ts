/** What a provider says that a call used, in the names of either API. */
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Usage } from "../../Model.js"
import { maybe } from "./wire.js"

const amount = maybe(Schema.NonNegative.pipe(Schema.finite()))
const details = maybe(Schema.Struct({ cached_tokens: amount, cache_write_tokens: amount }))

const decode = Schema.decodeUnknownOption(
  Schema.Struct({
    prompt_tokens: amount,
    input_tokens: amount,
    completion_tokens: amount,
    output_tokens: amount,
    total_tokens: amount,
    prompt_tokens_details: details,
    input_tokens_details: details,
    prompt_cache_hit_tokens: amount,
    // Some providers give an object here, which must not cost us the counts.
    cost: Schema.optional(Schema.Unknown),
    is_byok: maybe(Schema.Boolean),
    cost_details: maybe(Schema.Struct({ upstream_inference_cost: amount }))
  })
)

export const usageOf = (json: unknown): Usage | undefined => {
  const usage = Option.getOrUndefined(decode(json)) ?? {}
  const inputTokens = usage.prompt_tokens ?? usage.input_tokens ?? 0
  const output = usage.completion_tokens ?? usage.output_tokens
  // Servers that do not count send zeros.
  if (inputTokens === 0 || (output ?? usage.total_tokens) === undefined) return undefined
  // With the user's own key, OpenRouter's cost is only its fee.
  const upstream = usage.is_byok === true ? (usage.cost_details?.upstream_inference_cost ?? 0) : 0
  const cache = usage.prompt_tokens_details ?? usage.input_tokens_details
  return {
    inputTokens,
    // Gemini counts thinking only in the total.
    outputTokens: Math.max(output ?? 0, (usage.total_tokens ?? 0) - inputTokens),
    cachedTokens: cache?.cached_tokens ?? usage.prompt_cache_hit_tokens,
    cacheWriteTokens: cache?.cache_write_tokens,
    costUsd: Schema.is(Schema.NonNegative)(usage.cost) ? usage.cost + upstream : undefined
  }
}
