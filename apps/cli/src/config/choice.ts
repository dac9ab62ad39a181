/** Which delegates a run uses, from the flags, the config and the environment. */
import { decode, suggestion } from "@coder/verifier/unstable/Decode"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Fault from "../fault.js"
import type { SharedFlags } from "../flags.js"
import { withoutBlanks } from "./blanks.js"
import { type ConfigFile, resolvePath } from "./file.js"
import { type Delegate, DELEGATES } from "./schema.js"
import * as Trust from "./trust.js"

export interface Choice {
  readonly main: Delegate
  readonly fusion: Delegate | undefined
}

type Chosen = Effect.Effect<Delegate, Fault.Fault, FileSystem>

const EMBEDDED = "local"
const OPENAI_URL = "https://api.openai.com/v1"

const variable = (name: string): string | undefined => process.env[name]?.trim() || undefined

const isEmbeddedModel = (model: string): boolean => /^hf:|\.gguf$/i.test(model)

/** Paths in a config are relative to it, not to the working folder. */
const anchored = (file: ConfigFile, delegate: Delegate): Delegate => {
  if (delegate.type === "acp" && Path.basename(delegate.command) !== delegate.command) {
    return { ...delegate, command: resolvePath(file, delegate.command) }
  }
  if (delegate.type === "local" && delegate.model !== undefined && !delegate.model.startsWith("hf:")) {
    return { ...delegate, model: resolvePath(file, delegate.model) }
  }
  return delegate
}

const named = (name: string, file: ConfigFile | undefined): Chosen =>
  Effect.gen(function* () {
    const declared = file?.config.delegates ?? []
    const [entry, twin] = declared.filter((one) => one["name"] === name)
    if (file === undefined || entry === undefined) {
      if (name === EMBEDDED) return { name, type: "local" }
      const names = [...declared.map((one) => String(one["name"])), EMBEDDED]
      const where = file === undefined ? "and no coder.yaml was found" : `in ${file.path}`
      return yield* Fault.config(`there is no delegate named ${name} ${where}. ${suggestion(name, names)}`)
    }
    const refuse = (problem: string) => Fault.config(`${file.path}: ${problem}`)
    if (twin !== undefined) return yield* refuse(`two delegates are named ${name}. Rename one.`)
    const type = Record.keys(DELEGATES).find((known) => known === entry["type"])
    if (type === undefined) {
      return yield* refuse(`delegates.${name}.type must be one of ${Record.keys(DELEGATES).join(", ")}.`)
    }
    const schema = Schema.asSchema(DELEGATES[type])
    const delegate = yield* Either.mapLeft(decode(schema, withoutBlanks(entry), { at: ["delegates", name] }), refuse)
    yield* Trust.ensure(file, Trust.delegateRisks(delegate))
    return anchored(file, delegate)
  })

const overridden = (delegate: Delegate, { model, apiKeyEnv }: SharedFlags): Chosen => {
  if (model !== undefined && delegate.type === "acp") {
    return Fault.usage(`--model does not apply to the agent ${delegate.name}. Set its model in its own args.`)
  }
  const key =
    apiKeyEnv !== undefined && delegate.type === "openai" ? { api_key: undefined, api_key_env: apiKeyEnv } : {}
  return Effect.succeed({ ...delegate, ...key, ...(model === undefined ? {} : { model }) })
}

const main = (flags: SharedFlags, file: ConfigFile | undefined): Chosen =>
  Effect.gen(function* () {
    const { url, apiKeyEnv } = flags
    const model = flags.model ?? variable("OPENAI_MODEL")
    if (url !== undefined) {
      if (model === undefined) return yield* Fault.usage("--url needs --model, the name of a model that it serves.")
      return { name: model, type: "openai", url, model, api_key_env: apiKeyEnv }
    }
    const name = flags.delegate ?? file?.config.coder?.delegate
    if (flags.model !== undefined && isEmbeddedModel(flags.model) && flags.delegate === undefined) {
      return { name: EMBEDDED, type: "local", model: flags.model }
    }
    if (name !== undefined) return yield* overridden(yield* named(name, file), flags)
    if (file?.config.delegates?.length) {
      yield* Effect.logWarning(`${file.path} declares delegates but picks none. Set coder.delegate or pass --delegate.`)
    }
    if (model === undefined) return { name: EMBEDDED, type: "local" }
    const base = variable("OPENAI_BASE_URL")
    // A self-hosted endpoint may need no key, but OpenAI's own always does.
    const keyed = base === undefined || variable("OPENAI_API_KEY") !== undefined
    const api_key_env = apiKeyEnv ?? (keyed ? "OPENAI_API_KEY" : undefined)
    return { name: model, type: "openai", url: base ?? OPENAI_URL, model, api_key_env }
  })

/** The key to send. Only `api_key` and the variable that `api_key_env` names can supply it. */
export const apiKey = (delegate: Extract<Delegate, { type: "openai" }>): string | undefined =>
  delegate.api_key ?? (delegate.api_key_env === undefined ? undefined : variable(delegate.api_key_env))

const usable = (delegate: Delegate): Effect.Effect<void, Fault.Fault> => {
  if (delegate.type !== "openai") return Effect.void
  if (!/^https?:\/\//i.test(delegate.url) || !URL.canParse(delegate.url)) {
    return Fault.config(`the url of ${delegate.name} is not a web address. Write it like http://127.0.0.1:8080/v1.`)
  }
  if (delegate.api_key_env !== undefined && apiKey(delegate) === undefined) {
    // Someone who pasted the key itself must not see it in a log.
    const name = /^[A-Z_][A-Z\d_]*$/.test(delegate.api_key_env) ? delegate.api_key_env : "that api_key_env names"
    return Fault.config(`the environment variable ${name} is not set. It should hold the key for ${delegate.name}.`)
  }
  return Effect.void
}

export const choose = (
  flags: SharedFlags,
  file: ConfigFile | undefined
): Effect.Effect<Choice, Fault.Fault, FileSystem> =>
  Effect.gen(function* () {
    const richer = flags.fusionDelegate ?? file?.config.coder?.fusion_delegate
    return {
      main: yield* Effect.tap(main(flags, file), usable),
      fusion: richer === undefined ? undefined : yield* Effect.tap(named(richer, file), usable)
    }
  })

/** A delegate in a few words, with no secret. */
export const describe = (delegate: Delegate): string => {
  if (delegate.type === "acp") return `the agent ${delegate.name}`
  if (delegate.type === "local")
    return `the embedded local model${delegate.model === undefined ? "" : ` ${delegate.model}`}`
  const { origin, pathname } = new URL(delegate.url)
  return `${delegate.model} at ${origin}${pathname}`
}

/** What about a delegate shapes its answers. An address may change between sittings, and secrets are never stored. */
export const identity = (delegate: Delegate): object => {
  if (delegate.type === "acp")
    return { type: delegate.type, command: delegate.command, permissions: delegate.permissions }
  const { type, model, system_prompt, temperature, max_tokens } = delegate
  return { type, model, system_prompt, temperature, max_tokens }
}
