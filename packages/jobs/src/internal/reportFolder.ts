import type { VerifierError } from "@coder/verifier/Verifier"
import * as Workspace from "@coder/verifier/Workspace"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Path from "node:path"

/** A report kept inside the repository must not change the tree that it is about. */
export const snapshotWithoutReport = (
  directory: string,
  reportFolder: string | undefined,
  names: ReadonlyArray<string>
): Effect.Effect<Workspace.Snapshot, VerifierError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const snapshot = yield* Workspace.snapshot(directory)
    if (reportFolder === undefined) return snapshot
    const fs = yield* FileSystem
    const folder = yield* Effect.orElseSucceed(fs.realPath(reportFolder), () => Path.resolve(reportFolder))
    const own = names.map((name) =>
      Path.relative(snapshot.directory, Path.join(folder, name)).replaceAll(Path.sep, "/")
    )
    const present = (yield* snapshot.files).filter(({ path }) => own.includes(path))
    return present.length === 0 ? snapshot : yield* snapshot.edited(new Map(present.map(({ path }) => [path, null])))
  })
