/** Writing to a path that a user names. What coder did not write there is never lost. */
import { stateDirectory } from "@coder/host/Setting"
import { plainLines } from "@coder/host/Text"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { createHash } from "node:crypto"
import { createReadStream } from "node:fs"
import * as Path from "node:path"
import { text as readAll } from "node:stream/consumers"
import { usage } from "./Errors.js"
import { writeText } from "./Files.js"
import { JobError } from "./JobError.js"

/** A kind of file that coder writes, and knows again by its content. */
export interface Kind {
  /** As in "is not a proof that coder wrote". */
  readonly name: string
  /** Is given the start of the file, with LF line ends. */
  readonly matches: (start: string) => boolean
  /** How much of the file that takes. Default: 4 KiB. */
  readonly bytes?: number
}

/** Writing to a device, a pipe or an empty file loses nothing. */
const hasContent = (path: string): Effect.Effect<boolean, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => Effect.option(fs.stat(path))).pipe(
    Effect.map(Option.exists(({ type, size }) => type === "File" && size > 0))
  )

/** The start of a file, with LF line ends. Undefined if it has no content or cannot be read. */
export const startOf = (path: string, bytes = 4096): Effect.Effect<string | undefined, never, FileSystem> =>
  Effect.tryPromise(() => readAll(createReadStream(path, { end: bytes - 1 }))).pipe(
    Effect.map(plainLines),
    Effect.option,
    Effect.whenEffect(hasContent(path)),
    Effect.map((start) => Option.getOrUndefined(Option.flatten(start)))
  )

export const holds = (path: string, kind: Kind): Effect.Effect<boolean, never, FileSystem> =>
  Effect.map(startOf(path, kind.bytes), (start) => start !== undefined && kind.matches(start))

/** Refuses a path that holds anything but this kind of file. Call it before anything is spent. */
export const check = (path: string, kind: Kind): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (!(yield* hasContent(path)) || (yield* holds(path, kind))) return
    return yield* usage(`${path} is not ${kind.name} that coder wrote, so it is left alone. Move it, or name another.`)
  })

/** As {@link check}, just before writing: the file may have come during the run. */
export const checkAgain = (path: string, kind: Kind): Effect.Effect<void, JobError, FileSystem> =>
  Effect.mapError(check(path, kind), ({ message }) => new JobError({ reason: "write", message }))

/** Writes files that belong together, or none of them if one would replace another kind of file. */
export const write = (
  files: ReadonlyArray<{ readonly path: string; readonly kind: Kind; readonly text: string }>
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.forEach(files, ({ path, kind }) => checkAgain(path, kind)).pipe(
    Effect.zipRight(Effect.forEach(files, ({ path, text }) => writeText(path, text), { discard: true })),
    Effect.uninterruptible
  )

/** A copy goes to the state folder, or beside the file if that cannot be written. */
const keepCopy = (path: string, bytes: Uint8Array) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 12)
    const copyTo = (place: string) =>
      fs
        .makeDirectory(Path.dirname(place), { recursive: true, mode: 0o700 })
        .pipe(Effect.zipRight(fs.writeFile(place, bytes, { mode: 0o600 })), Effect.as(place))
    const inState = Path.join(yield* stateDirectory, "replaced", `${hash}-${Path.basename(path)}`)
    return yield* Effect.orElse(copyTo(inState), () => copyTo(`${path}.${hash}.bak`))
  })

/** Replaces any file, after keeping a copy of it. Gives a sentence that says where that is, if one was needed. */
export const replace = (path: string, text: string): Effect.Effect<ReadonlyArray<string>, JobError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const old = (yield* hasContent(path)) ? yield* fs.readFile(path) : undefined
    const copy = old === undefined || Buffer.from(text).equals(old) ? undefined : yield* keepCopy(path, old)
    yield* writeText(path, text)
    return copy === undefined ? [] : [`What ${path} held before is kept in ${copy}.`]
  }).pipe(
    Effect.mapError((error) =>
      error._tag === "JobError"
        ? error
        : new JobError({
            reason: "write",
            message: `cannot keep a copy of ${path}, so it is left alone: ${error.message}`
          })
    )
  )
