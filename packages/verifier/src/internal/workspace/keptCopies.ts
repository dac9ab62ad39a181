/** Lets a later job take up a copy where this one left it. A file is trusted if it is untouched, and should still hold the same. */
import { entriesIfAny, lstat, remove } from "@coder/host/Disk"
import { digest } from "@coder/host/Text"
import * as Path from "node:path"
import { outputsOf } from "../builds/outputs.js"
import type { Slot } from "./checkOut.js"
import * as Home from "./home.js"
import type { Folder, Node } from "./layout.js"
import type { Origin } from "./origin.js"
import type { Blob } from "./trees.js"

/** What each path should hold, in a form that can be compared across jobs. */
export type Plan = ReadonlyMap<string, string>

interface Left {
  /** Nothing is trusted if this has changed. */
  readonly whole: string
  /** The tree that its index holds. */
  readonly base: string
  readonly paths: ReadonlyArray<string>
  /** For each path: its inode, its change time and its plan. */
  readonly stamps: ReadonlyArray<string>
}

const ofSource = (source: string): string => {
  const info = lstat(source)
  return `${source} ${info?.ino} ${info?.ctimeMs}`
}

/** `built` is where dependencies are kept. Only we write there, and name each version, so its files need no look. */
export const planOf = (slot: Slot, cache: Folder, blobs: ReadonlyMap<string, Blob>, built: string): Plan => {
  const plan = new Map<string, string>()
  const visit = (path: string, node: Node): void => {
    if (node.kind === "content") {
      const blob = blobs.get(path.slice(slot.top.length + 1))
      plan.set(path, `${blob?.mode}${blob?.id}`)
    } else if (node.kind === "copy") plan.set(path, node.source.startsWith(built) ? node.source : ofSource(node.source))
    else if (node.kind === "text") plan.set(path, digest(`${node.mode} ${node.text}`, 20))
    else if (node.kind === "folder") {
      let listing = ""
      for (const [name, inner] of node.children) {
        listing += `${name}\0${inner.kind === "link" ? `>${inner.target}` : inner.kind}\0`
        visit(`${path}/${name}`, inner)
      }
      plan.set(path, digest(listing, 20))
    }
  }
  visit(slot.top, slot.layout)
  visit(slot.cache, cache)
  return plan
}

/** A build tool trusts an output that is newer than its source, so the source is written anew whenever the user has built. */
const wholeOf = (origin: Origin, slot: Slot): string =>
  digest([slot.mounted, ...outputsOf(origin).map(({ path }) => ofSource(Path.join(slot.root, path)))].join("\0"), 20)

const LEFT = "left"

/** Clears a copy's folder of all that was one job's own. It gives what that job left, if it ended in order. */
export const clear = (home: string, top: string): Left | undefined => {
  const left = Home.take<Left>(Path.join(home, LEFT))
  const lasting = (path: string) =>
    left !== undefined && (path === top || /\/(tree|cache|index|refreshed-\w+)$/.test(path))
  for (const folder of [home, Path.dirname(top)]) {
    for (const { name } of entriesIfAny(folder)) {
      const path = Path.join(folder, name)
      if (folder === home ? !lasting(path) : path !== top) remove(path)
    }
  }
  return left
}

/** Tells the copy's restorer which files it may trust. It gives the tree that the copy's index holds. */
export const takeUp = (origin: Origin, slot: Slot, left: Left, plan: Plan): string => {
  if (left.whole !== wholeOf(origin, slot)) return left.base
  for (const [index, path] of left.paths.entries()) {
    const [ino = "", ctimeMs = "", was] = left.stamps[index]?.split("\0") ?? []
    if (plan.get(path) === was) slot.restorer.stamps.set(path, { ino: Number(ino), ctimeMs: Number(ctimeMs) })
  }
  return left.base
}

/** `first` and `last` are its plans at the job's start and end. What differs between them may hold either. */
export const leave = (origin: Origin, slot: Slot, first: Plan, last: Plan): void => {
  const known = [...slot.restorer.stamps].filter(([path]) => first.has(path) && first.get(path) === last.get(path))
  const stamps = known.map(([path, { ino, ctimeMs }]) => `${ino}\0${ctimeMs}\0${first.get(path)}`)
  Home.save(Path.join(slot.home, LEFT), {
    whole: wholeOf(origin, slot),
    base: origin.base,
    paths: known.map(([path]) => path),
    stamps
  } satisfies Left)
}
