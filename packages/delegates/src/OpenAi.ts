/** A model behind any OpenAI-compatible endpoint. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { unavailable } from "./internal/errors.js"
import * as Completion from "./internal/openai/completion.js"
import * as ContextWindow from "./internal/openai/contextWindow.js"
import * as Endpoint from "./internal/openai/endpoint.js"
import * as Listing from "./internal/openai/listing.js"
import * as Memory from "./internal/openai/memory.js"
import type { Options } from "./internal/openai/options.js"
import type { Model, Status } from "./Model.js"

export { type Options } from "./internal/openai/options.js"

/**
 * Use it for a hosted API, or for a server such as llama.cpp's, Ollama or vLLM. Nothing is loaded or sent until the
 * first call. Keep the value: it remembers which parameters the server refuses, and its context window.
 *
 * @example OpenAi.model({ url: "http://127.0.0.1:8080/v1", model: "qwen2.5-coder" })
 */
export const model = (options: Options): Model => {
  const { name = options.model, timeout = "10 minutes", systemPrompt, temperature, maxTokens, price } = options
  const memory = Memory.make(options)
  const timedOut = (url: string) =>
    unavailable(`${url} timed out after ${Duration.toSeconds(timeout)} s. If the model is just slow, raise timeout_s`)
  return {
    name,
    systemPrompt,
    temperature,
    maxTokens,
    price,
    contextTokens: options.contextTokens,
    learnContext: Endpoint.open(options).pipe(
      Effect.flatMap((endpoint) => ContextWindow.learn(endpoint, memory, timeout)),
      // The call that follows reports a bad url or key.
      Effect.orElseSucceed(() => undefined)
    ),
    complete: (request) =>
      Effect.flatMap(Endpoint.open(options), (endpoint) =>
        Completion.complete(endpoint, memory, request).pipe(
          Effect.timeoutFail({ duration: timeout, onTimeout: () => timedOut(endpoint.url) })
        )
      )
  }
}

/** Checks the address, the key and the model's name against the endpoint's list of models. It generates nothing. */
export const status = (options: Options): Effect.Effect<Status> => {
  const duration = Duration.min(options.timeout ?? Duration.infinity, "15 seconds")
  const silent = (url: string): Status => ({
    level: "fault",
    message: `${url} did not answer in ${Duration.toSeconds(duration)} s. Check the url and the server's log`
  })
  return Endpoint.open(options).pipe(
    Effect.flatMap((endpoint) =>
      Effect.timeoutTo(Listing.status(endpoint), {
        duration,
        onSuccess: (found) => found,
        onTimeout: () => silent(endpoint.url)
      })
    ),
    Effect.catchAll(({ message }) => Effect.succeed<Status>({ level: "fault", message }))
  )
}
