/** A model behind an endpoint: an OpenAI-compatible one, or Anthropic's. */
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

const accessKeys = {
  model: Word,
  api_key: Schema.optional(Word),
  api_key_env: Schema.optional(Text),
  timeout_s: Schema.optional(Amount)
}

const callKeys = {
  context_tokens: Schema.optional(count(1)),
  reasoning_effort: Schema.optional(Text),
  headers: Schema.optional(mapOf(Word, "a map of names to text")),
  extra_body: Schema.optional(mapOf(Schema.Unknown, "a map")),
  stream: Schema.optional(Flag),
  ...modelKeys
}

const OpenAiKeys = Schema.Struct({
  ...naming,
  type: Schema.Literal("openai"),
  url: Text,
  ...accessKeys,
  api: Schema.optional(oneOf("chat", "responses")),
  ...callKeys,
  env: ignored,
  env_remove: ignored
})

const AnthropicKeys = Schema.Struct({
  ...naming,
  type: Schema.Literal("anthropic"),
  url: Schema.optional(Text),
  ...accessKeys,
  ...callKeys
})

type Config = typeof OpenAiKeys.Type | typeof AnthropicKeys.Type

const ANTHROPIC_URL = "https://api.anthropic.com"

const urlOf = ({ url = ANTHROPIC_URL }: Config): string => url
const apiOf = (config: Config) => (config.type === "openai" ? config.api : undefined)

/** The key to send. Only `api_key` and the variable that `api_key_env` names can supply it. */
const apiKey = ({ api_key, api_key_env }: Config): Effect.Effect<string | undefined> =>
  api_key !== undefined || api_key_env === undefined ? Effect.succeed(api_key) : variable(api_key_env)

const options = (config: Config): Effect.Effect<OpenAi.Options> =>
  Effect.map(apiKey(config), (key) => ({
    ...modelSettings(config),
    url: urlOf(config),
    model: config.model,
    apiKey: key === undefined ? undefined : Redacted.make(key),
    timeout: seconds(config.timeout_s),
    api: apiOf(config),
    contextTokens: config.context_tokens,
    reasoningEffort: config.reasoning_effort,
    headers: config.headers && Record.map(config.headers, (value) => Redacted.make(value)),
    extraBody: config.extra_body,
    stream: config.stream
  }))

/** All of a type but its keys and risks. `example` is a url to show in an error. */
const endpoint = (
  client: Effect.Effect<Pick<typeof OpenAi, "model" | "status">>,
  example: string
): Omit<DelegateType<Config>, "schema" | "risks" | "withPaths"> => ({
  validate: (config) =>
    Effect.gen(function* () {
      const { name, api_key_env } = config
      yield* checkUrl({ name, url: urlOf(config) }, example)
      if (api_key_env === undefined || (yield* apiKey(config)) !== undefined) return
      return yield* unsetVariable(name, "api_key_env", api_key_env)
    }),
  open: (config) => Effect.flatMap(client, ({ model }) => Effect.map(options(config), model)),
  describe: (config) => `${config.model} at ${shownUrl(urlOf(config))}`,
  identity: (config) => {
    const { context_tokens, reasoning_effort, extra_body } = config
    return { ...modelIdentity(config), api: apiOf(config), context_tokens, reasoning_effort, extra_body }
  },
  secrets: (config) => {
    // A header may be a scheme and then its token, which can turn up alone.
    const headers = Object.values(config.headers ?? {}).map((value) => value.replace(/^(Bearer|Basic) /i, ""))
    return Effect.map(apiKey(config), (key) => [key, ...headers].map((secret) => secret?.trim()))
  },
  status: (config) => Effect.flatMap(client, ({ status }) => Effect.flatMap(options(config), status)),
  needsPrice: true
})

export const openai: DelegateType<typeof OpenAiKeys.Type> & { readonly schema: typeof OpenAiKeys } = {
  ...endpoint(
    Effect.promise(() => import("@coder/delegates/OpenAi")),
    "http://127.0.0.1:8080/v1"
  ),
  schema: OpenAiKeys,
  risks: ({ url, api_key_env }) => urlRisks(url, api_key_env)
}

export const anthropic: DelegateType<typeof AnthropicKeys.Type> & { readonly schema: typeof AnthropicKeys } = {
  ...endpoint(
    Effect.promise(() => import("@coder/delegates/Anthropic")),
    ANTHROPIC_URL
  ),
  schema: AnthropicKeys,
  risks: ({ url, api_key_env }) => urlRisks(url ?? ANTHROPIC_URL, api_key_env)
}
