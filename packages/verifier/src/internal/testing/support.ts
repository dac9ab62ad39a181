/** The files that stand beside the tests. */
import { attempt } from "@coder/host/Disk"
import { option } from "@coder/host/Spelling"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import { cp } from "node:fs/promises"
import * as path from "node:path"
import type { Suite } from "../../Suite.js"
import type { Step } from "./runner.js"

/** A support file or folder. */
export interface Support {
  readonly source: string
  readonly name: string
  /** Its content if the runner asked to read it, else empty. */
  readonly text: string
}

const reasonOf = (cause: unknown): string => (cause instanceof Error ? cause.message : String(cause))

const cannotCopy = (source: string, cause: unknown): VerifierError => {
  const message = `Cannot copy ${source}, which the tests need (${reasonOf(cause)}). Check the path given to ${option("support")}.`
  return configError(message, cause)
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

/** Never writes through a link. These files are small, so a trip to the thread pool would cost more than the write. */
const replace = (file: string, text: string): void => {
  try {
    Fs.writeFileSync(file, text, { flag: "wx" })
  } catch {
    Fs.mkdirSync(path.dirname(file), { recursive: true })
    Fs.rmSync(file, { force: true })
    Fs.writeFileSync(file, text, { flag: "wx" })
  }
}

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
    for (const { source, name } of support) {
      yield* Effect.tryPromise({
        try: () => cp(source, path.join(directory, name), { recursive: true, dereference }),
        catch: (cause) => cannotCopy(source, cause)
      })
    }
    for (const [name, text] of Object.entries(files)) {
      yield* attempt("write a temporary file (free some space, or set TMPDIR to a writable folder)", () =>
        replace(path.join(directory, name), text)
      )
    }
  }).pipe(Effect.uninterruptible)
