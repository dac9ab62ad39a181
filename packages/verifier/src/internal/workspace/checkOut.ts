/** Brings a copy's folder to a tree: back to the first snapshot, and then on by the few files that differ from it. */
import { attempt, ensureDirectory, parents, remove } from "@coder/host/Disk"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { SharedDependency, Site } from "../../languages/project.js"
import type { VerifierError } from "../../Verifier.js"
import { type Difference, differences, type Side } from "./diff.js"
import { type DotGit, learnFiles, writeIndexes } from "./dotGit.js"
import { folder, type Folder, place } from "./layout.js"
import type { Origin } from "./origin.js"
import { Restorer } from "./restorer.js"
import * as Trees from "./trees.js"
import { resetShared } from "./unshare.js"

/** Build caches that the unchanged project left behind. Each copy gets its own duplicate, so none can poison another. */
export interface Seed {
  readonly cache: Folder
  /** By their paths in the tree. */
  readonly buildFolders: ReadonlyMap<string, Folder>
}

/** Beyond this, git writes the files, which it can do without holding them in memory. */
const MOST_REWRITTEN = 200

const writeBlob = (path: string, { mode, id }: Side, blobs: ReadonlyMap<string, Buffer>): void => {
  const bytes = blobs.get(id) ?? Buffer.alloc(0)
  if (mode === Trees.linkMode) Fs.symlinkSync(bytes, path)
  else Fs.writeFileSync(path, bytes, { mode: mode === "100755" ? 0o777 : 0o666, flag: "wx" })
}

const overlay = (
  slot: Slot,
  prefix: string,
  changes: ReadonlyArray<Difference>,
  blobs: ReadonlyMap<string, Buffer>
) => {
  for (const { path, before, after } of changes) {
    for (const each of ["", ...parents(path), path]) slot.restorer.forget(Path.join(slot.top, each))
    if (before === null) continue
    remove(Path.join(slot.top, path))
    for (const parent of after === null ? parents(path).reverse() : []) {
      if (parent === prefix || Fs.readdirSync(Path.join(slot.top, parent)).length > 0) break
      Fs.rmdirSync(Path.join(slot.top, parent))
    }
  }
  for (const { path, after } of changes) {
    if (after === null) continue
    if (path.includes("/")) ensureDirectory(slot.top, Path.dirname(path))
    remove(Path.join(slot.top, path))
    writeBlob(Path.join(slot.top, path), after, blobs)
  }
}

/** Build tools trust a build that is newer than its sources, and the seed was made from other sources, elsewhere. */
const renewInputs = (
  origin: Origin,
  slot: Slot,
  changes: ReadonlyArray<Difference>,
  isInput: (file: string) => boolean
): void => {
  const changed = new Set(changes.map(({ path }) => path))
  const now = new Date()
  for (const path of origin.files) {
    if (!isInput(path) || changed.has(path)) continue
    Fs.lutimesSync(Path.join(slot.top, path), now, now)
    slot.restorer.touched(Path.join(slot.top, path))
  }
}

export const placeBuilds = ({ tools }: Origin, slot: Slot, seed: Seed): Slot => {
  for (const { path } of tools.flatMap(({ buildFolder }) => buildFolder ?? []))
    place(slot.layout, path, seed.buildFolders.get(path) ?? folder([], true))
  return slot
}

export const checkOut = (origin: Origin, slot: Slot, tree: string, seed: Seed): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    const { git, tools } = origin
    const builds = tools.flatMap(({ buildFolder }) => buildFolder ?? [])
    const { restorer, top } = slot
    const changes = yield* differences(git, origin.base, tree)
    const missing = yield* attempt("prepare a copy", () => {
      placeBuilds(origin, slot, seed)
      restorer.restore(slot.cache, seed.cache)
      return restorer.restore(top, slot.layout).map((path) => path.slice(top.length + 1))
    })

    const isNew = !Fs.existsSync(slot.index)
    const byGit = missing.length > MOST_REWRITTEN || isNew
    const isUnlearnt = slot.dotGits.some(({ unstaged }) => unstaged === undefined)
    if (byGit) yield* git.run(["read-tree", "--reset", "-u", origin.base], { workTree: top, index: slot.index })
    const base = yield* origin.blobs
    const rewritten = (byGit ? [] : missing).flatMap((path) => {
      const blob = base.get(path)
      return blob === undefined ? [] : [{ path, blob }]
    })
    const wanted = [...rewritten.map(({ blob }) => blob.id), ...changes.flatMap(({ after }) => after?.id ?? [])]
    const blobs = yield* Trees.read(git, wanted)

    yield* attempt("prepare a copy", () => {
      for (const { path, blob } of rewritten) writeBlob(Path.join(top, path), blob, blobs)
    })
    for (const dotGit of slot.dotGits) yield* learnFiles(origin, dotGit)

    yield* attempt("prepare a copy", () => {
      for (const { path, before } of changes) {
        if (before === null || before.mode === Trees.linkMode || (base.get(path)?.bytes ?? 0) > 2 ** 20) continue
        // The next reset will put it back.
        Trees.remember(git, before.id, Fs.readFileSync(Path.join(top, path)))
      }
      overlay(slot, origin.location.prefix, changes, blobs)
      for (const { path, isInput } of builds) {
        if (seed.buildFolders.get(path)?.children.size) renewInputs(origin, slot, changes, isInput)
      }
      resetShared(origin, slot)
      restorer.seal(Path.join(slot.home, "clock"))
    })
    yield* writeIndexes(origin, slot.dotGits, changes, isUnlearnt)
  })

export interface Slot extends Site {
  readonly home: string
  /** Git's record of the first snapshot's files, as it wrote them here. */
  readonly index: string
  readonly layout: Folder
  /** Originals to show inside the copy, at paths relative to its top. */
  readonly mounts: ReadonlyArray<SharedDependency & { readonly at: string; readonly scratch?: string }>
  readonly readable: ReadonlyArray<string>
  readonly restorer: Restorer
  readonly dotGits: ReadonlyArray<DotGit>
}
