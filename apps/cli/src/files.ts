/** Reading what users name on the command line, and writing their results. */
import { decode, isText } from "@coder/verifier/unstable/Text"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createReadStream } from "node:fs"
import * as Path from "node:path"
import { buffer } from "node:stream/consumers"
import { getSystemErrorMap } from "node:util"
import writeFileAtomic from "write-file-atomic"
import { Fault, usage } from "./fault.js"

const MIB = 1024 * 1024

/** The most that is read of each kind of input. */
export const LIMITS = { config: MIB, task: MIB, tests: 16 * MIB, solution: 16 * MIB, proof: 256 * MIB } as const

const reason = (error: unknown): string => {
  const known = error instanceof Error && "errno" in error ? getSystemErrorMap().get(Number(error.errno)) : undefined
  return known?.[0] === "EISDIR" ? "it is a folder, not a file" : (known?.[1] ?? String(error))
}

/** Reads UTF-8 text without its byte-order mark. `-` is standard input, and `what` names the file in errors. */
export const readText = (what: string, path: string, limit: number): Effect.Effect<string, Fault> =>
  Effect.gen(function* () {
    const bytes = yield* Effect.tryPromise({
      try: (signal) => buffer(createReadStream(path, { end: limit, signal, ...(path === "-" ? { fd: 0 } : {}) })),
      catch: (error) => usage(`cannot read the ${what} ${path}: ${reason(error)}. Check the path.`)
    })
    if (bytes.length > limit) return yield* usage(`the ${what} ${path} is over the limit of ${limit / MIB} MiB.`)
    if (!isText(bytes)) return yield* usage(`the ${what} ${path} is not UTF-8 text. Save it as UTF-8.`)
    return decode(bytes)
  })

export const uniformLines = (text: string): string => text.replaceAll(/\r\n?/g, "\n")

export const readJson = (what: string, path: string, limit: number): Effect.Effect<unknown, Fault> =>
  Effect.flatMap(readText(what, path, limit), (text) =>
    Effect.try({
      try: (): unknown => JSON.parse(text),
      catch: (error) => usage(`the ${what} ${path} is not JSON: ${error instanceof Error ? error.message : ""}`)
    })
  )

/** Refuses a `--dir` that is not a folder, before a config is looked for above it. */
export const checkFolder = (folder: string): Effect.Effect<void, Fault, FileSystem> =>
  Effect.gen(function* () {
    const info = yield* Effect.option((yield* FileSystem).stat(folder))
    if (Option.exists(info, ({ type }) => type === "Directory")) return
    const problem = Option.isSome(info) ? "is not a folder" : "does not exist"
    return yield* usage(`--dir ${folder} ${problem}. Name the project's folder.`)
  })

/** Refuses, before anything is spent, an output path that cannot be written or that is one of the `inputs`. */
export const checkOutput = (
  flag: string,
  path: string,
  inputs: ReadonlyArray<string | undefined>
): Effect.Effect<void, Fault, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const folder = Path.dirname(path)
    const kind = (of: string) => Effect.option(Effect.map(fs.stat(of), (info) => info.type))
    if (/[\\/]$/.test(path) || Option.contains(yield* kind(path), "Directory")) {
      return yield* usage(`${flag} ${path} is a folder. Name a file.`)
    }
    if (!Option.contains(yield* kind(folder), "Directory")) {
      return yield* usage(`${flag} ${path}: the folder ${folder} does not exist. Create it first.`)
    }
    const real = (of: string) => Effect.orElseSucceed(fs.realPath(of), () => Path.resolve(of))
    const taken = yield* Effect.forEach(
      inputs.filter((input) => input !== undefined),
      real
    )
    if (taken.includes(yield* real(path))) {
      return yield* usage(`${flag} ${path} would overwrite an input. Name another file.`)
    }
    if (Option.isSome(yield* kind(path))) {
      yield* Effect.mapError(fs.access(path, { writable: true }), () =>
        usage(`${flag} ${path} is read-only. Make it writable, or name another file.`)
      )
    } else {
      yield* Effect.mapError(fs.access(folder, { writable: true }), () =>
        usage(`${flag} ${path}: the folder ${folder} is not yours to write. Name another.`)
      )
    }
  })

/** Replaces a file whole or not at all, keeping its mode and any link to it. */
export const writeText = (path: string, text: string): Effect.Effect<void, Fault, FileSystem> =>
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
    Effect.mapError((error) => new Fault({ kind: "write", message: `cannot write ${path}: ${reason(error)}.` })),
    Effect.uninterruptible
  )
