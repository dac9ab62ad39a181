/** Trusted programs whose descendants die with them even after `setsid`, where Linux and Python allow it. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { createInterface } from "node:readline"
import * as Tree from "../../ProcessTree.js"
import type { VerifierError } from "../../VerifierError.js"
import * as Python from "./python.js"

const Reply = Schema.parseJson(
  Schema.Union(Schema.Struct({ pid: Schema.Int }), Schema.Struct({ error: Schema.String }))
)

export const start = (
  options: Pick<Tree.Options, "argv" | "cwd" | "env">
): Effect.Effect<Tree.Tree, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    const python = yield* Python.find
    if (python === undefined) return yield* Tree.start(options)

    const reaper = yield* Tree.start({
      argv: Python.script(python, "reaper"),
      cwd: options.cwd,
      env: Python.environment(),
      extraPipes: 1,
      stop: (tree) => tree.pipes[0]?.end()
    }).pipe(Effect.mapError((error) => Tree.cannotStart(options, error.message)))
    const [line] = reaper.pipes
    if (line === undefined) return yield* Effect.dieMessage("The reaper has no pipe.")
    line.write(`${JSON.stringify({ argv: options.argv, env: options.env })}\n`)

    const answer = yield* Effect.async<string>((resume) => {
      const lines = createInterface({ input: line })
      lines.once("line", (first) => resume(Effect.succeed(first)))
      lines.on("error", () => resume(Effect.succeed(""))).once("close", () => resume(Effect.succeed("")))
    })
    const reply = yield* Effect.mapError(Schema.decode(Reply)(answer), () =>
      Tree.cannotStart(options, "its reaper ended early")
    )
    if ("error" in reply) {
      return yield* Tree.cannotStart(options, Object.assign(new Error(reply.error), { code: reply.error }))
    }
    return { ...reaper, pid: reply.pid, pipes: [] }
  })
