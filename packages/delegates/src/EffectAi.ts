/** A model from an `@effect/ai` provider. That package is an optional peer, so this module is not in the index. */
import type { ProposerError } from "@coder/ladder/Proposer"
import type { AiError } from "@effect/ai/AiError"
import { LanguageModel } from "@effect/ai/LanguageModel"
import * as Toolkit from "@effect/ai/Toolkit"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { promptOf, replyOf, toolOf } from "./internal/effectAi.js"
import { rejected, unavailable } from "./internal/errors.js"
import { BAD_CALL, backoffMs, Meter, RETRIES, type Served } from "./internal/meter.js"
import type { Model, Reply, Request, Settings } from "./Model.js"
import { forfeit } from "./internal/uncounted.js"

/** Options of {@link model}. */
export interface Options extends Settings, Pick<Model, "name" | "concurrency" | "contextTokens"> {
  /**
   * Gives one call's settings to the provider, since `@effect/ai` has no common names for them. A cap on tokens or money
   * stops a long reply only through `maxTokens`. A setting is undefined when coder has no wish.
   */
  readonly configure: <A, E>(
    call: Effect.Effect<A, E>,
    settings: Pick<Request, "maxTokens" | "temperature">
  ) => Effect.Effect<A, E>
}

const QUOTED_CHARS = 600

/** The status with which the provider turned a call away, and so did not bill it. */
const refusalOf = (error: AiError): number | undefined =>
  error._tag === "HttpResponseError" && error.response.status >= 400 ? error.response.status : undefined

const isTransient = (error: AiError): boolean => {
  const status = refusalOf(error)
  if (status !== undefined) return status >= 500 || status === 408 || status === 429
  return error._tag === "MalformedOutput" || (error._tag === "HttpRequestError" && error.reason === "Transport")
}

/** A reply that could not be read was still generated, and its counts are lost with it. */
const servedBy = (outcome: Either.Either<Reply, AiError> | undefined): Served | undefined => {
  const lost = { reply: { text: "" }, unseen: Infinity }
  if (outcome === undefined) return lost
  if (Either.isRight(outcome)) return { reply: outcome.right, unseen: 0 }
  const { _tag } = outcome.left
  return _tag === "HttpRequestError" || _tag === "MalformedInput" || refusalOf(outcome.left) ? undefined : lost
}

const failure = (name: string, error: AiError): ProposerError => {
  const isLasting = [401, 402, 403, 404].includes(refusalOf(error) ?? 0)
  return (isLasting ? rejected : unavailable)(`${name} failed: ${error.message.slice(0, QUOTED_CHARS)}`, error)
}

/**
 * Use it for a provider that has an `@effect/ai` package. coder runs the tools itself, and charges the usage to the budget.
 *
 * @example
 * const model = yield* EffectAi.model({
 *   name: "gpt-4.1",
 *   configure: (call, { maxTokens, temperature }) =>
 *     // Strict mode refuses tools that have optional arguments.
 *     OpenAiLanguageModel.withConfigOverride(call, { max_output_tokens: maxTokens, temperature, strict: false })
 * })
 */
export const model = ({ configure, ...settings }: Options): Effect.Effect<Model, never, LanguageModel> =>
  Effect.map(LanguageModel, (provider) => {
    const generate = ({ messages, tools = [], maxTokens, temperature }: Request): Effect.Effect<Reply, AiError> => {
      const toolkit = {
        tools: Toolkit.make(...tools.map(toolOf)).tools,
        handle: () => Effect.dieMessage("not run here")
      }
      const call = provider.generateText({ prompt: promptOf(messages), toolkit, disableToolCallResolution: true })
      return Effect.map(configure(call, { maxTokens, temperature }), replyOf)
    }

    const complete: Model["complete"] = Effect.fnUntraced(function* (asked) {
      const meter = yield* Meter
      let request = asked
      for (let retries = 0; ; retries++) {
        let outcome: Either.Either<Reply, AiError> | undefined
        const send = Effect.flatMap(Effect.either(generate(request)), (result) => (outcome = result))
        const result = yield* Effect.either(meter.attempt(send, () => servedBy(outcome)))
        if (Either.isRight(result)) {
          if (meter.unpriced) yield* forfeit(settings.name, { tokens: true, cost: false }, "Give it a price.")
          return result.right
        }
        const error = failure(settings.name, result.left)
        if (retries === RETRIES || !isTransient(result.left)) return yield* error
        if (result.left._tag === "MalformedOutput") request = { ...request, messages: [...asked.messages, BAD_CALL] }
        else yield* Effect.sleep(yield* backoffMs(retries))
        request = (yield* meter.renew(request)) ?? (yield* error)
      }
    })
    return { ...settings, complete }
  })
