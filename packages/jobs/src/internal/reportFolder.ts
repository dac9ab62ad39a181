import type { VerifierError } from "@coder/verifier/Verifier"
import * as Workspace from "@coder/verifier/Workspace"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Path from "node:path"

/** The snapshot without those of these files that lie in it. */
export const withoutFiles = (
  snapshot: Workspace.Snapshot,
  files: ReadonlyArray<string>
): Effect.Effect<Workspace.Snapshot, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    if (files.length === 0) return snapshot
    const fs = yield* FileSystem
    const own = yield* Effect.forEach(files, (file) =>
      fs.realPath(Path.dirname(file)).pipe(
        Effect.orElseSucceed(() => Path.resolve(Path.dirname(file))),
        Effect.map((folder) => Path.relative(snapshot.directory, Path.join(folder, Path.basename(file)))),
        Effect.map((path) => path.replaceAll(Path.sep, "/"))
      )
    )
    const beneath = (yield* snapshot.files).map(({ path }) => path).filter((path) => own.includes(path))
    // The snapshot of a subfolder holds the rest of its repository too.
    const above = yield* snapshot.read(own.filter((path) => path.startsWith("../")))
    const present = [...beneath, ...above.keys()]
    return present.length === 0 ? snapshot : yield* snapshot.edited(new Map(present.map((path) => [path, null])))
  })

/** A report kept inside the repository must not change the tree that it is about. */
export const snapshotWithoutReport = (
  directory: string,
  reportFolder: string | undefined,
  names: ReadonlyArray<string>,
  options?: Workspace.Options
): Effect.Effect<Workspace.Snapshot, VerifierError, FileSystem | Scope.Scope> =>
  Effect.flatMap(Workspace.snapshot(directory, options), (snapshot) =>
    withoutFiles(snapshot, reportFolder === undefined ? [] : names.map((name) => Path.join(reportFolder, name)))
  )
