import * as Planning from "@coder/jobs/Planning"
import * as Effect from "effect/Effect"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { jsonText } from "../render/style.js"
import type * as usage from "../usage.js"

export const plan = (task: string, flags: FlagsOf<typeof usage.plan>): Handler =>
  Effect.gen(function* () {
    const commands = yield* Settings.commands(yield* Settings.load(flags), flags.verify)
    const json = yield* Planning.plan({ directory: flags.dir ?? ".", task, commands })
    if (commands.length === 0)
      yield* Effect.logWarning("the units have no commands, so `coder fix` will need --verify.")
    return { json, text: jsonText(json), exitCode: Exit.verified }
  })
