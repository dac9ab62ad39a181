/** A model behind Anthropic's Messages API, with caching, thinking and tools. */
import type * as Effect from "effect/Effect"
import { anthropic } from "./internal/endpoint/anthropic.js"
import * as Served from "./internal/endpoint/model.js"
import type { Options as EndpointOptions } from "./internal/endpoint/options.js"
import type { Model, Status } from "./Model.js"

/** Options of {@link model} and {@link status}. */
export interface Options extends Omit<EndpointOptions, "url" | "api"> {
  /** With or without `/v1`. Default: `https://api.anthropic.com`. */
  readonly url?: string | undefined
}

const located = (options: Options): EndpointOptions => ({ ...options, url: options.url ?? "https://api.anthropic.com" })

/**
 * Nothing is loaded or sent until the first call, and no `ANTHROPIC_*` variable or profile counts. Keep the value: it
 * remembers which parameters the model refuses, and its context window.
 *
 * @example Anthropic.model({ model: "claude-opus-4-6", apiKey: Redacted.make(key), reasoningEffort: "low" })
 */
export const model = (options: Options): Model => Served.model(anthropic, located(options))

/** Checks the address, the key and the model's name against the list of models. It generates nothing. */
export const status = (options: Options): Effect.Effect<Status> => Served.status(anthropic, located(options))
