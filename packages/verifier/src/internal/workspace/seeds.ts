/** The build caches that each copy of one job starts with: those that are kept between jobs, or else those of its first run. */
import { attempt, lstat, parents } from "@coder/host/Disk"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Tools } from "../../languages/project.js"
import type { Seed, Slot } from "./checkOut.js"
import { folder, type Folder, mirror } from "./layout.js"
import type { Origin } from "./origin.js"
import * as Prebuilt from "./prebuilt.js"

type Commands = ReadonlyArray<ReadonlyArray<string>>
type Step<A = void> = Effect.Effect<A, VerifierError>

export interface Seeds {
  readonly current: () => Seed
  /** Finds the kept builds, and has `build` make those that are due. It runs commands in a copy, and then `after` on it. */
  readonly prepare: (checks: Commands, build: (commands: Commands, after: (slot: Slot) => Step) => Step) => Step
  /** Learns from a copy in which only the user's own code has run. */
  readonly afterFirstRun: (slot: Slot) => Step
  /** Saves the builds for the next job, given how many copies hold them too. */
  readonly leave: (copies: number) => void
}

/** Moves what a run built out of its copy, for this job alone. */
const takenFrom = ({ git, tools }: Origin, slot: Slot): Seed => {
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
  return { cache, buildFolders: new Map(built) }
}

const withBuild = (seed: Seed, { how, layout }: Prebuilt.Prebuilt): Seed => {
  if (layout === undefined) return seed
  return how.isInTree
    ? { ...seed, buildFolders: new Map([...seed.buildFolders, [how.path, layout]]) }
    : { ...seed, cache: folder([...seed.cache.children, [how.path, layout]]) }
}

export const make = (origin: Origin): Seeds => {
  const { tools } = origin
  let seed: Seed = { cache: folder(), buildFolders: new Map() }
  let prebuilts: ReadonlyArray<Prebuilt.Prebuilt> = []
  const isServed = ({ prebuild }: Tools): boolean =>
    prebuilts.some(({ how, built }) => how === prebuild && built && !built.isBehind)

  return {
    current: () => seed,
    prepare: (checks, build) =>
      Effect.gen(function* () {
        const caches = yield* Effect.all(tools.flatMap(({ cache }) => (cache === undefined ? [] : [cache])))
        prebuilts = yield* Prebuilt.find(origin, checks)
        seed = prebuilts.reduce(withBuild, { ...seed, cache: folder(caches.flatMap(({ children }) => [...children])) })
        for (const prebuilt of checks.length === 0 ? [] : prebuilts.filter(Prebuilt.isDue)) {
          if (prebuilt.built === undefined)
            yield* Effect.logInfo("Building the project's dependencies, which are then kept.")
          yield* build(prebuilt.commands, (slot) => Prebuilt.adopt(prebuilt, slot))
          seed = withBuild(seed, prebuilt)
        }
      }),
    afterFirstRun: (slot) =>
      attempt("keep the build caches", () => {
        for (const prebuilt of prebuilts) {
          const seeded = seed.cache.children.get(prebuilt.how.path)
          Prebuilt.review(prebuilt, slot, seeded?.kind === "folder" ? seeded : undefined)
        }
        if (!tools.filter(({ cache, buildFolder }) => cache ?? buildFolder).every(isServed))
          seed = takenFrom(origin, slot)
      }),
    leave: (copies) => {
      for (const prebuilt of prebuilts) Prebuilt.leave(origin, prebuilt, copies)
    }
  }
}
