/** The folders that hold copies. One that is given back is reset for the next candidate, which beats writing it anew. */
import { attempt, child, remove } from "@coder/host/Disk"
import { once } from "@coder/host/Once"
import { Sandbox } from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Site } from "../../languages/project.js"
import type { VerifierError } from "../../Verifier.js"
import { relocated } from "../builds/relocated.js"
import { checkOut, placeBuilds, type Slot } from "./checkOut.js"
import { inPlace } from "./dependencies.js"
import { differences } from "./diff.js"
import * as DotGit from "./dotGit.js"
import * as KeptCopies from "./keptCopies.js"
import { content, folder, place } from "./layout.js"
import type { Origin } from "./origin.js"
import { repositories, type Repository } from "./repositories.js"
import { Restorer } from "./restorer.js"
import { run } from "./run.js"
import * as Seeds from "./seeds.js"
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
    options: {
      readonly mounted: boolean
      readonly fresh: boolean
      readonly checks: ReadonlyArray<ReadonlyArray<string>>
    }
  ) => Effect.Effect<Lease, VerifierError, Scope.Scope>
}

/** Tools take defaults, such as a package's name, from the name of the folder. */
const topIn = ({ location }: Origin, home: string): string => Path.join(home, "tree", Path.basename(location.root))

const create = (origin: Origin, home: string, mounted: boolean, lent: ReadonlyArray<Repository>): Slot => {
  const { root } = origin.location
  const top = topIn(origin, home)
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
  Fs.mkdirSync(site.cache, { recursive: true })
  for (const tools of origin.tools) readable.push(...(tools.readable ?? []), ...(tools.surround?.(site) ?? []))
  return { ...site, home, index: Path.join(home, "index"), layout, mounts, readable, dotGits, restorer: new Restorer() }
}

/** How long dependencies may take to build. What is done by then is kept. */
const BUILD_TIMEOUT = "20 minutes"

/** As many as a home holds on to. */
const MOST_KEPT = 3

export const make = (origin: Origin): Effect.Effect<Slots, never, Scope.Scope> =>
  Effect.gen(function* () {
    const { git, home } = origin
    const idle: Array<Slot> = []
    /** The copies in which a command of this job has run, other than to build dependencies. */
    const used = new Set<Slot>()
    /** For each copy that is kept, what records it for the next job. */
    const leavers = new Map<Slot, () => void>()
    let [created, leased] = [0, 0]
    const seeds = Seeds.make(origin)

    const found = once(repositories(origin))

    const discard = (slot: Slot) =>
      Effect.ignore(attempt("remove a copy", () => (leavers.delete(slot), remove(slot.home))))

    const open = (mounted: boolean, lent: ReadonlyArray<Repository>) =>
      Effect.gen(function* () {
        const [path, isKept] = [Path.join(git.home, `copy-${++created}`), home.isKept && created <= MOST_KEPT]
        const left = yield* attempt("prepare a copy", () => KeptCopies.clear(path, topIn(origin, path)))
        const slot = yield* attempt("prepare a copy", () => create(origin, path, mounted, lent))
        if (!isKept) return slot
        const blobs = yield* origin.blobs
        const planOf = () =>
          KeptCopies.planOf(
            placeBuilds(origin, slot, seeds.current()),
            seeds.current().cache,
            blobs,
            Path.join(home.path, "built-")
          )
        const first = planOf()
        leavers.set(slot, () => KeptCopies.leave(origin, slot, first, planOf()))
        const indexed = left === undefined ? origin.base : KeptCopies.takeUp(origin, slot, left, first)
        if (indexed !== origin.base)
          yield* git.run(["read-tree", "--reset", origin.base], { workTree: slot.top, index: slot.index })
        return slot
      })

    const acquire = (tree: string, mounted: boolean, fresh: boolean) =>
      Effect.gen(function* () {
        const lent = DotGit.withholdsKeys(yield* differences(git, origin.base, tree)) ? [] : yield* found
        const fits = (slot: Slot) =>
          slot.mounted === mounted && slot.dotGits.length === lent.length && !(fresh && used.has(slot))
        const position = idle.findLastIndex(fits)
        const [recycled] = position === -1 ? [] : idle.splice(position, 1)
        const filled = (slot: Slot) =>
          Effect.as(
            Effect.onError(checkOut(origin, slot, tree, seeds.current()), () => discard(slot)),
            slot
          )
        const another = Effect.flatMap(open(mounted, lent), filled)
        // A copy that was used before may be past mending.
        return yield* Effect.orElse(recycled === undefined ? another : filled(recycled), () => another)
      })

    const prepare = (mounted: boolean, checks: ReadonlyArray<ReadonlyArray<string>>) =>
      seeds.prepare(checks, (commands, after) =>
        Effect.gen(function* () {
          const slot = yield* acquire(origin.base, mounted, false)
          for (const argv of commands) yield* run(origin, slot, yield* Sandbox, argv, { timeout: BUILD_TIMEOUT })
          yield* after(slot)
          idle.push(slot)
        })
      )
    let prepared: Effect.Effect<void, VerifierError> | undefined

    yield* Effect.addFinalizer(() =>
      Effect.ignore(
        attempt("keep the copies", () => {
          for (const leave of leavers.values()) leave()
          seeds.leave(leavers.size)
        })
      )
    )

    return {
      lease: (tree, { mounted, fresh, checks }) =>
        Effect.gen(function* () {
          const pristine = leased++ === 0 && tree === origin.base
          yield* (prepared ??= once(prepare(mounted, checks)))
          const lease: Lease = { slot: yield* acquire(tree, mounted, fresh), pristine, used: false }
          used.add(lease.slot)
          yield* Effect.addFinalizer(() =>
            Effect.gen(function* () {
              if (lease.pristine && lease.used) yield* Effect.ignore(seeds.afterFirstRun(lease.slot))
              idle.push(lease.slot)
            })
          )
          return lease
        })
    }
  })
