/** The folders that hold copies. One that is given back is reset for the next candidate, which beats writing it anew. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { VerifierError } from "../../Verifier.js"
import { checkOut, type Seed } from "./checkOut.js"
import { dependents, linkedNames } from "../../languages/javascript/project/dependents.js"
import { attempt, lstat, parents, remove } from "../disk.js"
import { content, folder, type Folder, mirror, place } from "./layout.js"
import { arrange, type Site } from "./loans.js"
import { Restorer } from "./restorer.js"
import type { Source } from "./source.js"

export interface Slot extends Site {
  readonly home: string
  /** The copy of the root. */
  readonly top: string
  /** Git's record of the first snapshot's files, as it wrote them here. */
  readonly index: string
  /** A writable folder outside the tree, for Go's build cache. */
  readonly cache: string
  readonly layout: Folder
  /** Originals to show inside the copy, at paths relative to its top. */
  readonly mounts: ReadonlyArray<{ readonly source: string; readonly at: string }>
  readonly readable: ReadonlyArray<string>
  readonly restorer: Restorer
}

export interface Lease {
  readonly slot: Slot
  /** Whether what is built here may warm later copies. Cleared as soon as anything but the user's own code runs. */
  pristine: boolean
  used: boolean
}

export interface Slots {
  readonly lease: (
    tree: string,
    options: { readonly mounted: boolean; readonly fresh: boolean }
  ) => Effect.Effect<Lease, VerifierError, Scope.Scope>
}

const outerModules = (folder: string): string | undefined => {
  const parent = Path.dirname(folder)
  if (parent === folder) return undefined
  const modules = Path.join(parent, "node_modules")
  return lstat(modules)?.isDirectory() ? modules : outerModules(parent)
}

const create = (source: Source, home: string, mounted: boolean, dependents: ReadonlyArray<string>): Slot => {
  const { root } = source.project
  // Tools take defaults, such as a package's name, from the name of the folder.
  const top = Path.join(home, "tree", Path.basename(root))
  const site = { root, mounted, seenAt: mounted ? root : top, dependents }
  const layout = folder()
  if (source.project.prefix !== "") place(layout, source.project.prefix, folder())
  for (const [path, node] of source.generated) place(layout, path, node.kind === "folder" ? folder() : node)
  for (const path of source.files) place(layout, path, content)
  const mounts: Array<Slot["mounts"][number]> = []
  const readable: Array<string> = []
  for (const loan of source.loans) {
    const arrangement = arrange(loan, site)
    place(layout, loan.path, arrangement.node)
    if (arrangement.mountAt !== undefined) mounts.push({ source: loan.source, at: arrangement.mountAt })
    readable.push(...arrangement.readable)
  }
  const cache = Path.join(home, "cache")
  Fs.mkdirSync(top, { recursive: true })
  Fs.mkdirSync(cache)
  // Node also looks above the project. Without a mount, a link from there into the project would reach the original.
  const outer = outerModules(root)
  if (outer !== undefined && (mounted || linkedNames(root, outer).length === 0)) {
    readable.push(outer)
    if (!mounted) Fs.symlinkSync(outer, Path.join(top, "..", "node_modules"))
  }
  return {
    ...site,
    home,
    top,
    cache,
    index: Path.join(home, "index"),
    layout,
    mounts,
    readable,
    restorer: new Restorer()
  }
}

export const make = (source: Source): Slots => {
  const { git, toolchains } = source
  const idle: Array<Slot> = []
  let created = 0
  let leased = 0
  let seed: Seed = { cache: folder(), cargoTarget: folder([], true) }

  let known: ReadonlyArray<string> | undefined
  const installations = source.loans.filter(({ kind }) => kind === "node").map((loan) => loan.source)
  const importers = () => (known ??= dependents(source.project.root, installations))

  const discard = (slot: Slot) => Effect.ignore(attempt("remove a copy", () => remove(slot.home)))

  const acquire = (tree: string, mounted: boolean, fresh: boolean) =>
    Effect.gen(function* () {
      const position = fresh ? -1 : idle.findLastIndex((slot) => slot.mounted === mounted)
      const [recycled] = position === -1 ? [] : idle.splice(position, 1)
      if (recycled !== undefined) {
        if (yield* Effect.isSuccess(checkOut(source, recycled, tree, seed))) return recycled
        yield* discard(recycled)
      }
      const home = Path.join(git.home, `copy-${++created}`)
      const slot = yield* attempt("prepare a copy", () => create(source, home, mounted, mounted ? [] : importers()))
      yield* checkOut(source, slot, tree, seed)
      return slot
    })

  const keepCaches = (slot: Slot) =>
    attempt("keep the build caches", () => {
      const keep = (from: string, name: string): Folder => {
        const to = Path.join(git.home, name)
        Fs.renameSync(from, to)
        return mirror(to)
      }
      const target = toolchains.cargoTarget
      const isReal = (path: string) => lstat(Path.join(slot.top, path))?.isDirectory()
      const built = target !== undefined && [...parents(target), target].every(isReal)
      const cache = keep(slot.cache, "warm-cache")
      Fs.mkdirSync(slot.cache)
      seed = { cache, cargoTarget: built ? keep(Path.join(slot.top, target), "warm-target") : seed.cargoTarget }
    })

  return {
    lease: (tree, { mounted, fresh }) =>
      Effect.gen(function* () {
        const isFirst = leased++ === 0
        const standard = isFirst ? yield* toolchains.goCache : undefined
        if (standard !== undefined) {
          seed = { ...seed, cache: folder([["go-build", yield* attempt("read Go's cache", () => mirror(standard))]]) }
        }
        const pristine = isFirst && tree === source.base
        const lease: Lease = { slot: yield* acquire(tree, mounted, fresh), pristine, used: false }
        yield* Effect.addFinalizer(() =>
          Effect.gen(function* () {
            if (lease.pristine && lease.used) yield* Effect.ignore(keepCaches(lease.slot))
            idle.push(lease.slot)
          })
        )
        return lease
      })
  }
}
