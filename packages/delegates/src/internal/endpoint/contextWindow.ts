/** Finds out how many tokens a server takes. */
import type { ProposerError } from "@coder/ladder/Proposer"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Reply, Request } from "../../Model.js"
import { unavailable } from "../errors.js"
import type { Endpoint } from "./endpoint.js"
import * as Listing from "./listing.js"
import { type Memory, warnOnce } from "./memory.js"
import { textOf } from "./wire.js"

/** What vLLM, OpenRouter, Groq, Anthropic and Mistral call it in `/models`. */
const LISTED_AS = ["max_model_len", "context_length", "context_window", "max_input_tokens", "max_context_length"]
const PATIENCE = "10 seconds"
/** No server's is smaller, so a lower number means something else. */
const SMALLEST = 512
/** A lower count of a long prompt is more likely a wrong count than a window. */
const SMALLEST_CUT = 1024

const Size = Schema.Int.pipe(Schema.greaterThanOrEqualTo(SMALLEST))
const Properties = Schema.Struct({ default_generation_settings: Schema.Struct({ n_ctx: Size }) })
const Loaded = Schema.Struct({
  models: Schema.Array(Schema.Struct({ name: Schema.String, context_length: Schema.optional(Size) }))
})

/** The server's own API lies beside `/v1`. */
const own = ({ url }: Endpoint, path: string): string => url.replace(/\/v1$/, "") + path

const get = <A, I>(endpoint: Endpoint, path: string, schema: Schema.Schema<A, I>) =>
  Effect.tryPromise((signal) => endpoint.client.request(own(endpoint, path), signal).then(textOf)).pipe(
    Effect.timeout(PATIENCE),
    Effect.flatMap(Schema.decode(Schema.parseJson(schema)))
  )

/** Ollama cuts a long prompt without a word, and tells the size only of a model that is loaded. */
const ofOllama = (endpoint: Endpoint, model: string, timeout: Duration.DurationInput) =>
  Effect.gen(function* () {
    const loaded = Effect.map(get(endpoint, "/api/ps", Loaded), ({ models }) =>
      models.find(({ name }) => name === model)
    )
    const already = yield* loaded
    if (already !== undefined) return already.context_length
    // With no prompt this only loads the model, as the first call would.
    yield* Effect.tryPromise((signal) =>
      endpoint.client.request(own(endpoint, "/api/generate"), signal, { model }).then(textOf)
    ).pipe(Effect.timeout(timeout))
    return (yield* loaded)?.context_length
  })

const fromServer = (endpoint: Endpoint, timeout: Duration.DurationInput): Effect.Effect<number | undefined> =>
  Effect.gen(function* () {
    const entries = yield* Effect.timeout(Listing.list(endpoint), PATIENCE)
    const entry = Listing.find(endpoint, entries)
    if (entry === undefined) return undefined
    if (entry["owned_by"] === "llamacpp") {
      return (yield* get(endpoint, "/props", Properties)).default_generation_settings.n_ctx
    }
    const listed = LISTED_AS.map((name) => entry[name]).find(Schema.is(Size))
    // Each of Ollama's names has one tag.
    return listed ?? (entry.id.split(":").length === 2 ? yield* ofOllama(endpoint, entry.id, timeout) : undefined)
  }).pipe(Effect.orElseSucceed(() => undefined))

/** The size as far as it is known. The server is asked once. */
export const learn = (
  endpoint: Endpoint,
  memory: Memory,
  timeout: Duration.DurationInput
): Effect.Effect<number | undefined> =>
  Effect.gen(function* () {
    if (memory.askedContext) return memory.contextTokens
    const found = yield* fromServer(endpoint, timeout)
    memory.askedContext = true
    return (memory.contextTokens ??= found)
  }).pipe(memory.askingContext.withPermits(1))

const STATED = /(?:n_ctx|context[_ ](?:length|size|window)|maximum|allowed|limit|>)\D{0,30}?(\d{4,})/i

/** The size that a refusal states, as in "maximum context length is 8192 tokens" or "9000 tokens > 8192 maximum". */
export const statedIn = (complaint: string): number | undefined => {
  const size = STATED.exec(complaint.replace(/(?<=\d),(?=\d{3}\b)/g, ""))?.[1]
  return size === undefined ? undefined : Number(size)
}

export const shrink = (memory: Memory, tokens: number): void => {
  if (tokens >= SMALLEST) memory.contextTokens = Math.min(memory.contextTokens ?? Infinity, Math.floor(tokens))
}

/** Errs low: runs of one character, such as indentation, are nearly free, and other text runs at about four a token. */
const fewestTokens = (request: Request): number =>
  request.messages.reduce((sum, { content }) => sum + content.replace(/(.)\1+/gs, "$1").length, 0) / 7

/** A server that counts far fewer tokens than it was sent has cut the prompt, and what it counted is its window. */
export const refuseIfCut = (
  { url }: Endpoint,
  memory: Memory,
  request: Request,
  { usage }: Reply
): Effect.Effect<void, ProposerError> =>
  Effect.gen(function* () {
    const fewest = fewestTokens(request)
    // A server that leaves cached tokens out of its count has read those too.
    const read = (usage?.inputTokens ?? 0) + (usage?.cachedTokens ?? 0)
    if (usage === undefined || fewest < 1000 || read >= fewest || usage.inputTokens < SMALLEST_CUT) return
    shrink(memory, usage.inputTokens)
    const message =
      `${url} cut the prompt at ${usage.inputTokens} tokens, so prompts are now fitted to that. ` +
      "Give the model a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
    yield* warnOnce(memory, "cut", message)
    return yield* unavailable(message)
  })
