import * as Errors from "@coder/jobs/Errors"
import * as Planning from "@coder/jobs/Planning"
import * as Effect from "effect/Effect"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { jsonText } from "../render/style.js"
import type * as usage from "../usage.js"
import { mayEndInTask, readTask, TASK_FIRST } from "./inputs.js"

export const plan = (given: string | undefined, flags: FlagsOf<typeof usage.plan>): Handler =>
  Effect.gen(function* () {
    if (mayEndInTask(given, flags)) return yield* Errors.usage(`there is no task. ${TASK_FIRST}`)
    const task = (yield* readTask(given, flags.taskFile)) ?? ""
    const settings = yield* Settings.load(flags)
    const commands = yield* Settings.commands(settings, flags.verify)
    const { python, verifyTimeout } = settings
    const job = { directory: flags.dir ?? ".", task, commands, python, timeout: flags.testTimeout ?? verifyTimeout }
    const json = yield* Effect.provide(Planning.plan(job), Settings.layer(settings))
    return { json, text: jsonText(json), exitCode: Exit.verified }
  })
