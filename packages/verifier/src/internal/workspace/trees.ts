/** Builds and reads git trees in the private repository. Paths here are relative to the root. */
import { remove } from "@coder/host/Disk"
import { conflict, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import * as Path from "node:path"
import { type Call, fields, type Git, terminated } from "../../Git.js"
import { differences } from "./diff.js"

export interface Blob {
  readonly mode: string
  readonly id: string
  readonly bytes: number
}

export const linkMode = "120000"

const id = (output: Buffer): string => output.toString().trim()

export const write = (git: Git, index: string): Effect.Effect<string, VerifierError> =>
  Effect.map(git.run(["write-tree"], { index }), id)

/** Gives `change` an index file that does not exist yet, and returns the tree that it then holds. */
export const build = (
  git: Git,
  change: (index: string) => Effect.Effect<unknown, VerifierError>
): Effect.Effect<string, VerifierError> =>
  Effect.acquireUseRelease(
    Effect.sync(() => Path.join(git.home, `index-${randomUUID()}`)),
    (index) => change(index).pipe(Effect.zipRight(write(git, index))),
    (index) => Effect.sync(() => remove(index))
  )

/** Records files of a work tree in an index. */
export const add = (git: Git, paths: Iterable<string>, call: Call): Effect.Effect<unknown, VerifierError> =>
  git.run(["update-index", "--add", "--replace", "--remove", "-z", "--stdin"], { ...call, stdin: terminated(paths) })

const list = (git: Git, tree: string): Effect.Effect<ReadonlyMap<string, Blob>, VerifierError> =>
  Effect.map(git.run(["ls-tree", "-r", "-l", "-z", tree]), (output) => {
    const blobs = new Map<string, Blob>()
    for (const entry of fields(output)) {
      const tab = entry.indexOf("\t")
      const [mode = "", , id = "", size] = entry.slice(0, tab).split(/ +/)
      blobs.set(entry.slice(tab + 1), { mode, id, bytes: Number(size) })
    }
    return blobs
  })

export type Listing = ReadonlyMap<string, Blob>

/** The files of a tree. Given those of a like one, only the few that differ are asked for. */
export const listingOf = (
  git: Git,
  tree: string,
  like?: { readonly tree: string; readonly blobs: Listing }
): Effect.Effect<Listing, VerifierError> =>
  Effect.gen(function* () {
    if (like === undefined) return yield* list(git, tree)
    const changes = yield* differences(git, like.tree, tree)
    if (changes.length === 0) return like.blobs
    const contents = yield* read(
      git,
      changes.length > RECENT.count / 4 ? [] : changes.flatMap(({ after }) => after?.id ?? [])
    )
    const blobs = new Map(like.blobs)
    for (const { path, after } of changes) {
      const bytes = after && contents.get(after.id)?.length
      if (bytes === undefined) return yield* list(git, tree)
      if (after === null || bytes === null) blobs.delete(path)
      else blobs.set(path, { ...after, bytes })
    }
    return blobs
  })

/** Small blobs that have just been read, or that a copy is about to need. Starting git for them would cost as much as the rest of a reset. */
const recent = new WeakMap<Git, Map<string, Buffer>>()

const RECENT = { count: 256, bytesEach: 2 ** 17 }

export const remember = (git: Git, id: string, bytes: Uint8Array): void => {
  if (bytes.length > RECENT.bytesEach) return
  const blobs = recent.get(git) ?? new Map<string, Buffer>()
  if (blobs.size >= RECENT.count) blobs.clear()
  recent.set(git, blobs.set(id, Buffer.from(bytes)))
}

/** The bytes of blobs, by id. */
export const read = (git: Git, ids: ReadonlyArray<string>): Effect.Effect<ReadonlyMap<string, Buffer>, VerifierError> =>
  Effect.gen(function* () {
    const contents = new Map(recent.get(git))
    const unknown = ids.filter((id) => !contents.has(id))
    if (unknown.length === 0) return contents
    const output = yield* git.run(["cat-file", "--batch=%(objectsize)"], { stdin: `${unknown.join("\n")}\n` })
    let offset = 0
    for (const id of unknown) {
      const start = output.indexOf("\n", offset) + 1
      const end = start + Number(output.toString("latin1", offset, start))
      contents.set(id, output.subarray(start, end))
      if (unknown.length <= RECENT.count / 4) remember(git, id, output.subarray(start, end))
      offset = end + 1
    }
    return contents
  })

export interface Edit {
  readonly path: string
  readonly mode: string
  /** Null deletes the file. */
  readonly bytes: Uint8Array | null
}

type Entry = Pick<Blob, "mode" | "id">

/** What takes a path out of an index. Its id is as long as that of any tree. */
export const absent = (tree: string): Entry => ({ mode: "0", id: "0".repeat(tree.length) })

export const record = (path: string, { mode, id }: Entry): string => `${mode} ${id}\t${path}`

export const enter = (git: Git, index: string, records: ReadonlyArray<string>): Effect.Effect<unknown, VerifierError> =>
  git.run(["update-index", "-z", "--index-info"], { index, stdin: terminated(records) })

export const amend = (git: Git, tree: string, records: ReadonlyArray<string>): Effect.Effect<string, VerifierError> =>
  build(git, (index) => Effect.zipRight(git.run(["read-tree", tree], { index }), enter(git, index, records)))

export const edit = (git: Git, tree: string, edits: ReadonlyArray<Edit>): Effect.Effect<string, VerifierError> => {
  const store = ({ path, mode, bytes }: Edit) =>
    Effect.gen(function* () {
      if (bytes === null) return record(path, absent(tree))
      const blob = id(yield* git.run(["hash-object", "-w", "--no-filters", "--stdin"], { stdin: bytes }))
      remember(git, blob, bytes)
      return record(path, { mode, id: blob })
    })
  return Effect.flatMap(Effect.forEach(edits, store, { concurrency: 4 }), (records) => amend(git, tree, records))
}

/** Applies a diff whose paths start with `outerPrefix`. */
export const apply = (
  git: Git,
  tree: string,
  diff: string,
  outerPrefix: string
): Effect.Effect<string, VerifierError> =>
  build(git, (index) =>
    Effect.gen(function* () {
      const strip = outerPrefix === "" ? 1 : 1 + outerPrefix.split("/").length
      yield* git.run(["read-tree", tree], { index })
      yield* git.run(["apply", "--cached", "--whitespace=nowarn", `-p${strip}`], {
        index,
        stdin: diff,
        onFailure: (said) => conflict(`The patch does not apply: ${said}`)
      })
    })
  )
