/** A model behind an endpoint, in either protocol. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { unavailable } from "../errors.js"
import * as Completion from "./completion.js"
import * as ContextWindow from "./contextWindow.js"
import * as Endpoint from "./endpoint.js"
import * as Listing from "./listing.js"
import * as Memory from "./memory.js"
import type { Options } from "./options.js"
import type { Model, Status } from "../../Model.js"
import type { Protocol } from "./protocol.js"

export const model = (protocol: Protocol, options: Options): Model => {
  const { name = options.model, timeout = "10 minutes", systemPrompt, temperature, maxTokens, price } = options
  const memory = Memory.make(protocol.api(options), options)
  const timedOut = (url: string) =>
    unavailable(`${url} timed out after ${Duration.toSeconds(timeout)} s. If the model is just slow, raise timeout_s`)
  return {
    name,
    systemPrompt,
    temperature,
    maxTokens,
    price,
    takesBreakpoints: true,
    contextTokens: options.contextTokens,
    learnContext: Endpoint.open(protocol, options).pipe(
      Effect.flatMap((endpoint) => ContextWindow.learn(endpoint, memory, timeout)),
      // The call that follows reports a bad url or key.
      Effect.orElseSucceed(() => undefined)
    ),
    complete: (request) =>
      Effect.flatMap(Endpoint.open(protocol, options), (endpoint) =>
        Completion.complete(endpoint, memory, request).pipe(
          Effect.timeoutFail({ duration: timeout, onTimeout: () => timedOut(endpoint.url) })
        )
      )
  }
}

export const status = (protocol: Protocol, options: Options): Effect.Effect<Status> => {
  const duration = Duration.min(options.timeout ?? Duration.infinity, "15 seconds")
  const silent = (url: string): Status => ({
    level: "fault",
    message: `${url} did not answer in ${Duration.toSeconds(duration)} s. Check the url and the server's log`
  })
  return Endpoint.open(protocol, options).pipe(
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
