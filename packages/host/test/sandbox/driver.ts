/** Stands for coder in a process of its own, which can drop to an ordinary user and can be killed. */
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as Host from "../../src/Host.js"
import * as Portable from "../../src/internal/sandbox/portable.js"
import * as Serve from "../../src/internal/sandbox/serve.js"
import { keepWarm } from "../../src/Launcher.js"
import * as Sandbox from "../../src/Sandbox.js"

export interface Request {
  /** `portable` is the `process` level without Python, and `host` is `Host.spawn`. */
  readonly via: Sandbox.Isolation | "portable" | "host"
  readonly options: Sandbox.Options
  readonly command: Sandbox.Command
  /** Started in order, each with those before it. One that does not start is the reply. */
  readonly services?: ReadonlyArray<{ readonly command: Sandbox.Command; readonly port: number }>
}

export type Reply = Sandbox.Outcome | { readonly error: string }

const serve = ({
  command,
  options,
  services = [],
  via
}: Request): Effect.Effect<Sandbox.Outcome, { readonly message: string }> => {
  if (via === "host") return Effect.scoped(Effect.zipRight(Host.spawn(command), Effect.never))
  const run = (each: Sandbox.Command) => Portable.run(options, each)
  const sandbox: Effect.Effect<Pick<Sandbox.Service, "run" | "serve">> =
    via === "portable"
      ? Effect.succeed({ run, serve: (each, port) => Serve.plainly(run, each, port) })
      : Effect.provide(Sandbox.Sandbox, Sandbox.layer({ ...options, isolation: via, require: via }))
  return Effect.gen(function* () {
    const { run, serve } = yield* sandbox
    const served: Array<Sandbox.Served> = []
    for (const service of services) {
      const started = yield* serve({ ...service.command, services: [...served] }, service.port)
      if ("exitCode" in started) return started
      served.push(started)
    }
    return yield* run({ ...command, services: served })
  }).pipe(Effect.scoped)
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
