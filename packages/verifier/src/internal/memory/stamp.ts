/** A hash of how files stand, from their names and what the disk says of them. No program can set a change time. */
import { entriesIfAny, orUndefined } from "@coder/host/Disk"
import { createHash } from "node:crypto"
import * as Fs from "node:fs"
import { installedFor, isBuilt, isCache } from "../workspace/kinds.js"

/** A file or folder, and how many levels beneath it count. Null is all. */
export type Source = readonly [path: string, depth: number | null]

export interface Stamp {
  readonly hash: string
  /** The latest change time among its files. Infinite if there were too many to look at, or a socket, behind which anything may change. */
  readonly newest: number
}

/** The stamps that one job has taken. Installed packages belong to several sources, and are walked once. */
export type Stamps = Map<string, Stamp>

const MOST_ENTRIES = 600_000

/** What git writes as it is used, and what only grows. */
const IN_DOT_GIT = /\/\.git\/(.*\/)?(objects|logs|lfs|hooks|FETCH_HEAD|ORIG_HEAD|COMMIT_EDITMSG|[^/]+\.(lock|ipc))$/

/** What tools write as they run, which no copy holds unless git tracks it. */
export const isPassedOver = (folder: string, name: string): boolean =>
  folder.includes("/node_modules")
    ? isCache(name)
    : (isCache(name) && name !== ".cache") || isBuilt(`${folder}/${name}`)

const QUIETLY = { throwIfNoEntry: false } as const

const take = ([top, depth]: Source, stamps: Stamps): Stamp => {
  const hash = createHash("sha256")
  let [newest, count] = [0, 0]
  const describe = (info: Fs.Stats | undefined): string => {
    newest = info?.isSocket() ? Infinity : Math.max(newest, info?.ctimeMs ?? 0)
    return `${info?.ino} ${info?.size} ${info?.ctimeMs}`
  }
  const visit = (folder: string, levels: number): void => {
    let listing = `\0${folder}`
    // Its own time shows that a file was just removed. It is no part of the hash, since making a cache there moves it too.
    describe(orUndefined(() => Fs.statSync(folder, QUIETLY)))
    for (const entry of entriesIfAny(folder)) {
      const path = `${folder}/${entry.name}`
      if (++count > MOST_ENTRIES) return void (newest = Infinity)
      if (isPassedOver(folder, entry.name) || (folder.includes("/.git") && IN_DOT_GIT.test(path))) continue
      if (!entry.isDirectory() || levels === 1) {
        listing += `\0${entry.name}\0${describe(orUndefined(() => Fs.lstatSync(path, QUIETLY)))}`
      } else if (folder === top && depth === null && installedFor(path, true)) {
        const inner = stampOf([[path, null]], stamps)
        newest = Math.max(newest, inner.newest)
        listing += inner.hash
      } else {
        visit(path, levels - 1)
      }
    }
    hash.update(listing)
  }
  const info = orUndefined(() => Fs.statSync(top, QUIETLY))
  if (info?.isDirectory() && depth !== 0) visit(top, depth ?? Infinity)
  else hash.update(describe(info))
  return { hash: hash.digest("hex"), newest }
}

export const stampOf = (sources: ReadonlyArray<Source>, stamps: Stamps): Stamp => {
  const hash = createHash("sha256")
  let newest = 0
  for (const source of sources) {
    const stamp = stamps.get(source.join("\0")) ?? take(source, stamps)
    stamps.set(source.join("\0"), stamp)
    hash.update(stamp.hash)
    newest = Math.max(newest, stamp.newest)
  }
  return { hash: hash.digest("hex"), newest }
}
