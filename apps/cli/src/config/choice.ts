/** Which delegates a run uses, from the flags, the config and the environment. */
import { decode, suggestion } from "@coder/host/Decode"
import type * as Delegate from "@coder/jobs/Delegate"
import { typeOf, TYPES } from "@coder/jobs/DelegateTypes"
import * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import { variable } from "@coder/jobs/Values"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import type { SharedFlags } from "../flags.js"
import { withoutBlanks } from "./blanks.js"
import { type ConfigFile, forGenerating, resolvePath } from "./file.js"
import * as Trust from "./trust.js"

export interface Choice {
  readonly main: Delegate.Config
  /** In the order that they are tried. */
  readonly fusion: ReadonlyArray<Delegate.Config>
}

export const inUse = ({ main, fusion }: Choice): ReadonlyArray<Delegate.Config> => [main, ...fusion]

export const isDefaultModel = (delegate: Delegate.Config): boolean =>
  delegate.type === "local" && delegate.model === undefined

type Chosen = Effect.Effect<Delegate.Config, JobError, FileSystem>

const EMBEDDED = "local"
const OPENAI_URL = "https://api.openai.com/v1"

/** The delegate when nothing names one. */
export const UNCHOSEN: Delegate.Config = { name: EMBEDDED, type: "local" }

export const isEmbeddedModel = (model: string): boolean => /^hf:|\.gguf$/i.test(model)

/** The endpoint that the environment describes. */
export const environmentUrl: Effect.Effect<string> = Effect.map(variable("OPENAI_BASE_URL"), (url) => url ?? OPENAI_URL)

const named = (name: string, file: ConfigFile | undefined): Chosen =>
  Effect.gen(function* () {
    const declared = file?.config.delegates ?? []
    const [entry, twin] = declared.filter((one) => one["name"] === name)
    if (file === undefined || entry === undefined) {
      if (name === EMBEDDED) return { name, type: "local" }
      const names = [...declared.map((one) => String(one["name"])), EMBEDDED]
      const where = file === undefined ? "and no coder.yaml was found" : `in ${file.path}`
      return yield* Errors.config(`there is no delegate named ${name} ${where}. ${suggestion(name, names)}`)
    }
    const refuse = (problem: string) => Errors.config(`${file.path}: ${problem}`)
    if (twin !== undefined) return yield* refuse(`two delegates are named ${name}. Rename one.`)
    const type = Record.keys(TYPES).find((known) => known === entry["type"])
    if (type === undefined) {
      return yield* refuse(`delegates.${name}.type must be one of ${Record.keys(TYPES).join(", ")}.`)
    }
    const schema = Schema.asSchema(TYPES[type].schema)
    const delegate = yield* Either.mapLeft(decode(schema, withoutBlanks(entry), { at: ["delegates", name] }), refuse)
    yield* Trust.ensure(file, Trust.delegateRisks(delegate))
    return typeOf(delegate).withPaths?.(delegate, (path) => resolvePath(file, path)) ?? delegate
  })

const overridden = (delegate: Delegate.Config, { model, apiKeyEnv }: Flags): Chosen => {
  const { fields } = typeOf(delegate).schema
  if (model !== undefined && !("model" in fields)) {
    return Errors.usage(`--model does not apply to the agent ${delegate.name}. Set its model in its own args.`)
  }
  const key = apiKeyEnv !== undefined && "api_key_env" in fields ? { api_key: undefined, api_key_env: apiKeyEnv } : {}
  return Effect.succeed({ ...delegate, ...key, ...(model === undefined ? {} : { model }) })
}

/** The flags that choose. */
type Flags = {
  readonly [Key in "url" | "delegate" | "model" | "apiKeyEnv" | "fusionDelegate"]?: SharedFlags[Key] | undefined
}

const main = (flags: Flags, file: ConfigFile | undefined): Chosen =>
  Effect.gen(function* () {
    const { url, apiKeyEnv } = flags
    const model = flags.model ?? (yield* variable("OPENAI_MODEL"))
    if (url !== undefined) {
      if (model === undefined) return yield* Errors.usage("--url needs --model, the name of a model that it serves.")
      return { name: model, type: "openai", url, model, api_key_env: apiKeyEnv }
    }
    const name = flags.delegate ?? file?.config.coder?.delegate
    if (flags.model !== undefined && isEmbeddedModel(flags.model) && flags.delegate === undefined) {
      return { name: EMBEDDED, type: "local", model: flags.model }
    }
    if (name !== undefined) return yield* overridden(yield* named(name, file), flags)
    const [only, ...others] = (file?.config.delegates ?? [])
      .map((entry) => String(entry["name"]))
      .filter((declared) => !fusionNames(flags, file).includes(declared))
    if (others.length > 0) {
      const names = [only, ...others].join(", ")
      return yield* Errors.config(
        `${file?.path} declares ${names} but picks none. Set coder.delegate, or pass --delegate.`
      )
    }
    if (only !== undefined) return yield* overridden(yield* named(only, file), flags)
    if (model === undefined) return UNCHOSEN
    const base = yield* variable("OPENAI_BASE_URL")
    // A self-hosted endpoint may need no key, but OpenAI's own always does.
    const keyed = base === undefined || (yield* variable("OPENAI_API_KEY")) !== undefined
    const api_key_env = apiKeyEnv ?? (keyed ? "OPENAI_API_KEY" : undefined)
    return { name: model, type: "openai", url: yield* environmentUrl, model, api_key_env }
  })

const usable = (delegate: Delegate.Config): Effect.Effect<void, JobError> =>
  typeOf(delegate).validate?.(delegate) ?? Effect.void

export const fusionNames = (flags: Flags, file: ConfigFile | undefined): ReadonlyArray<string> =>
  flags.fusionDelegate ?? [forGenerating(file)?.config.coder?.fusion_delegate ?? []].flat()

export const choose = (flags: Flags, file: ConfigFile | undefined): Effect.Effect<Choice, JobError, FileSystem> =>
  Effect.all({
    main: Effect.tap(main(flags, forGenerating(file)), usable),
    fusion: Effect.forEach(fusionNames(flags, file), (name) => Effect.tap(named(name, forGenerating(file)), usable))
  })
