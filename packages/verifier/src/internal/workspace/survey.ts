/** Walks the user's folder once, to sort what is there into content, things to share with copies, and things to leave. */
import { child, entries, entriesIfAny, lstat, orUndefined, within } from "@coder/host/Disk"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Project, SharedDependency } from "../../languages/project.js"
import { installedFor, isBuilt, isCache, isSecret, isTagged, vendored } from "./kinds.js"
import { content, folder, type Folder, type Node, place } from "./layout.js"

export interface Survey {
  /** The listed files that exist. */
  readonly files: ReadonlyArray<string>
  /** Ignored files that each copy gets its own version of, since builds rewrite them, and empty folders. */
  readonly generated: ReadonlyArray<readonly [string, Node]>
  readonly shared: ReadonlyArray<SharedDependency & { readonly owner?: Project }>
  /** Ignored secrets and caches. A copy has one only if the user lends it. */
  readonly withheld: ReadonlyArray<string>
  /** Files and folders that the user would expect in a copy, each with the reason why it is not. */
  readonly leftOut: ReadonlyArray<readonly [path: string, reason: string]>
}

/** The most that one ignored file or folder may hold and still be copied: at first, and once `TOTAL_BYTES` are. */
const limits = { first: { files: 5000, bytes: 128 * 2 ** 20 }, later: { files: 500, bytes: 2 ** 20 } }

const TOTAL_BYTES = 256 * 2 ** 20

const isReadable = (path: string): boolean =>
  orUndefined(() => Fs.accessSync(path, Fs.constants.R_OK) === undefined) === true

/** A link that reaches the copy's own file where the original reached the project's. */
const relink = (root: string, path: string): Node => {
  const from = Path.dirname(Path.join(root, path))
  const target = Path.resolve(from, Fs.readlinkSync(Path.join(root, path)))
  return { kind: "link", target: within(root, target) ? Path.relative(from, target) || "." : target }
}

/** `own` is our working folder, which lies inside the project if the temporary folder does. */
export const survey = (root: string, listed: ReadonlyArray<string>, own: string): Survey => {
  const expected = folder()
  for (const path of listed) place(expected, path, content)
  const files: Array<string> = []
  const generated: Array<readonly [string, Node]> = []
  const shared: Array<Survey["shared"][number]> = []
  const leftOut: Array<Survey["leftOut"][number]> = []
  const withheld: Array<string> = []
  let copiedBytes = 0

  /** Returns false as soon as more has been found than `room` allows. */
  const gather = (path: string, entry: Fs.Dirent, room: { files: number; bytes: number }): boolean => {
    const source = Path.join(root, path)
    const isFolder = entry.isDirectory() || (entry.isSymbolicLink() && Fs.existsSync(`${source}/.`))
    if (entry.name === ".cache") withheld.push(path)
    if (entry.name === ".git" || isCache(entry.name) || source === own) return true
    const owner = isFolder || entry.isFile() ? installedFor(source, isFolder) : undefined
    if (owner !== undefined) {
      shared.push({ owner, path, source: Fs.realpathSync(source) })
      return true
    }
    if (isSecret(path)) withheld.push(path)
    if (isSecret(path) || isBuilt(source) || (isFolder && isTagged(source))) return true
    if (entry.isSymbolicLink()) {
      generated.push([path, relink(root, path)])
    } else if (entry.isDirectory()) {
      // Another checkout, such as a worktree kept inside the project.
      if (lstat(Path.join(source, ".git"))?.isFile()) return true
      generated.push([path, folder()])
      return entriesIfAny(source).every((inner) => gather(child(path, inner.name), inner, room))
    } else if (entry.isFile() && isReadable(source)) {
      generated.push([path, { kind: "copy", source }])
      room.bytes -= lstat(source)?.size ?? 0
    }
    return --room.files >= 0 && room.bytes >= 0
  }

  const ignored = (path: string, entry: Fs.Dirent): void => {
    const before = { generated: generated.length, shared: shared.length }
    const installed = entry.isDirectory() && vendored.has(entry.name)
    const limit = copiedBytes < TOTAL_BYTES ? limits.first : limits.later
    const room = { ...limit }
    if (!installed && gather(path, entry, room)) {
      copiedBytes += limit.bytes - room.bytes
      return
    }
    generated.length = before.generated
    shared.length = before.shared
    shared.push({ path, source: Path.join(root, path) })
  }

  const walk = (parent: string, known: Folder): void => {
    for (const entry of entries(Path.join(root, parent))) {
      const path = child(parent, entry.name)
      if (entry.isDirectory() && Path.join(root, path) === own) continue
      if (entry.name.includes("\uFFFD") && !lstat(Path.join(root, path))) {
        leftOut.push([path, "its name is not UTF-8"])
        continue
      }
      const node = known.children.get(entry.name) ?? known.children.get(entry.name.normalize())
      if (node !== undefined && !entry.isSymbolicLink() && !isReadable(Path.join(root, path))) {
        leftOut.push([path, "you have no permission to read it"])
      } else if (node?.kind === "folder" && entry.isDirectory()) walk(path, node)
      else if (node !== undefined && (entry.isFile() || entry.isSymbolicLink())) files.push(path)
      else ignored(path, entry)
    }
  }

  walk("", expected)
  return { files, generated, shared, withheld, leftOut }
}
