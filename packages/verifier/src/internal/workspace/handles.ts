/** A snapshot and a copy, as their users see them. */
import type { Outcome, Served } from "@coder/host/Sandbox"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Patch } from "../../Patch.js"
import type { VerifierError } from "../../Verifier.js"

/** A file of a snapshot. */
export interface Entry {
  readonly path: string
  readonly bytes: number
  /** Its git mode. */
  readonly mode: string
}

/** A folder's content at one moment: committed, uncommitted and untracked files, but not ignored ones. */
export interface Snapshot {
  /** The user's folder, as an absolute path. */
  readonly directory: string
  /** A hash of the content. */
  readonly tree: string
  /** The files beneath `directory`, sorted by path. */
  readonly files: Effect.Effect<ReadonlyArray<Entry>, VerifierError>
  /** The bytes of those of `paths` that are regular files of the snapshot. */
  readonly read: (paths: ReadonlyArray<string>) => Effect.Effect<ReadonlyMap<string, Uint8Array>, VerifierError>
  /** This snapshot with a diff applied. Fails with reason `conflict` if it does not apply. */
  readonly patched: (diff: string) => Effect.Effect<Snapshot, VerifierError>
  /** This snapshot with files replaced, added or (null) deleted. Modes are kept. A path that cannot be written is a `conflict`. */
  readonly edited: (files: ReadonlyMap<string, Uint8Array | null>) => Effect.Effect<Snapshot, VerifierError>
  /** What turns this snapshot into one derived from it. */
  readonly diff: (to: Snapshot) => Effect.Effect<Patch, VerifierError>
  /** A private copy that lasts for the scope. It may be a recycled folder, reset. */
  readonly copy: (options?: CopyOptions) => Effect.Effect<Copy, VerifierError, Scope.Scope>
  /** Applies a patch to the user's folder, whole or not at all. Fails with reason `conflict` if its files changed. */
  readonly writeBack: (patch: Patch) => Effect.Effect<void, VerifierError>
}

/** Options of {@link Snapshot.copy}. */
export interface CopyOptions {
  /** It must be one that no other run of this snapshot's job has used. */
  readonly fresh?: boolean | undefined
  /** What will run there. A kept snapshot builds their dependencies first. */
  readonly checks?: ReadonlyArray<ReadonlyArray<string>> | undefined
}

/** Options of {@link Copy.run}. */
export interface RunOptions {
  readonly timeout: Duration.DurationInput
  readonly env?: Readonly<Record<string, string>> | undefined
  readonly readable?: ReadonlyArray<string> | undefined
  readonly writable?: ReadonlyArray<string> | undefined
  /** Files of the copy, to learn which of them the command opens. */
  readonly watch?: ReadonlyArray<string> | undefined
  /** What {@link Copy.serve} has started for it. */
  readonly services?: ReadonlyArray<Served> | undefined
  /** Fills `sought` with the hidden files that it looks for, which slows it. */
  readonly traceFiles?: boolean | undefined
  readonly onLine?: ((line: string, stream: "stdout" | "stderr") => void) | undefined
}

/** How a command on a copy went. */
export interface Ran extends Outcome {
  /** Those of {@link RunOptions.watch} that it opened, or all where the disk keeps no access times. */
  readonly opened?: ReadonlyArray<string> | undefined
}

/** A writable copy of a snapshot, with the installed dependencies in reach. No write reaches the user's. */
export interface Copy {
  /** Where the copy of the user's folder is, for this process. */
  readonly directory: string
  /** What it was copied from. */
  readonly origin: Snapshot
  /** Its content now. Ignored files and the caches of test runners are left out. */
  readonly snapshot: Effect.Effect<Snapshot, VerifierError>
  /** Runs a command there, in the sandbox. Paths in its output read as if it had run in the user's folder. */
  readonly run: (argv: ReadonlyArray<string>, options: RunOptions) => Effect.Effect<Ran, VerifierError>
  /** Starts a server there, for the scope. It gives how the command ended instead if `port` never takes a connection. */
  readonly serve: (
    argv: ReadonlyArray<string>,
    port: number,
    options: RunOptions
  ) => Effect.Effect<Served | Outcome, VerifierError, Scope.Scope>
}
