/** A repository's own commands as its user runs them: in the folder itself, with no sandbox. */
import { Tail } from "@coder/host/Output"
import * as ProcessTree from "@coder/host/ProcessTree"
import { defaults, type Outcome, Sandbox } from "@coder/host/Sandbox"
import type { VerifierError } from "@coder/host/VerifierError"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Path from "node:path"
import * as Check from "./Check.js"
import type { Copy } from "./internal/workspace/handles.js"
import { searchPath } from "./internal/workspace/run.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { Snapshot } from "./Workspace.js"

const unconfined = (command: ProcessTree.Options, timeout: Duration.DurationInput): Effect.Effect<Outcome> =>
  Effect.gen(function* () {
    const tree = yield* ProcessTree.start(command)
    const tail = new Tail(defaults.maxOutputKb * 1024)
    for (const stream of [tree.stdout, tree.stderr]) stream.on("data", (chunk: Buffer) => tail.add(chunk))
    tree.stdin.end()
    const exitCode = yield* Effect.timeoutOption(tree.exit, timeout)
    yield* tree.kill
    yield* tree.drained
    return {
      exitCode: Option.getOrElse(exitCode, () => -1),
      timedOut: Option.isNone(exitCode),
      output: tail.text(),
      outputBytes: tail.total
    }
  }).pipe(
    Effect.scoped,
    // As in the sandbox, a program that cannot start is a result.
    Effect.catchAll(({ message }) =>
      Effect.succeed({ exitCode: 127, timedOut: false, output: message, outputBytes: Buffer.byteLength(message) })
    )
  )

/**
 * As `Check.run`, but on the user's folder as it is now, with all of the user's variables, files and network. It finds
 * the programs that a copy would, such as those of `.venv`. Call it only with consent, and never on a model's code.
 *
 * @example Plain.run(yield* Workspace.snapshot("."), ["pytest", "-q"], { timeout: "5 minutes" })
 */
export const run = (
  snapshot: Snapshot,
  argv: ReadonlyArray<string>,
  options: Pick<Check.Options, "timeout">
): Effect.Effect<Check.Result, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { origin } = yield* backingOf(snapshot)
    const { directory } = snapshot
    const inPlace: Copy = {
      directory,
      origin: snapshot,
      snapshot: Effect.succeed(snapshot),
      serve: () => Effect.dieMessage("Outside the sandbox, the user's own servers are used."),
      run: (words, { env, timeout }) => {
        const PATH = searchPath(origin, env?.["PATH"] ?? "").join(Path.delimiter)
        return unconfined(
          { argv: words, cwd: directory, env: { ...process.env, ...env, PATH, PWD: directory } },
          timeout
        )
      }
    }
    // `Check.run` asks the sandbox only for its level, and for the variables that its hooks must add to.
    return yield* Effect.provideService(Check.run(inPlace, argv, options), Sandbox, {
      ...(yield* Sandbox),
      options: { env: Object.keys(process.env) },
      isolation: Effect.succeed("process" as const)
    })
  })
