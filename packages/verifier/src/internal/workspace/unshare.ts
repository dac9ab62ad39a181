/**
 * Lets commands write to installed packages, in their copy alone. A mount gets a layer that takes the writes. Where there
 * are only links, a refused write shows what to copy, and the command runs again.
 */
import { attempt, child, entries, entriesIfAny, lstat, orUndefined, remove, within } from "@coder/host/Disk"
import type * as Sandbox from "@coder/host/Sandbox"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { SharedDependency, Site } from "../../languages/project.js"
import { isCache } from "./kinds.js"
import { folder, type Folder, mirror, type Node } from "./layout.js"
import type { Origin } from "./origin.js"
import type { Restorer } from "./restorer.js"

interface Slot extends Site {
  readonly home: string
  readonly layout: Folder
  readonly restorer: Restorer
}

/** A part of a dependency, by its path there, that copies have for themselves. */
interface Part {
  readonly dependency: SharedDependency
  readonly path: string
  /** Whether all beneath it is copied, however large. */
  readonly isWhole: boolean
}

/** What commands have needed so far. Later copies start with it. */
const needed = new WeakMap<Origin, Map<string, Part>>()

const partsOf = (origin: Origin): Map<string, Part> => {
  const parts = needed.get(origin) ?? new Map<string, Part>()
  needed.set(origin, parts)
  return parts
}

/** A program stops at its first refused write, so a folder of up to this size is copied with all that it holds. */
const SMALL = { files: 5000, bytes: 128 * 2 ** 20 }

const fits = (path: string, room = { ...SMALL }): boolean => {
  const info = lstat(path)
  room.bytes -= info?.size ?? 0
  if (--room.files < 0 || room.bytes < 0) return false
  return !info?.isDirectory() || entries(path).every(({ name }) => fits(Path.join(path, name), room))
}

const linksInto = (directory: string): Folder =>
  folder(
    entries(directory).map((entry) => {
      const path = Path.join(directory, entry.name)
      return [entry.name, { kind: "link", target: entry.isSymbolicLink() ? Fs.readlinkSync(path) : path }]
    }),
    true
  )

/** Replaces the links that lead to a part, in the layout and on the disk. What commands have put there stays. */
const takeOver = (slot: Slot, { dependency, path: inner, isWhole }: Part): void => {
  const wanted = Path.join(dependency.source, inner)
  const visit = (parent: Folder, path: string, original: string): void => {
    const [name, here] = [Path.basename(path), Path.join(slot.top, path)]
    let node: Node | undefined = parent.children.get(name)
    if (node?.kind === "link" && node.target === original && lstat(here)?.isSymbolicLink() && lstat(original)) {
      const isCopied = isWhole ? within(wanted, original) : fits(original)
      Fs.unlinkSync(here)
      slot.restorer.forget(Path.dirname(here))
      if (lstat(original)?.isDirectory()) {
        node = isCopied ? { ...mirror(original), opaque: true } : linksInto(original)
        Fs.mkdirSync(here)
        slot.restorer.restore(here, node)
      } else {
        node = { kind: "copy", source: original }
        Fs.copyFileSync(original, here, Fs.constants.COPYFILE_EXCL | Fs.constants.COPYFILE_FICLONE)
      }
      parent.children.set(name, node)
    }
    if (node?.kind !== "folder" || !lstat(here)?.isDirectory()) return
    for (const each of node.children.keys()) {
      const next = Path.join(original, each)
      if (within(next, wanted) || (isWhole && within(wanted, next))) visit(node, child(path, each), next)
    }
  }
  let [parent, above] = [slot.layout, slot.top]
  for (const name of dependency.path.split("/").slice(0, -1)) {
    const node = parent.children.get(name)
    above = Path.join(above, name)
    // A command may have put a link on the way.
    if (node?.kind !== "folder" || !lstat(above)?.isDirectory()) return
    parent = node
  }
  visit(parent, dependency.path, dependency.source)
}

const applied = new WeakMap<Slot, number>()

