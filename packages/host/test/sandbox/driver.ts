/** Stands for coder in a process of its own, which can drop to an ordinary user and can be killed. */
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as Host from "../../src/Host.js"
import * as Portable from "../../src/internal/sandbox/portable.js"
import { keepWarm } from "../../src/Launcher.js"
import * as Sandbox from "../../src/Sandbox.js"

export interface Request {
  /** `portable` is the `process` level without Python, and `host` is `Host.spawn`. */
  readonly via: Sandbox.Isolation | "portable" | "host"
  readonly options: Sandbox.Options
  readonly command: Sandbox.Command
}

export type Reply = Sandbox.Outcome | { readonly error: string }

const serve = ({ command, options, via }: Request): Effect.Effect<Sandbox.Outcome, { readonly message: string }> => {
  if (via === "host") return Effect.scoped(Effect.zipRight(Host.spawn(command), Effect.never))
  if (via === "portable") return Portable.run(options, command)
  return Effect.flatMap(Sandbox.Sandbox, (sandbox) => sandbox.run(command)).pipe(
    Effect.provide(Sandbox.layer({ ...options, isolation: via, require: via }))
  )
}

const [user] = process.argv.slice(2)
if (user !== undefined) {
  process.setgroups?.([])
  process.setgid?.(Number(user))
  process.setuid?.(Number(user))
}

// So that each command follows others through the same launcher.
Effect.runFork(Effect.scoped(Effect.zipRight(keepWarm, Effect.never)))

process.on("message", (request: Request) => {
  serve(request).pipe(
    Effect.catchAll((error) => Effect.succeed({ error: error.message })),
    Effect.map((reply: Reply) => process.send?.(reply)),
    Effect.provide(Logger.remove(Logger.defaultLogger)),
    Effect.runFork
  )
})
