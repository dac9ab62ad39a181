/** Runs untrusted commands at the strongest isolation that the machine allows. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Jail from "./internal/sandbox/jail.js"
import * as Level from "./internal/sandbox/level.js"
import * as Portable from "./internal/sandbox/portable.js"
import * as Ports from "./internal/sandbox/ports.js"
import * as Seatbelt from "./internal/sandbox/seatbelt.js"
import * as Serve from "./internal/sandbox/serve.js"
import { defaults as DEFAULTS, type Options, type Service, type Serving } from "./internal/sandbox/terms.js"

export {
  type Isolation,
  type Options,
  type Mount,
  type Served,
  type Connection,
  type Command,
  type Outcome,
  type Service
} from "./internal/sandbox/terms.js"

/** The limits that apply where {@link Options} sets none. Use them to tell whether a setting raises a limit. */
export const defaults: Readonly<Record<"memoryMb" | "maxProcesses" | "maxFileMb" | "maxOutputKb", number>> = DEFAULTS

const make = (options: Options): Service => {
  const choice = Effect.zipRight(Ports.check("The sandbox's ports include", options.ports ?? []), Level.choose(options))
  const run = (command: Serving) =>
    Effect.flatMap(choice, ({ level, python }) =>
      python === undefined
        ? (level === "seatbelt" ? Seatbelt.run : Portable.run)(options, command)
        : Jail.run({ python, level, options }, command)
    )
  return {
    options,
    isolation: Effect.map(choice, ({ level }) => level),
    run,
    serve: (command, port) =>
      Effect.gen(function* () {
        yield* Ports.check("A service's port is", [port])
        const { level, python } = yield* choice
        if (python === undefined) return yield* Serve.plainly(run, command, port)
        if (level === "process") yield* Serve.ensureFree(port)
        return yield* Serve.jailed(run, command, port)
      })
  }
}

/** The current sandbox. Without {@link layer}, it has the default limits and no network. */
export class Sandbox extends Context.Reference<Sandbox>()("@coder/verifier/Sandbox", {
  defaultValue: (): Service => make({})
}) {}

/**
 * Sets the sandbox for everything beneath it.
 *
 * @example Sandbox.layer({ require: "landlock", memoryMb: 1024 })
 */
export const layer = (options: Options): Layer.Layer<Sandbox> => Layer.sync(Sandbox, () => make(options))
