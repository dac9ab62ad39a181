/** Compiles a solution with its tests, in the sandbox, by way of `assets/java/launcher/coder/Compile.java`. */
import { fromJson } from "@coder/host/Decode"
import * as Sandbox from "@coder/host/Sandbox"
import { runnerError } from "@coder/host/VerifierError"
import { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as path from "node:path"
import { excerpt } from "../../../internal/reports/excerpt.js"
import type { Step } from "../../../internal/testing/runner.js"
import type { Toolchain } from "./toolchain.js"

const Problem = Schema.Struct({
  /** `package`: one is missing. `shadow`: the message is the name of a class that the solution hides from the tests. */
  kind: Schema.Literal("syntax", "package", "type", "shadow"),
  /** The line at fault. */
  source: Schema.String,
  message: Schema.String
})
export type Problem = typeof Problem.Type

const decode = fromJson(Problem)

const CLASSES = ".classes"

export interface Compiled {
  readonly problems: ReadonlyArray<Problem>
  /** The names of the files that were compiled beside the solution. */
  readonly sources: ReadonlyArray<string>
  /** What the tests need besides the toolchain's libraries. */
  readonly classPath: string
}

/** Compiles every source in the folder, against every jar there. */
export const compile = (
  tools: Toolchain,
  directory: string,
  solutionFile: string,
  timeout: Duration.DurationInput
): Step<Compiled> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const files = (yield* fs.readDirectory(directory, { recursive: true })).toSorted()
    const jars = files.filter((file) => file.endsWith(".jar"))
    // A folder of support may hold the solution as it stands today.
    const others = files.filter((file) => file.endsWith(".java") && path.basename(file) !== solutionFile)
    yield* fs.makeDirectory(path.join(directory, CLASSES))
    const libraries = [...tools.libraries, ...jars].join(path.delimiter)
    const problems: Array<Problem> = []
    const { exitCode, timedOut, output } = yield* (yield* Sandbox.Sandbox).run({
      argv: [...tools.java, "-XX:TieredStopAtLevel=1", "coder.Compile", libraries, CLASSES, solutionFile, ...others],
      cwd: directory,
      writable: [directory],
      readable: tools.readable,
      timeout,
      onLine: (line) => void problems.push(...[decode(line) ?? []].flat())
    })
    if (timedOut) problems.push({ kind: "type", source: "", message: "The compiler did not finish in time." })
    if (exitCode !== 0 && problems.length === 0) {
      return yield* runnerError(`Java's compiler failed:\n${excerpt(output)}`)
    }
    return {
      problems,
      sources: others.map((file) => path.basename(file)),
      classPath: [CLASSES, ".", ...jars].join(path.delimiter)
    }
  })
