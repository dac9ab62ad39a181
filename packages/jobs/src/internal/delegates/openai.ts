/** An OpenAI-compatible endpoint. */
import type * as OpenAi from "@coder/delegates/OpenAi"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { Amount, count, expecting, Flag, oneOf, seconds, Text, variable, Word } from "../../Values.js"
import {
  checkUrl,
  type DelegateType,
  ignored,
  modelIdentity,
  modelKeys,
  modelSettings,
  naming,
  shownUrl,
  unsetVariable,
  urlRisks
} from "./definition.js"

const mapOf = <A, I>(value: Schema.Schema<A, I>, what: string) =>
  Schema.Record({ key: Schema.String, value }).annotations(expecting(what))

const schema = Schema.Struct({
  ...naming,
  type: Schema.Literal("openai"),
  url: Text,
  model: Word,
  api_key: Schema.optional(Word),
  api_key_env: Schema.optional(Text),
  timeout_s: Schema.optional(Amount),
  api: Schema.optional(oneOf("chat", "responses")),
  context_tokens: Schema.optional(count(1)),
  reasoning_effort: Schema.optional(Text),
  headers: Schema.optional(mapOf(Word, "a map of names to text")),
  extra_body: Schema.optional(mapOf(Schema.Unknown, "a map")),
  stream: Schema.optional(Flag),
  ...modelKeys,
  env: ignored,
  env_remove: ignored
})
type Config = typeof schema.Type

const client = Effect.promise(() => import("@coder/delegates/OpenAi"))

/** The key to send. Only `api_key` and the variable that `api_key_env` names can supply it. */
const apiKey = ({ api_key, api_key_env }: Config): Effect.Effect<string | undefined> =>
  api_key !== undefined || api_key_env === undefined ? Effect.succeed(api_key) : variable(api_key_env)

const options = (config: Config): Effect.Effect<OpenAi.Options> =>
  Effect.map(apiKey(config), (key) => ({
    ...modelSettings(config),
    url: config.url,
    model: config.model,
    apiKey: key === undefined ? undefined : Redacted.make(key),
    timeout: seconds(config.timeout_s),
    api: config.api,
    contextTokens: config.context_tokens,
    reasoningEffort: config.reasoning_effort,
    headers: config.headers && Record.map(config.headers, (value) => Redacted.make(value)),
    extraBody: config.extra_body,
    stream: config.stream
  }))

export const openai: DelegateType<Config> & { readonly schema: typeof schema } = {
  schema,
  validate: (config) =>
    Effect.gen(function* () {
      const { name, api_key_env } = config
      yield* checkUrl(config, "http://127.0.0.1:8080/v1")
      if (api_key_env === undefined || (yield* apiKey(config)) !== undefined) return
      return yield* unsetVariable(name, "api_key_env", api_key_env)
    }),
  open: (config) => Effect.flatMap(client, ({ model }) => Effect.map(options(config), model)),
  describe: ({ model, url }) => `${model} at ${shownUrl(url)}`,
  identity: (config) => {
    const { api, context_tokens, reasoning_effort, extra_body } = config
    return { ...modelIdentity(config), api, context_tokens, reasoning_effort, extra_body }
  },
  secrets: (config) => {
    // A header may be a scheme and then its token, which can turn up alone.
    const headers = Object.values(config.headers ?? {}).map((value) => value.replace(/^(Bearer|Basic) /i, ""))
    return Effect.map(apiKey(config), (key) => [key, ...headers].map((secret) => secret?.trim()))
  },
  status: (config) => Effect.flatMap(client, ({ status }) => Effect.flatMap(options(config), status)),
  risks: ({ url, api_key_env }) => urlRisks(url, api_key_env),
  needsPrice: true
}
