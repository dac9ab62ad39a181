/** The interpreter that runs the jail. */
import * as Effect from "effect/Effect"
import { text } from "node:stream/consumers"
import findProgram from "which"
import { asset } from "../../assets.js"
import * as Environment from "../../Environment.js"
import { once } from "../../Once.js"
import * as Tree from "../../ProcessTree.js"

/** The command line for one of the jail's scripts, out of reach of the user's Python settings and packages. */
export const script = (python: string, name: string): ReadonlyArray<string> => [
  python,
  "-I",
  "-S",
  "-X",
  "utf8",
  asset(`python/jail/${name}.py`)
]

/** All that the interpreter itself may need. */
export const environment = (): Record<string, string> => Environment.ours(["LD_LIBRARY_PATH"])

const binaryBehind = (candidate: string): Effect.Effect<string | undefined> =>
  Effect.gen(function* () {
    const tree = yield* Tree.start({ argv: [...script(candidate, "launcher"), "--which"], cwd: "/", env: process.env })
    const path = yield* Effect.tryPromise(() => text(tree.stdout))
    return (yield* tree.exit) === 0 && path !== "" ? path : undefined
  }).pipe(
    Effect.scoped,
    Effect.timeout("60 seconds"),
    Effect.orElseSucceed(() => undefined)
  )

/** A real binary that can load the jail, never a version manager's slow shim. There is none off Linux. */
export const find: Effect.Effect<string | undefined> = once(
  Effect.gen(function* () {
    if (process.platform !== "linux") return undefined
    const onPath = ["python3", "python"].flatMap((name) => findProgram.sync(name, { all: true, nothrow: true }) ?? [])
    for (const candidate of new Set(["/usr/bin/python3", ...onPath])) {
      const binary = yield* binaryBehind(candidate)
      if (binary !== undefined) return binary
    }
    return undefined
  })
)
