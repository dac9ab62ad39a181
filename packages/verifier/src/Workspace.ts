/** Private copies of a user's folder, which is itself never written except by `writeBack`. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Snapshot } from "./internal/workspace/handles.js"
import * as Origin from "./internal/workspace/origin.js"
import type { Options } from "./internal/workspace/origin.js"
import * as Slots from "./internal/workspace/slots.js"
import * as Snapshots from "./internal/workspace/snapshot.js"
import * as SharedState from "./SharedState.js"
import type { VerifierError } from "./Verifier.js"

export type { Options }
export { type Entry, type Snapshot, type RunOptions, type Copy } from "./internal/workspace/handles.js"

/**
 * Records a folder as it is now. Use it once for a job, and derive each candidate from it: they share a private
 * repository and a pool of copies, which are removed with the scope. Inside a git repository the whole repository is
 * recorded, so that the folder's neighbours are there for its tests.
 *
 * @example
 * const base = yield* Workspace.snapshot(".")
 * const copy = yield* (yield* base.patched(diff)).copy()
 */
export const snapshot = (
  directory: string,
  options: Options = {}
): Effect.Effect<Snapshot, VerifierError, FileSystem | Scope.Scope> =>
  Origin.open(directory, options).pipe(
    Effect.flatMap((origin) => Effect.map(Slots.make(origin), (slots) => Snapshots.make(origin, slots, origin.base))),
    Effect.tap(SharedState.track)
  )
