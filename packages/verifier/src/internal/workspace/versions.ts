/** Other versions of a snapshot: that of a commit, and one with some files of another. */
import { attempt, child, lstat } from "@coder/host/Disk"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fields, type Git, terminated } from "../../Git.js"
import { differences } from "./diff.js"
import type { Snapshot } from "./handles.js"
import { askHistory, type Commit, filtered, outsideCheckout } from "./history.js"
import { backingOf } from "./snapshot.js"
import * as Trees from "./trees.js"

const SUBMODULE = "160000"

/** The files that git would store as the commit has them, though their bytes differ, as CRLF does under `autocrlf`. */
const storedAlike = (
  root: string,
  files: ReadonlyArray<{ readonly path: string; readonly object: string; readonly now: Trees.Blob | undefined }>
) =>
  Effect.gen(function* () {
    const asked = files.filter(
      ({ path, now }) => now !== undefined && now.mode !== Trees.linkMode && !/^"|[\r\n]/.test(path)
    )
    const hashes = (of: typeof files, ...options: ReadonlyArray<string>) =>
      of.length === 0
        ? Effect.succeed([])
        : Effect.map(
            askHistory(root, ["hash-object", ...options, "--stdin-paths"], {
              stdin: of.map(({ path }) => `${path}\n`).join("")
            }),
            (output) => output?.toString().split("\n") ?? []
          )
    const stored = yield* hashes(asked)
    const alike = asked.filter(({ object }, at) => stored[at] === object)
    // Git read the folder, which may have moved on since the snapshot.
    const raw = yield* hashes(alike, "--no-filters")
    return alike.filter(({ now }, at) => raw[at] === now?.id).map(({ path }) => path)
  })

interface Recording {
  readonly git: Git
  /** The index that receives the files. It starts with those that are present. */
  readonly index: string
  /** The files of the folder as it is now. */
  readonly present: ReadonlyMap<string, Trees.Blob>
  /** Those of them that no commit has been seen to hold. */
  readonly foreign: Set<string>
}

/** Records a commit's files beneath `prefix`. Git checks out those that differ, so line ends are as the user has them. */
const recordCommit = (into: Recording, { root, id }: Commit, prefix: string): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    const { git, present } = into
    const workTree = Path.join(git.home, `commit-${randomUUID()}`)
    const index = `${workTree}.index`
    const need = (args: ReadonlyArray<string>, stdin = "") =>
      Effect.flatMap(askHistory(root, args, { index, stdin }), (output) => {
        const message = `The files of commit ${id} cannot be read from ${root}. If it is a partial or shallow clone, fetch them.`
        return output === undefined ? configError(message) : Effect.succeed(output)
      })
    const absent = yield* outsideCheckout(root)
    const entries = fields(yield* need(["ls-tree", "-r", "-z", id])).flatMap((entry) => {
      const tab = entry.indexOf("\t")
      const [mode = "", , object = ""] = entry.slice(0, tab).split(" ")
      const path = entry.slice(tab + 1)
      const now = present.get(child(prefix, path))
      const isUnseen = now === undefined && (absent.has(path) || path.includes("\uFFFD"))
      return isUnseen ? [] : [{ path, mode, object, now }]
    })
    const files = entries.filter(({ mode }) => mode !== SUBMODULE)
    const differing = files.filter(({ object, now }) => now?.id !== object).map(({ path }) => path)
    const wanted = new Set(differing)
    if (differing.length > 0) {
      yield* need(["read-tree", id])
      for (const path of yield* filtered(root, differing, index)) wanted.delete(path)
      for (const path of yield* storedAlike(
        root,
        files.filter(({ path }) => wanted.has(path))
      ))
        wanted.delete(path)
      yield* attempt("check out the base", () => Fs.mkdirSync(workTree))
      const target = `--prefix=${Path.join(workTree, prefix)}/`
      yield* need(["checkout-index", target, "-z", "--stdin"], terminated(wanted))
      const paths = [...wanted].map((path) => child(prefix, path))
      yield* Trees.add(git, paths, { index: into.index, workTree })
    }
    for (const { path } of files) into.foreign.delete(child(prefix, path))
    for (const { path, mode, object } of entries) {
      if (mode !== SUBMODULE || lstat(Path.join(root, path, ".git")) === undefined) continue
      yield* recordCommit(into, { root: Path.join(root, path), id: object }, child(prefix, path))
    }
  })

