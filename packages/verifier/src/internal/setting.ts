import * as Config from "effect/Config"
import * as Effect from "effect/Effect"

/** A setting from Effect's `Config`, which reads the environment by default. Empty if it is not set. */
export const setting = (name: string): Effect.Effect<string> =>
  Effect.orDie(Config.withDefault(Config.string(name), ""))
