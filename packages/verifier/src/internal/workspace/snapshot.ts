/** Snapshots and copies, as callers see them. */
import { parents } from "@coder/host/Disk"
import { once } from "@coder/host/Once"
import * as Sandbox from "@coder/host/Sandbox"
import { conflict, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import * as Diff from "./diff.js"
import type { Copy, Snapshot } from "./handles.js"
import { observe } from "./observe.js"
import type { Origin } from "./origin.js"
import { type Options as RunOptions, run, serve } from "./run.js"
import type { Slots } from "./slots.js"
import * as Trees from "./trees.js"
import { writeBack } from "./writeBack.js"

/** Why a path of the root cannot be written in any tree. */
const refusal = (origin: Origin, path: string): string | undefined => {
  if (path === "." || path.endsWith("/") || path.includes("\0")) return "it does not name a file"
  if (path === ".." || path.startsWith("../")) return "it lies outside the project"
  if (path.toLowerCase().split("/").includes(".git")) return "it belongs to git"
  const steps = [...parents(path), path]
  if (origin.sparse.folders.has(path) || steps.some((step) => origin.sparse.files.has(step))) {
    return "git tracks something there that this sparse checkout leaves out"
  }
  const taken = [...origin.shared, ...origin.tools.map(({ buildFolder }) => buildFolder)].map((each) => each?.path)
  const owner = steps.find((step) => taken.includes(step))
  return owner === undefined ? undefined : `${owner} is installed or built, not part of the project`
}

/** What lies behind a snapshot, for the operations that its public interface lacks. */
export interface Backing {
  readonly origin: Origin
  readonly blobs: Effect.Effect<ReadonlyMap<string, Trees.Blob>, VerifierError>
  readonly derive: (tree: string) => Snapshot
}

const backings = new WeakMap<Snapshot, Backing>()

export const backingOf = (snapshot: Snapshot): Effect.Effect<Backing> =>
  Effect.orDie(Effect.fromNullable(backings.get(snapshot)))

export const make = (origin: Origin, slots: Slots, tree: string): Snapshot => {
  const { git, location } = origin
  const fromRoot = (path: string) => Path.posix.join(location.prefix, path)
  const derive = (other: string) => (other === tree ? self : make(origin, slots, other))

  const blobs =
    tree === origin.base
      ? origin.blobs
      : once(Effect.flatMap(origin.blobs, (known) => Trees.listingOf(git, tree, { tree: origin.base, blobs: known })))

  const edited: Snapshot["edited"] = (files) =>
    Effect.gen(function* () {
      const known = yield* blobs
      const changes = new Map([...files].map(([path, bytes]) => [fromRoot(path), bytes]))
      const remains = (path: string) => (changes.has(path) ? changes.get(path) !== null : known.has(path))
      const edits: Array<Trees.Edit> = []
      for (const [given, bytes] of files) {
        const path = fromRoot(given)
        const mode = known.get(path)?.mode
        const obstacle = (): string | undefined => {
          if (mode === Trees.linkMode) return "it is a link; edit the file that it points to"
          if (mode !== undefined) return undefined
          const above = parents(path).find(remains)
          if (above !== undefined) return `${above} is not a folder`
          const isFolder = [...known.keys()].some((other) => other.startsWith(`${path}/`) && remains(other))
          return isFolder ? "it is a folder" : undefined
        }
        const why = Path.isAbsolute(given)
          ? "paths must be relative"
          : (refusal(origin, path) ?? (bytes === null ? undefined : obstacle()))
        if (why !== undefined) return yield* conflict(`Cannot write ${given}: ${why}.`)
        edits.push({ path, mode: mode ?? "100644", bytes })
      }
      return derive(yield* Trees.edit(git, tree, edits))
    })

  const applied = (diff: string) =>
    Effect.gen(function* () {
      if (diff.trim() === "") return { result: tree, changes: [] }
      const result = yield* Trees.apply(git, tree, diff, location.outerPrefix)
      const changes = yield* Diff.differences(git, tree, result)
      for (const { path } of changes) {
        const why = refusal(origin, path)
        if (why !== undefined) return yield* conflict(`Cannot write ${path}: ${why}.`)
      }
      return { result, changes }
    })

  const copy: Snapshot["copy"] = (options) =>
    Effect.gen(function* () {
      const sandbox = yield* Sandbox.Sandbox
      const mounted = (yield* sandbox.isolation) === "namespaces"
      const lease = yield* slots.lease(tree, { mounted, fresh: options?.fresh ?? false, checks: options?.checks ?? [] })
      const { slot } = lease
      const current = Effect.flatMap(blobs, (known) =>
        observe(git, { ...slot, known, indexed: origin.files, ignores: origin.ignores })
      )
      const builds = origin.tools.some(({ cache, buildFolder }) => cache ?? buildFolder)
      return {
        directory: Path.join(slot.top, location.prefix),
        origin: self,
        snapshot: Effect.map(current, derive),
        run: (argv, runOptions: RunOptions) =>
          Effect.gen(function* () {
            if (lease.pristine) {
              // New files, such as a lock file, may come from an earlier check; before the first, from nobody.
              const changes = builds && runOptions.isCheck ? yield* Diff.differences(git, tree, yield* current) : null
              lease.pristine = changes?.every(({ before }) => lease.used && before === null) ?? false
            }
            lease.used = true
            return yield* run(origin, slot, sandbox, argv, runOptions)
          }),
        serve: (argv, port, runOptions) => serve(origin, slot, sandbox, argv, { ...runOptions, port })
      } satisfies Copy
    })

  const self: Snapshot = {
    directory: location.directory,
    tree,
    files: once(
      Effect.map(blobs, (known) => {
        const start = location.prefix === "" ? "" : `${location.prefix}/`
        return [...known]
          .filter(([path]) => path.startsWith(start))
          .map(([path, { bytes, mode }]) => ({ path: path.slice(start.length), bytes, mode }))
          .sort((a, b) => (a.path < b.path ? -1 : 1))
      })
    ),
    read: (paths) =>
      Effect.gen(function* () {
        const known = yield* blobs
        const wanted = paths.flatMap((path) => {
          const blob = Path.isAbsolute(path) ? undefined : known.get(fromRoot(path))
          return blob === undefined || blob.mode === Trees.linkMode ? [] : [{ path, id: blob.id }]
        })
        const contents = yield* Trees.read(
          git,
          wanted.map(({ id }) => id)
        )
        return new Map(wanted.map(({ path, id }) => [path, new Uint8Array(contents.get(id) ?? [])]))
      }),
    patched: (diff) => Effect.map(applied(diff), ({ result }) => derive(result)),
    edited,
    diff: (to) => Diff.patch(git, location, tree, to.tree),
    copy,
    writeBack: (patch) => Effect.flatMap(applied(patch.diff), ({ changes }) => writeBack(git, location, changes))
  }
  backings.set(self, { origin, blobs, derive })
  return self
}
