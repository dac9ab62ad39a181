/** An endpoint's list of models, and what it shows of the url, the key and the model's name. */
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type { Status } from "../../Model.js"
import type { Endpoint } from "./endpoint.js"
import { diagnose, type Fault } from "./fault.js"
import { BadAnswer, textOf } from "./wire.js"

const Entry = Schema.Struct({ id: Schema.String }, { key: Schema.String, value: Schema.Unknown })
type Entry = typeof Entry.Type
const Entries = Schema.Array(Entry)
const parse = Schema.decodeUnknownOption(Schema.parseJson(Schema.Union(Schema.Struct({ data: Entries }), Entries)))

export const list = (endpoint: Endpoint): Effect.Effect<ReadonlyArray<Entry>, Fault> =>
  Effect.tryPromise({
    try: async (signal) => {
      const text = await textOf(await endpoint.client.models(signal))
      const listing = Option.getOrThrowWith(parse(text), () => new BadAnswer("foreign", text))
      return "data" in listing ? listing.data : listing
    },
    catch: (error) => diagnose(endpoint, error, false)
  })

export const find = ({ options: { model } }: Endpoint, entries: ReadonlyArray<Entry>): Entry | undefined =>
  entries.find(({ id }) => id === model || id === `${model}:latest` || id === `models/${model}`) ??
  // Anthropic lists an alias under its dated name.
  entries.find(({ id }) => id.replace(/-\d{8}$/, "") === model) ??
  // llama.cpp's server takes any name for its one model.
  entries.find(({ owned_by }) => owned_by === "llamacpp" && entries.length === 1)

/** A key may be good for calls and not for the list. A call with no messages tests it, and is refused before any work. */
const checkKey = (endpoint: Endpoint): Effect.Effect<Status> => {
  const { client, url, options, protocol } = endpoint
  const api = protocol.api({ ...options, api: undefined })
  const taken: Status = { level: "warning", message: `${url} takes the key, but does not show it the list of models` }
  return Effect.tryPromise({
    try: (signal) => client.generate(api, { model: options.model, messages: [], max_tokens: 1 }, signal).then(textOf),
    catch: (error) => diagnose(endpoint, error, false)
  }).pipe(
    Effect.match({
      onSuccess: () => taken,
      onFailure: ({ kind, message }): Status =>
        kind === "request" || kind === "api" ? taken : { level: "fault", message }
    })
  )
}

export const status = (endpoint: Endpoint): Effect.Effect<Status> => {
  const { url, options, quote } = endpoint
  return list(endpoint).pipe(
    Effect.map((entries): Status => {
      const entry = find(endpoint, entries)
      if (entry !== undefined) return { level: "ok", message: `${url} serves ${quote(entry.id)}` }
      // Gateways have aliases that they do not list.
      const names = quote(entries.map(({ id }) => id).join(", ")) || "(none)"
      return { level: "warning", message: `${url} does not list "${options.model}". Check the name against: ${names}` }
    }),
    Effect.catchAll(({ kind, message }) => {
      if (kind === "key" && endpoint.hasKey) return checkKey(endpoint)
      return Effect.succeed<Status>(
        kind === "path"
          ? { level: "warning", message: `no list of models to check against: ${message}` }
          : { level: kind === "request" ? "warning" : "fault", message }
      )
    })
  )
}
