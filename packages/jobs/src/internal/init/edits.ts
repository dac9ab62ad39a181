/** Changes to the user's settings files, which are all worked out before the first is written. */
import { lstat } from "@coder/host/Disk"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { LIMITS, makeFolder, readText, writeText } from "../../Files.js"
import type { JobError } from "../../JobError.js"

export interface Edit {
  readonly path: string
  readonly before: string
  readonly after: string
}

/** Empty if there is no such file. */
export const present = (what: string, path: string): Effect.Effect<string, JobError> =>
  Effect.suspend(() => (lstat(path) === undefined ? Effect.succeed("") : readText(what, path, LIMITS.config)))

/** Gives the paths of the files that changed. */
export const write = (edits: ReadonlyArray<Edit>): Effect.Effect<ReadonlyArray<string>, JobError, FileSystem> =>
  Effect.forEach(
    edits.filter(({ before, after }) => before !== after),
    ({ path, after }) => makeFolder(Path.dirname(path)).pipe(Effect.andThen(writeText(path, after)), Effect.as(path))
  )
