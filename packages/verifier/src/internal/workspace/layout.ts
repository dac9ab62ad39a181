/** What a folder should hold. */
import { entries } from "@coder/host/Disk"
import * as Fs from "node:fs"

export interface Folder {
  readonly kind: "folder"
  readonly children: Map<string, Node>
  /** Nothing beneath it is content of the project. */
  readonly opaque?: boolean
}

export type Node =
  | Folder
  /** A file of the first snapshot. */
  | { readonly kind: "content" }
  | { readonly kind: "link"; readonly target: string }
  /** A private copy of a file, with its modification time, so that build tools judge its age rightly, unless it `isNew`. */
  | { readonly kind: "copy"; readonly source: string; readonly isNew?: boolean }
  | { readonly kind: "text"; readonly text: string; readonly mode: number }

export const folder = (children: Iterable<readonly [string, Node]> = [], opaque = false): Folder => ({
  kind: "folder",
  children: new Map(children),
  opaque
})

export const content: Node = { kind: "content" }

/** Puts a node at a relative path, making the folders above it. */
export const place = (top: Folder, path: string, node: Node): void => {
  const names = path.split("/")
  const last = names.pop() ?? path
  let current = top
  for (const name of names) {
    const existing = current.children.get(name)
    const next = existing?.kind === "folder" ? existing : folder()
    current.children.set(name, next)
    current = next
  }
  current.children.set(last, node)
}

/** A layout that reproduces an existing folder. */
export const mirror = (directory: string, isNew = false): Folder =>
  folder(
    entries(directory).flatMap((entry): Array<[string, Node]> => {
      const source = `${directory}/${entry.name}`
      if (entry.isDirectory()) return [[entry.name, mirror(source, isNew)]]
      if (entry.isSymbolicLink()) return [[entry.name, { kind: "link", target: Fs.readlinkSync(source) }]]
      return entry.isFile() ? [[entry.name, { kind: "copy", source, isNew }]] : []
    }),
    true
  )
