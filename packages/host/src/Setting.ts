/** Settings that come from the environment. */
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"

/** A setting from Effect's `Config`, which reads the environment by default. Empty if it is not set. */
export const setting = (name: string): Effect.Effect<string> =>
  Effect.orDie(Config.withDefault(Config.string(name), ""))

/** Where to keep what must outlast a run: `coder` in `XDG_STATE_HOME`, or in `~/.local/state`. It may not exist yet. */
export const stateDirectory: Effect.Effect<string> = Effect.map(setting("XDG_STATE_HOME"), (given) =>
  Path.join(Path.isAbsolute(given) ? given : Path.join(Os.homedir(), ".local", "state"), "coder")
)
