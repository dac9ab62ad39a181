/**
 * Dependencies that stay built between jobs. Nothing that a candidate builds may reach another, so they are made by commands that
 * compile and run no test. Where a compiler runs code of the project, a build serves only trees that have that same code.
 */
import { attempt, entriesIfAny, lstat, remove } from "@coder/host/Disk"
import { digest } from "@coder/host/Text"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Prebuild } from "../../languages/project.js"
import type { Slot } from "./checkOut.js"
import * as Home from "./home.js"
import { type Folder, mirror } from "./layout.js"
import type { Origin } from "./origin.js"

type Argv = ReadonlyArray<string>

interface Built {
  /** A name that no other version has. */
  readonly folder: string
  /** The code of the project that ran while it was made. */
  readonly ran: string
  /** What it was made for. */
  readonly purpose: string
  readonly bytes: number
  /** How many files a run added when it was new, and whether one has since added many more. */
  usual?: number
  isBehind?: boolean
}

/** One language's build in one job. */
export interface Prebuilt {
  readonly how: Prebuild
  readonly file: string
  readonly ran: string
  readonly purpose: string
  /** What would make it, or bring it up to date. */
  readonly commands: ReadonlyArray<Argv>
  /** Whether the checks name the language's tool, and do not reach it through a script. */
  readonly isDirect: boolean
  built: Built | undefined
  layout: Folder | undefined
}

const layoutOf = ({ isInTree }: Prebuild, { folder }: Built): Folder => mirror(folder, !isInTree)

const measure = (folder: string, sizeOf: (file: string) => number): number =>
  entriesIfAny(folder).reduce((sum, entry) => {
    const path = `${folder}/${entry.name}`
    return sum + (entry.isDirectory() ? measure(path, sizeOf) : sizeOf(path))
  }, 0)

export const find = (
  origin: Origin,
  checks: ReadonlyArray<Argv>
): Effect.Effect<ReadonlyArray<Prebuilt>, VerifierError> =>
  Effect.gen(function* () {
    const all = origin.home.isKept ? origin.tools.flatMap(({ prebuild }) => prebuild ?? []) : []
    const blobs = all.length === 0 ? [] : [...(yield* origin.blobs)]
    return all.map((how): Prebuilt => {
      const direct = checks.flatMap((argv) => [how.compiling(argv)].filter((each) => each !== undefined))
      const commands = direct.length > 0 ? direct : [how.usual]
      const idOf = (wanted: (path: string) => boolean) => blobs.filter(([path]) => wanted(path))
      const ran = digest(JSON.stringify(idOf(how.isRun)), 20)
      const purpose = digest(JSON.stringify([commands, origin.location.prefix, idOf(how.isManifest)]), 20)
      const file = Path.join(origin.home.path, `built-${how.name}`)
      const known = Home.take<Built>(file)
      const built = known?.ran === ran && lstat(known.folder) ? known : undefined
      const layout = built && layoutOf(how, built)
      return { how, file, ran, purpose, commands, isDirect: direct.length > 0, built, layout }
    })
  })

/** A script may never start the tool, so there it is built only once a run has been seen to build much. */
export const isDue = ({ built, purpose, isDirect, file }: Prebuilt): boolean =>
  built === undefined
    ? isDirect || lstat(`${file}-wanted`) !== undefined
    : built.isBehind === true || (isDirect && built.purpose !== purpose)

const placeIn = ({ isInTree, path }: Prebuild, slot: Slot): string => Path.join(isInTree ? slot.top : slot.cache, path)

/** Takes what the commands left in a copy as the new build. */
export const adopt = (prebuilt: Prebuilt, slot: Slot): Effect.Effect<void, VerifierError> =>
  attempt("keep the built dependencies", () => {
    const { how, file, ran, purpose } = prebuilt
    const [from, folder] = [placeIn(how, slot), `${file}.${randomUUID().slice(0, 8)}`]
    if (!lstat(from)?.isDirectory() || Fs.realpathSync(from) !== from) return
    Fs.renameSync(from, folder)
    prebuilt.built = { folder, ran, purpose, bytes: measure(folder, (path) => lstat(path)?.size ?? 0) }
    prebuilt.layout = layoutOf(how, prebuilt.built)
  })

/** A package or two. More than that is a dependency that the build lacks. */
const FEW_FILES = 60

const count = ({ children }: Folder): number =>
  [...children.values()].reduce((sum, node) => sum + (node.kind === "folder" ? count(node) : 1), 0)

/** Learns from a copy in which the checks have run whether the build has fallen behind. */
export const review = ({ how, built, layout, file }: Prebuilt, slot: Slot, seeded: Folder | undefined): void => {
  const start = layout ?? seeded
  const added = measure(placeIn(how, slot), () => 1) - (start === undefined ? 0 : count(start))
  if (built === undefined) return added > FEW_FILES ? Fs.writeFileSync(`${file}-wanted`, "") : undefined
  built.usual ??= added
  built.isBehind = added > built.usual + FEW_FILES
}

/** Saves it, and removes its earlier versions. Each kept copy holds it too. */
export const leave = ({ home }: Origin, { built, file }: Prebuilt, copies: number): void => {
  for (const { name } of entriesIfAny(home.path)) {
    const path = Path.join(home.path, name)
    if (path.startsWith(`${file}.`) && path !== built?.folder) remove(path)
  }
  if (built === undefined) return
  Home.save(file, built)
  Home.weigh(home, built.bytes * (1 + copies))
}