/** Gives a copy the parts that it still lacks. False if there were none. */
const catchUp = (origin: Origin, slot: Slot): boolean => {
  const parts = [...partsOf(origin).values()]
  const fresh = slot.mounted ? [] : parts.slice(applied.get(slot) ?? 0)
  if (fresh.length === 0) return false
  for (const part of fresh) takeOver(slot, part)
  slot.restorer.seal(Path.join(slot.home, "clock"))
  applied.set(slot, parts.length)
  return true
}

/** The folder that takes a copy's writes to what is mounted in it. */
export const scratchOf = (slot: Pick<Slot, "home">): string => Path.join(slot.home, "scratch")

/** Drops what the last candidate wrote to mounts, and starts with what earlier copies needed. */
export const resetShared = (origin: Origin, slot: Slot): void => {
  remove(scratchOf(slot))
  catchUp(origin, slot)
}

const note = (origin: Origin, part: Part): void => {
  partsOf(origin).set(`${part.isWhole} ${part.dependency.path}/${part.path}`, part)
}

const noteWrite = (origin: Origin, written: string): void => {
  const dependency = origin.shared.find(({ source }) => within(source, written))
  if (dependency === undefined) return
  const path = Path.relative(dependency.source, written)
  if (path.endsWith(".pyc") || path.split("/").some(isCache)) return
  const tools = origin.tools.find(({ language }) => language === dependency.owner)
  const together = tools?.copiedTogether?.(dependency, path)
  for (const each of together ?? [path]) note(origin, { dependency, path: each, isWhole: together !== undefined })
}

/** Whether the disk can share a file's blocks with a copy of it, so that copying costs no space and little time. */
const canClone = (slot: Slot, directory: string): boolean => {
  const file = entriesIfAny(directory).find((entry) => entry.isFile())
  const probe = Path.join(slot.home, "clone")
  const clone = (name: string) =>
    Fs.copyFileSync(Path.join(directory, name), probe, Fs.constants.COPYFILE_FICLONE_FORCE)
  return file !== undefined && orUndefined(() => clone(file.name) === undefined) === true
}

/** For a level that refuses writes and cannot list them: the installed folders that a failed command complained of. */
const complainedOf = ({ shared }: Origin, { exitCode, output }: Sandbox.Outcome): ReadonlyArray<SharedDependency> => {
  const lines = exitCode === 0 ? [] : output.split("\n").filter((line) => /not permitted|read-only file/i.test(line))
  return shared.filter(({ owner, path }) => owner && lines.some((line) => line.includes(`${Path.basename(path)}/`)))
}

const MOST_RUNS = 6

/** Runs a command until no write to a dependency is refused. What a discarded run adds to `reports` is removed. */
export const withWritablePackages = <A extends Sandbox.Outcome>(
  origin: Origin,
  slot: Slot,
  sandbox: Sandbox.Service,
  reports: ReadonlyArray<string>,
  run: Effect.Effect<A, VerifierError>
): Effect.Effect<A, VerifierError> =>
  Effect.gen(function* () {
    if (slot.mounted || origin.shared.length === 0) return yield* run
    const copyParts = attempt("copy an installed package", () => catchUp(origin, slot))
    const level = yield* sandbox.isolation
    if (level === "process") {
      // Nothing refuses a write here.
      for (const dependency of origin.shared) {
        if (dependency.owner && canClone(slot, dependency.source)) note(origin, { dependency, path: "", isWhole: true })
      }
    }
    yield* copyParts
    const inReports = () => reports.flatMap((each) => entriesIfAny(each).map(({ name }) => Path.join(each, name)))
    const before = new Set(inReports())
    for (let runs = 1; ; runs++) {
      const outcome = yield* run
      const denied = outcome.deniedWrites ?? []
      const named = level === "seatbelt" ? complainedOf(origin, outcome) : []
      if (denied.length + named.length === 0) return outcome
      for (const dependency of named) note(origin, { dependency, path: "", isWhole: true })
      for (const path of denied) noteWrite(origin, path)
      if (!(yield* copyParts) || runs === MOST_RUNS) return outcome
      yield* attempt("run a command again", () => inReports().forEach((path) => before.has(path) || remove(path)))
    }
  })
