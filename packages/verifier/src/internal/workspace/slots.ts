/** The folders that hold copies. One that is given back is reset for the next candidate, which beats writing it anew. */
import { attempt, child, lstat, parents, remove } from "@coder/host/Disk"
import { once } from "@coder/host/Once"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Site } from "../../languages/project.js"
import type { VerifierError } from "../../Verifier.js"
import { relocated } from "../builds/relocated.js"
import { checkOut, type Seed, type Slot } from "./checkOut.js"
import { inPlace } from "./dependencies.js"
import { differences } from "./diff.js"
import * as DotGit from "./dotGit.js"
import { content, folder, type Folder, mirror, place } from "./layout.js"
import type { Origin } from "./origin.js"
import { repositories, type Repository } from "./repositories.js"
import { Restorer } from "./restorer.js"
import { scratchOf } from "./unshare.js"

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

const create = (origin: Origin, home: string, mounted: boolean, lent: ReadonlyArray<Repository>): Slot => {
  const { root } = origin.location
  // Tools take defaults, such as a package's name, from the name of the folder.
  const top = Path.join(home, "tree", Path.basename(root))
  const site: Site = { root, mounted, top, seenAt: mounted ? root : top, cache: Path.join(home, "cache") }
  const layout = folder()
  if (origin.location.prefix !== "") place(layout, origin.location.prefix, folder())
  for (const [path, node] of relocated(origin.generated, site))
    place(layout, path, node.kind === "folder" ? folder() : node)
  for (const path of origin.files) place(layout, path, content)
  const mounts: Array<Slot["mounts"][number]> = []
  const readable: Array<string> = []
  for (const dependency of origin.shared) {
    const arrange = origin.tools.find(({ language }) => language === dependency.owner)?.arrange ?? inPlace
    const arrangement = arrange(dependency, site)
    place(layout, dependency.path, arrangement.node)
    if (arrangement.mountAt !== undefined)
      mounts.push({ ...dependency, at: arrangement.mountAt, scratch: scratchOf({ home }) })
    readable.push(...arrangement.readable)
  }
  const extra = origin.tools.flatMap((tools) => tools.provided?.(site) ?? [])
  for (const [path, node] of extra) place(layout, path, node)
  const provided = [...origin.shared.map(({ path }) => path), ...extra.map(([path]) => path)]
  const dotGits = lent.map((each, index) => DotGit.plan(each, site, Path.join(home, `git-${index}`), provided))
  for (const dotGit of dotGits) {
    place(layout, child(dotGit.repository.path, ".git"), dotGit.node)
    mounts.push(...dotGit.mounts)
    readable.push(...dotGit.readable)
  }
  Fs.mkdirSync(top, { recursive: true })
  Fs.mkdirSync(site.cache)
  for (const tools of origin.tools) readable.push(...(tools.readable ?? []), ...(tools.surround?.(site) ?? []))
  return { ...site, home, index: Path.join(home, "index"), layout, mounts, readable, dotGits, restorer: new Restorer() }
}

export const make = (origin: Origin): Slots => {
  const { git, tools } = origin
  const idle: Array<Slot> = []
  let created = 0
  let leased = 0
  let seed: Seed = { cache: folder(), buildFolders: new Map() }

  const found = once(repositories(origin))

  const discard = (slot: Slot) => Effect.ignore(attempt("remove a copy", () => remove(slot.home)))

  const acquire = (tree: string, mounted: boolean, fresh: boolean) =>
    Effect.gen(function* () {
      const lent = DotGit.withholdsKeys(yield* differences(git, origin.base, tree)) ? [] : yield* found
      const fits = (slot: Slot) => slot.mounted === mounted && slot.dotGits.length === lent.length
      const position = fresh ? -1 : idle.findLastIndex(fits)
      const [recycled] = position === -1 ? [] : idle.splice(position, 1)
      if (recycled !== undefined) {
        if (yield* Effect.isSuccess(checkOut(origin, recycled, tree, seed))) return recycled
        yield* discard(recycled)
      }
      const home = Path.join(git.home, `copy-${++created}`)
      const slot = yield* attempt("prepare a copy", () => create(origin, home, mounted, lent))
      yield* checkOut(origin, slot, tree, seed)
      return slot
    })

  const keepCaches = (slot: Slot) =>
    attempt("keep the build caches", () => {
      const keep = (from: string, name: string): Folder => {
        const to = Path.join(git.home, name)
        Fs.renameSync(from, to)
        return mirror(to)
      }
      const isReal = (path: string) => lstat(Path.join(slot.top, path))?.isDirectory()
      const built = tools
        .flatMap(({ buildFolder }) => buildFolder?.path ?? [])
        .filter((path) => [...parents(path), path].every(isReal))
        .map((path, index) => [path, keep(Path.join(slot.top, path), `warm-build-${index}`)] as const)
      const cache = keep(slot.cache, "warm-cache")
      Fs.mkdirSync(slot.cache)
      seed = { cache, buildFolders: new Map(built) }
    })

  return {
    lease: (tree, { mounted, fresh }) =>
      Effect.gen(function* () {
        const isFirst = leased++ === 0
        if (isFirst) {
          const caches = yield* Effect.all(tools.flatMap(({ cache }) => (cache === undefined ? [] : [cache])))
          seed = { ...seed, cache: folder(caches.flatMap(({ children }) => [...children])) }
        }
        const pristine = isFirst && tree === origin.base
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
