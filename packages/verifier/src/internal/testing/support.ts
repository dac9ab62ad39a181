/** The files that stand beside the tests. */
import { cp } from "node:fs/promises"
import * as path from "node:path"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Suite } from "../../Suite.js"
import { VerifierError } from "../../Verifier.js"
import type { Step } from "./runner.js"

/** A support file or folder. */
export interface Support {
  readonly source: string
  readonly name: string
  /** Its content if it is source code or a manifest, else empty. */
  readonly text: string
}

const SOURCE = /\.([cm]?[jt]sx?|go|mod|sum|rs|toml|lock)$/

/** Finds each of the suite's support paths, bar the test file itself. */
export const readSupport = (suite: Suite): Step<ReadonlyArray<Support>> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const sources = (suite.support ?? []).map((given) => path.resolve(given))
    const others = sources.filter((source) => source !== path.resolve(suite.testsFile ?? path.sep))
    return yield* Effect.forEach(others, (source) =>
      Effect.gen(function* () {
        const isCode = (yield* fs.stat(source)).type === "File" && SOURCE.test(source)
        const text = isCode ? yield* fs.readFileString(source) : ""
        return { source: yield* fs.realPath(source), name: path.basename(source), text }
      }).pipe(
        Effect.mapError(
          (error) =>
            new VerifierError({ reason: "config", message: `Cannot read the support file ${source}: ${error.message}` })
        )
      )
    )
  })

/** Copies the support into a folder, then writes files there, replacing any of the same name. */
export const layOut = (
  directory: string,
  support: ReadonlyArray<Support>,
  files: Readonly<Record<string, string>>
): Step<void> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    for (const { source, name } of support) yield* copyResolved(source, path.join(directory, name))
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(directory, name)
      yield* fs.makeDirectory(path.dirname(file), { recursive: true })
      yield* fs.remove(file, { force: true })
      yield* fs.writeFileString(file, text)
    }
  })

/** A link that was copied as a link would lead our own writes into the user's folder. */
const copyResolved = (source: string, target: string): Step<void> =>
  Effect.tryPromise({
    try: () => cp(source, target, { recursive: true, dereference: true }),
    catch: (cause) => new VerifierError({ reason: "config", message: `Cannot copy ${source}: ${String(cause)}` })
  })
