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
  /** Its content if the runner asked to read it, else empty. */
  readonly text: string
}

const cannotWrite = (cause: { readonly message: string }): VerifierError => {
  const message = `Cannot write a temporary folder (${cause.message}). Free some space, or set TMPDIR to a writable folder.`
  return new VerifierError({ reason: "runner", message })
}

const cannotCopy = (source: string, cause: unknown): VerifierError => {
  const why = cause instanceof Error ? cause.message : String(cause)
  const message = `Cannot copy ${source}, which the tests need (${why}). Check the path given to --with.`
  return new VerifierError({ reason: "config", message })
}

/** Finds each of the suite's support paths, bar the test file itself, and reads the files that match `texts`. */
export const readSupport = (suite: Suite, texts?: RegExp): Step<ReadonlyArray<Support>> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const sources = (suite.support ?? []).map((given) => path.resolve(given))
    const others = sources.filter((source) => source !== path.resolve(suite.testsFile ?? path.sep))
    return yield* Effect.forEach(others, (source) =>
      Effect.gen(function* () {
        const isCode = (yield* fs.stat(source)).type === "File" && texts?.test(source)
        const text = isCode ? yield* fs.readFileString(source) : ""
        return { source: yield* fs.realPath(source), name: path.basename(source), text }
      }).pipe(Effect.mapError((cause) => cannotCopy(source, cause)))
    )
  })

/**
 * Copies the support into a folder, then writes files there, replacing any of the same name. Links are copied as what
 * they point to by default, since a link would lead these writes into the user's folder.
 */
export const layOut = (
  directory: string,
  support: ReadonlyArray<Support>,
  files: Readonly<Record<string, string>>,
  { dereference } = { dereference: true }
): Step<void> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    for (const { source, name } of support) {
      yield* Effect.tryPromise({
        try: () => cp(source, path.join(directory, name), { recursive: true, dereference }),
        catch: (cause) => cannotCopy(source, cause)
      })
    }
    const write = ([name, text]: readonly [string, string]) => {
      const file = path.join(directory, name)
      const create = fs.writeFileString(file, text, { flag: "wx" })
      const makeRoom = [fs.makeDirectory(path.dirname(file), { recursive: true }), fs.remove(file, { force: true })]
      return Effect.orElse(create, () => Effect.all([...makeRoom, create]))
    }
    yield* Effect.mapError(Effect.forEach(Object.entries(files), write, { concurrency: "unbounded" }), cannotWrite)
  }).pipe(Effect.uninterruptible)