/** The snapshot of a commit. It shares the copies, installed dependencies and ignored files of `current`. */
export const snapshotAt = (current: Snapshot, commit: Commit): Effect.Effect<Snapshot, VerifierError> =>
  Effect.gen(function* () {
    const { origin, blobs, derive } = yield* backingOf(current)
    const { git } = origin
    const present = yield* blobs
    const foreign = new Set(present.keys())
    const record = (index: string) =>
      Effect.gen(function* () {
        yield* git.run(["read-tree", current.tree], { index })
        yield* recordCommit({ git, index, present, foreign }, commit, "")
        if (foreign.size > 0)
          yield* git.run(["update-index", "--force-remove", "-z", "--stdin"], {
            index,
            workTree: git.home,
            stdin: terminated(foreign)
          })
      })
    return derive(yield* Trees.build(git, record))
  })

/** `snapshot` with these paths as `other` has or lacks them, modes and links included. */
export const withFilesOf = (
  snapshot: Snapshot,
  other: Snapshot,
  paths: ReadonlyArray<string>
): Effect.Effect<Snapshot, VerifierError> =>
  Effect.gen(function* () {
    if (paths.length === 0) return snapshot
    const { origin, derive } = yield* backingOf(snapshot)
    const { git, location } = origin
    const theirs = yield* (yield* backingOf(other)).blobs
    const records = paths
      .map((path) => Path.posix.join(location.prefix, path))
      .map((path) => Trees.record(path, theirs.get(path) ?? Trees.absent(snapshot.tree)))
    return derive(yield* Trees.amend(git, snapshot.tree, records))
  })

/** What `changed` has that `base` has not, as bytes that outlast both: index records, an empty one, and a pack of the blobs. */
export const packChange = (base: Snapshot, changed: Snapshot): Effect.Effect<Uint8Array, VerifierError> =>
  Effect.gen(function* () {
    const { origin } = yield* backingOf(base)
    const changes = yield* differences(origin.git, base.tree, changed.tree)
    const records = changes
      .toSorted((a, b) => Number(a.after !== null) - Number(b.after !== null))
      .map(({ path, after }) => Trees.record(path, after ?? Trees.absent(base.tree)))
    const ids = changes.map(({ after }) => (after === null ? "" : `${after.id}\n`)).join("")
    const pack = yield* origin.git.run(["pack-objects", "--quiet", "--stdout", "--window=0"], { stdin: ids })
    return Buffer.concat([Buffer.from(`${records.join("\0")}\0\0`), pack])
  })

/** `base` with a change from {@link packChange}. */
export const withPacked = (base: Snapshot, packed: Uint8Array): Effect.Effect<Snapshot, VerifierError> =>
  Effect.gen(function* () {
    const { origin, derive } = yield* backingOf(base)
    const bytes = Buffer.from(packed)
    const end = bytes.indexOf("\0\0")
    if (end === 0) return base
    yield* origin.git.run(["unpack-objects", "-q"], { stdin: bytes.subarray(end + 2) })
    return derive(yield* Trees.amend(origin.git, base.tree, bytes.toString("utf8", 0, end).split("\0").filter(Boolean)))
  })

/** The files of the same repository that lie outside the snapshot's folder, as `../` paths. Its tests can read them too. */
export const neighbours = (snapshot: Snapshot): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.gen(function* () {
    const { origin, blobs } = yield* backingOf(snapshot)
    const { prefix } = origin.location
    if (prefix === "") return []
    const outside = [...(yield* blobs).keys()].filter((path) => !path.startsWith(`${prefix}/`))
    return outside.map((path) => Path.posix.relative(prefix, path))
  })
