/** A model behind any OpenAI-compatible endpoint. */
import type * as Effect from "effect/Effect"
import * as Served from "./internal/endpoint/model.js"
import { openai } from "./internal/endpoint/openai.js"
import type { Options } from "./internal/endpoint/options.js"
import type { Model, Status } from "./Model.js"

export { type Options } from "./internal/endpoint/options.js"

/**
 * Use it for a hosted API, or for a server such as llama.cpp's, Ollama or vLLM. Nothing is loaded or sent until the
 * first call. Keep the value: it remembers which parameters the server refuses, and its context window.
 *
 * @example OpenAi.model({ url: "http://127.0.0.1:8080/v1", model: "qwen2.5-coder" })
 */
export const model = (options: Options): Model => Served.model(openai, options)

/** Checks the address, the key and the model's name against the endpoint's list of models. It generates nothing. */
export const status = (options: Options): Effect.Effect<Status> => Served.status(openai, options)
