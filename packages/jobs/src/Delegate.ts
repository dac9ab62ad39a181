/** Who writes a job's candidates. */
import type { Activity, Progress } from "@coder/delegates/Local"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { typeOf, TYPES, worksAsAgent } from "./DelegateTypes.js"
import type { Delegate } from "./internal/agent.js"
import * as Secrets from "./internal/secrets.js"
import type { JobError } from "./JobError.js"

export { type Delegate, type Delegates } from "./internal/agent.js"

/** The shape of an entry under `delegates` in `coder.yaml`. More types may be added. */
export const Config = Schema.Union(...Object.values(TYPES).map((type) => type.schema))

/** A delegate as plain data. */
export type Config = typeof Config.Type

/** Options of {@link open}. */
export interface Options {
  /** Hears of downloads. */
  readonly onProgress?: ((progress: Progress) => void) | undefined
  /** Hears what the embedded model is doing. */
  readonly onActivity?: ((activity: Activity) => void) | undefined
}

/**
 * Makes the delegate that a config describes, for jobs to share while the scope lasts. Nothing is started or sent until
 * a job asks.
 *
 * @example Delegate.open({ name: "qwen", type: "acp", command: "qwen", args: ["--acp"] })
 */
export const open = (
  config: Config,
  options: Options = {}
): Effect.Effect<Delegate, JobError, FileSystem | Scope.Scope> => {
  const type = typeOf(config)
  const opened = Effect.zipRight(type.validate?.(config) ?? Effect.void, type.open(config, options)).pipe(
    Effect.tap((delegate) => Effect.map(type.secrets(config), (secrets) => Secrets.known.set(delegate, secrets)))
  )
  return worksAsAgent(config) ? Effect.map(opened, (model) => Object.assign(model, { agent: true })) : opened
}
