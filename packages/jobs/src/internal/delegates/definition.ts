/** All that coder knows of one type of delegate. A type imports its client on use, since reading a config loads them all. */
import type * as Local from "@coder/delegates/Local"
import type { Model, Settings, Status } from "@coder/delegates/Model"
import type { Price } from "@coder/ladder/Budget"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Errors from "../../Errors.js"
import type { JobError } from "../../JobError.js"
import { count, Flag, Rate, Text } from "../../Values.js"
import type { Agent } from "../agent.js"

export interface DelegateType<Config> {
  /** Its keys in a config. They may be added to, but never renamed or removed. */
  readonly schema: { readonly fields: Schema.Struct.Fields; readonly Type: Config }
  /** Refuses a config that fits the schema but cannot work here. */
  readonly validate?: (config: Config) => Effect.Effect<void, JobError>
  /** Resolves the paths in a config, which are relative to its file. */
  readonly withPaths?: (config: Config, resolve: (path: string) => string) => Config
  readonly open: (
    config: Config,
    options: Pick<Local.Options, "onProgress" | "onActivity">
  ) => Effect.Effect<Model | Agent, never, FileSystem | Scope.Scope>
  /** In a few words, with no secret. */
  readonly describe: (config: Config) => string
  /** What about it shapes its answers. An address may change between runs, and secrets are never stored. */
  readonly identity: (config: Config) => object
  /** What must never be stored. */
  readonly secrets: (config: Config) => Effect.Effect<ReadonlyArray<string | undefined>>
  /** Whether it would work, found without a generation. */
  readonly status: (config: Config) => Effect.Effect<Status, never, FileSystem>
  /** What using it would do, if a user must accept that. It takes the entry as written, valid or not. */
  readonly risks: (entry: Readonly<Record<string, unknown>>) => ReadonlyArray<string>
  /** Whether its calls cost money that only a `price` can count. */
  readonly needsPrice: boolean
}

export const naming = { name: Text, description: Schema.optional(Text) }

const PriceKeys = Schema.Struct({
  input: Rate,
  output: Rate,
  cached: Schema.optional(Rate),
  cache_write: Schema.optional(Rate)
})

export const priceOf = (keys: typeof PriceKeys.Type | undefined): Price | undefined =>
  keys && { input: keys.input, output: keys.output, cached: keys.cached, cacheWrite: keys.cache_write }

export const modelKeys = {
  system_prompt: Schema.optional(Text),
  max_tokens: Schema.optional(count(1)),
  temperature: Schema.optional(Rate),
  price: Schema.optional(PriceKeys),
  agent: Schema.optional(Flag)
}

/** A key that protoAgent's delegates may carry and that means nothing here. */
export const ignored = Schema.optional(Schema.Unknown)

interface ModelConfig extends Schema.Struct.Type<typeof modelKeys> {
  readonly name: string
  readonly type: string
  readonly model?: string | undefined
}

export const modelSettings = (config: ModelConfig): Settings & { readonly name: string } => ({
  name: config.name,
  systemPrompt: config.system_prompt,
  temperature: config.temperature,
  maxTokens: config.max_tokens,
  price: priceOf(config.price)
})

export const modelIdentity = ({ type, model, system_prompt, temperature, max_tokens }: ModelConfig): object => ({
  type,
  model,
  system_prompt,
  temperature,
  max_tokens
})

export const checkUrl = (
  { name, url }: { readonly name: string; readonly url: string },
  example: string
): Effect.Effect<void, JobError> =>
  /^https?:\/\//i.test(url) && URL.canParse(url)
    ? Effect.void
    : Errors.config(`the url of ${name} is not a web address. Write it like ${example}.`)

/** Without the login and the query, which may hold secrets. */
export const shownUrl = (url: string): string => `${new URL(url).origin}${new URL(url).pathname}`

export const unsetVariable = (delegate: string, key: string, variable: string): JobError => {
  // Someone who pasted the secret itself must not see it in a log.
  const shown = /^[A-Z_][A-Z\d_]*$/.test(variable) ? variable : `that ${key} names`
  return Errors.config(`the environment variable ${shown} is not set. It should hold the key for ${delegate}.`)
}

/** The risk of any delegate that has a `url`, and perhaps a variable whose value goes there too. */
export const urlRisks = (url: unknown, variable: unknown): ReadonlyArray<string> => {
  const key = variable === undefined ? "" : ` and the value of ${JSON.stringify(variable)}`
  return url === undefined ? [] : [`send your code${key} to ${JSON.stringify(url)}`]
}
