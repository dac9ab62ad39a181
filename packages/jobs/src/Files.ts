/** Reading the files that users name, and writing results. */
import { decode, isText } from "@coder/host/Text"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createReadStream } from "node:fs"
import { stat } from "node:fs/promises"
import { getSystemErrorMap } from "node:util"
import writeFileAtomic from "write-file-atomic"
import { usage } from "./Errors.js"
import { JobError } from "./JobError.js"

const MIB = 1024 * 1024

/** The most that is read of each kind of input. */
export const LIMITS = { config: MIB, task: MIB, tests: 16 * MIB, solution: 16 * MIB, proof: 256 * MIB } as const

/** The most that the support files of one task may hold together, since each candidate gets a copy. */
export const SUPPORT = { files: 50_000, mib: 1024 } as const

const reason = (error: unknown): string => {
  const known = error instanceof Error && "errno" in error ? getSystemErrorMap().get(Number(error.errno)) : undefined
  return known?.[0] === "EISDIR" ? "it is a folder, not a file" : (known?.[1] ?? String(error))
}

const tooLarge = (what: string, path: string, limit: number): JobError =>
  usage(`the ${what} ${path} is over the limit of ${limit / MIB} MiB.`)

/** Undefined past the limit. A file's size is asked first; a pipe has none, and is read no further than the limit. */
const readUpTo = async (path: string, limit: number, signal: AbortSignal): Promise<Buffer | undefined> => {
  if (path !== "-" && (await stat(path)).size > limit) return undefined
  const stream = createReadStream(path, { end: limit, signal, ...(path === "-" ? { fd: 0 } : {}) })
  const chunks: ReadonlyArray<Buffer> = await stream.toArray()
  return stream.bytesRead > limit ? undefined : Buffer.concat(chunks)
}

/** As {@link readText}, for bytes that are already at hand. */
export const textOf = (what: string, path: string, bytes: Uint8Array, limit: number): Effect.Effect<string, JobError> =>
  Effect.gen(function* () {
    if (bytes.length > limit) return yield* tooLarge(what, path, limit)
    if (!isText(bytes)) return yield* usage(`the ${what} ${path} is not UTF-8 text. Save it as UTF-8.`)
    return decode(bytes)
  })

/** Reads UTF-8 text without its byte-order mark. `-` is standard input, and `what` names the file in errors. */
export const readText = (what: string, path: string, limit: number): Effect.Effect<string, JobError> =>
  Effect.gen(function* () {
    const bytes = yield* Effect.tryPromise({
      try: (signal) => readUpTo(path, limit, signal),
      catch: (error) => usage(`cannot read the ${what} ${path}: ${reason(error)}. Check the path.`)
    })
    return yield* bytes === undefined ? tooLarge(what, path, limit) : textOf(what, path, bytes, limit)
  })

export const readJson = (what: string, path: string, limit: number): Effect.Effect<unknown, JobError> =>
  Effect.flatMap(readText(what, path, limit), (text) =>
    Effect.try({
      try: (): unknown => JSON.parse(text),
      catch: (error) => usage(`the ${what} ${path} is not JSON: ${error instanceof Error ? error.message : ""}`)
    })
  )

/** Replaces a file whole or not at all, keeping its mode and any link to it. */
export const writeText = (path: string, text: string): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const info = yield* Effect.option(fs.stat(path))
    // A rename asks only for the folder's permission, so it would replace a read-only file.
    if (Option.isSome(info)) yield* Effect.mapError(fs.access(path, { writable: true }), (error) => error.cause)
    // Renaming over a device or a pipe, such as /dev/null, would replace it.
    yield* Option.exists(info, ({ type }) => type !== "File")
      ? Effect.mapError(fs.writeFileString(path, text), (error) => error.cause)
      : Effect.tryPromise({ try: () => writeFileAtomic(path, text), catch: (error) => error })
  }).pipe(
    Effect.mapError(
      (error) => new JobError({ reason: "write", cause: error, message: `cannot write ${path}: ${reason(error)}.` })
    ),
    Effect.uninterruptible
  )

export const makeFolder = (folder: string): Effect.Effect<void, JobError, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) =>
    Effect.andThen(fs.makeDirectory(folder, { recursive: true }), fs.access(folder, { writable: true }))
  ).pipe(Effect.mapError(() => usage(`${folder} cannot be made or written. Name another folder.`)))
