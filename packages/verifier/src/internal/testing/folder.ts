/** The throwaway folder that a candidate is tested in. */
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { VerifierError } from "../../Verifier.js"

export const cannotWrite = (cause: { readonly message: string }): VerifierError =>
  new VerifierError({
    reason: "runner",
    message: `Cannot write a temporary folder (${cause.message}). Free some space, or set TMPDIR to a writable folder.`
  })

/** An empty folder by its real path, which is the one that messages will hold. Pair it with {@link remove}. */
export const make: Effect.Effect<string, VerifierError, FileSystem> = Effect.flatMap(FileSystem, (fs) =>
  Effect.mapError(Effect.flatMap(fs.makeTempDirectory({ prefix: "coder-" }), fs.realPath), cannotWrite)
)

/** A candidate may leave folders that even their owner cannot enter. Links are never followed. */
const unlock = (file: string): Effect.Effect<void, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    if (yield* Effect.isSuccess(fs.readLink(file))) return
    if ((yield* fs.stat(file)).type !== "Directory") return
    yield* fs.chmod(file, 0o700)
    for (const name of yield* fs.readDirectory(file)) yield* unlock(path.join(file, name))
  }).pipe(Effect.ignore)

export const remove = (folder: string): Effect.Effect<void, never, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) => {
    const attempt = fs.remove(folder, { recursive: true, force: true })
    return Effect.ignore(Effect.orElse(attempt, () => Effect.zipRight(unlock(folder), attempt)))
  })

/** A folder that goes with the scope. */
export const scoped = Effect.acquireRelease(make, remove)

/** A message without the folder's path, which differs from run to run. */
export const withoutPath = (text: string, folder: string): string =>
  text
    .replaceAll(`${pathToFileURL(folder).href}/`, "")
    .replaceAll(`${folder}/`, "")
    .replaceAll(`${folder}\\`, "")
    .replaceAll(folder, ".")
