import * as Errors from "@coder/jobs/Errors"
import * as Commits from "@coder/verifier/Commits"
import * as Pytest from "@coder/verifier/Pytest"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { backgroundTools } from "../mcp/background.js"
import { serve } from "../mcp/server.js"
import { tools } from "../mcp/tools.js"
import { recording } from "../records.js"
import type * as usage from "../usage.js"

export const mcp = (flags: FlagsOf<typeof usage.mcp>): Handler =>
  Effect.gen(function* () {
    const settings = yield* Settings.load(flags)
    const fs = yield* FileSystem
    const root = yield* Effect.mapError(fs.realPath(flags.dir ?? "."), ({ message }) => Errors.usage(message))
    if (flags.allow !== undefined && flags.base === undefined)
      return yield* Errors.usage("--allow needs --base, such as HEAD.")
    const judgeAt = (commit: Commits.Commit) =>
      Effect.gen(function* () {
        const atBase = yield* Settings.load(flags, commit)
        return { commit, settings: atBase, commands: yield* Settings.commands(atBase, flags.verify) }
      })
    const delegates = yield* Delegates.open(flags, settings)
    const direct = tools({
      // Resolved once, so that a caller's later commits do not move it.
      base: flags.base === undefined ? undefined : yield* judgeAt(yield* Commits.resolve(root, flags.base)),
      judgeAt,
      allow: flags.allow,
      root,
      settings,
      commands: yield* Settings.commands(settings, flags.verify),
      delegates,
      allowApply: flags.allowApply === true,
      acceptDrafts: flags.acceptDrafts === true,
      allowCommands: flags.allowCommands === true,
      slots: yield* Effect.makeSemaphore(flags.jobs ?? 4)
    })
    yield* Effect.flatMap(backgroundTools(direct), (background) => serve([...direct, ...background])).pipe(
      Effect.scoped,
      recording(flags, settings, delegates.choice),
      Effect.provide(Layer.provideMerge(Pytest.layer, Settings.layer(settings)))
    )
    return { json: null, text: "", exitCode: Exit.verified }
  })
