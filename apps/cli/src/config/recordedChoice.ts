/** The delegates of a run as its record has them, with no key, and the same delegates again when it is resumed. */
import type * as Delegate from "@coder/jobs/Delegate"
import * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import type { SharedFlags } from "../flags.js"
import { type Choice, choose, environmentUrl, isEmbeddedModel } from "./choice.js"
import { type ConfigFile, forGenerating } from "./file.js"

const text = Schema.optional(Schema.String)

const Kept = Schema.Struct({
  name: Schema.String,
  /** A hash of where the code goes: its type, and its URL or its command line. */
  destination: Schema.String,
  /** The flags that choose it. With neither a `delegate` nor a `url`, the environment names the endpoint. */
  flags: Schema.Struct({ delegate: text, url: text, model: text, apiKeyEnv: text })
})
type Kept = typeof Kept.Type

export const Delegates = Schema.Struct({ main: Kept, fusion: Schema.Array(Kept) })

const destination = (config: Delegate.Config): string => {
  const where = "url" in config ? config.url : "command" in config ? [config.command, config.args] : null
  return createHash("sha256")
    .update(JSON.stringify([config.type, where]))
    .digest("hex")
    .slice(0, 16)
}

const kept = (config: Delegate.Config, file: ConfigFile | undefined, ambientUrl: string): Kept => {
  const { name } = config
  const base = { name, destination: destination(config) }
  if (config.type === "local") {
    const { model } = config
    return {
      ...base,
      flags: { delegate: name, model: model && (model.startsWith("hf:") ? model : Path.resolve(model)) }
    }
  }
  if (config.type !== "openai" && config.type !== "anthropic") return { ...base, flags: { delegate: name } }
  const flags = { model: config.model, apiKeyEnv: config.api_key === undefined ? config.api_key_env : undefined }
  // Only a config file can declare one.
  if (config.type === "anthropic") return { ...base, flags: { ...flags, delegate: name } }
  if (forGenerating(file)?.config.delegates?.some((entry) => entry["name"] === name && entry["url"] === config.url))
    return { ...base, flags: { ...flags, delegate: name } }
  // A query or a login may hold a key. And OPENAI_API_KEY belongs to OPENAI_BASE_URL, so it must not go here once that has moved.
  const isAmbient = /[?@]/.test(config.url) || (config.url === ambientUrl && flags.apiKeyEnv === "OPENAI_API_KEY")
  return { ...base, flags: { ...flags, url: isAmbient ? undefined : config.url } }
}

export const keep = ({ main, fusion }: Choice, file: ConfigFile | undefined): Effect.Effect<typeof Delegates.Type> =>
  Effect.map(environmentUrl, (url) => ({
    main: kept(main, file, url),
    fusion: fusion.map((one) => kept(one, file, url))
  }))

/** The recorded delegates, but for those that the flags replace. It refuses one that now leads somewhere else. */
export const again = (
  id: string,
  recorded: typeof Delegates.Type | undefined,
  flags: SharedFlags,
  file: ConfigFile | undefined
): Effect.Effect<Choice, JobError, FileSystem> =>
  Effect.gen(function* () {
    const cure = "Name the one to go on with: --delegate NAME, or --url URL --model NAME."
    const isReplaced = (flags.url ?? flags.delegate) !== undefined || isEmbeddedModel(flags.model ?? "")
    const main = isReplaced ? undefined : recorded?.main
    if (!isReplaced && main === undefined)
      return yield* Errors.config(`the record of run ${id} does not say which delegate it used. ${cure}`)
    const fusion = flags.fusionDelegate === undefined ? (recorded?.fusion ?? []) : []
    const fusionDelegate = flags.fusionDelegate ?? fusion.map(({ name }) => name)
    const chosen = { ...main?.flags, ...flags, fusionDelegate }
    const isAmbient = main !== undefined && (chosen.url ?? chosen.delegate) === undefined
    const choice = yield* choose(isAmbient ? { ...chosen, url: yield* environmentUrl } : chosen, file).pipe(
      Effect.mapError(({ message }) => Errors.config(`run ${id} cannot go on: ${message}`))
    )
    const pairs = [[main, choice.main] as const, ...choice.fusion.map((now, at) => [fusion[at], now] as const)]
    const [moved] = pairs.find(([was, now]) => was !== undefined && was.destination !== destination(now)) ?? []
    if (moved === undefined) return choice
    return yield* Errors.config(
      `${moved.name}, the delegate of run ${id}, would now be reached at another address. ${cure}`
    )
  })
