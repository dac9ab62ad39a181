import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import { setting } from "./setting.js"

/** Where to keep what must outlast a run: `coder` in `XDG_STATE_HOME`, or in `~/.local/state`. It may not exist yet. */
export const stateDirectory: Effect.Effect<string> = Effect.map(setting("XDG_STATE_HOME"), (given) =>
  Path.join(Path.isAbsolute(given) ? given : Path.join(Os.homedir(), ".local", "state"), "coder")
)
