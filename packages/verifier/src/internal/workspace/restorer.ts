/** Makes a folder match its layout again after a command has had its way with it, touching only what differs. */
import { entries, lstat, remove } from "@coder/host/Disk"
import * as Fs from "node:fs"
import type { Folder, Node } from "./layout.js"

/** No command can set a change time. The inode tells apart files of one age whose folders were swapped. */
interface Stamp {
  readonly ctimeMs: number
  readonly ino: number
}

export class Restorer {
  /** What has been written since the last {@link seal}. */
  private readonly written = new Set<string>()

  /** Each file and folder as we left it. */
  readonly stamps = new Map<string, Stamp>()

  /** Removes what the layout does not name and rewrites what was touched. Returns the `content` left to write. */
  restore(directory: string, layout: Folder): Array<string> {
    const missing: Array<string> = []
    this.folder(directory, layout, missing)
    return missing
  }

  /** Says that a path departs from the layout on purpose, so that the next restoration undoes it. */
  forget(path: string): void {
    this.stamps.delete(path)
    this.written.delete(path)
  }

  /** Says that a path still matches the layout, though its change time has moved. */
  touched(path: string): void {
    if (this.stamps.has(path)) this.written.add(path)
  }

  /** Records what has been written. `clock` is a file to write, to learn the time as the file system counts it. */
  seal(clock: string): void {
    Fs.writeFileSync(clock, ".")
    const now = Fs.lstatSync(clock).ctimeMs
    for (const path of this.written) {
      const info = lstat(path)
      // Within one tick of that clock, a further change would not show.
      if (info !== undefined && info.ctimeMs < now) this.stamps.set(path, { ctimeMs: info.ctimeMs, ino: info.ino })
      else this.stamps.delete(path)
    }
    this.written.clear()
  }

  private isUntouched(path: string, now: Stamp | undefined): boolean {
    const stamp = this.stamps.get(path)
    return stamp !== undefined && stamp.ctimeMs === now?.ctimeMs && stamp.ino === now.ino
  }

  private folder(directory: string, layout: Folder, missing: Array<string>): void {
    const info = Fs.lstatSync(directory)
    // A folder's own time moves whenever a name in it is added, removed or replaced, and a link cannot be edited.
    const kept = this.isUntouched(directory, info) ? undefined : this.sweep(directory, info.mode, layout)
    for (const [name, node] of layout.children) {
      if (node.kind === "link" && kept === undefined) continue
      const path = `${directory}/${name}`
      if (kept?.has(name) === false) {
        this.write(path, node, missing)
      } else if (node.kind === "folder") {
        this.folder(path, node, missing)
      } else if (node.kind !== "link" && !this.isUntouched(path, lstat(path))) {
        remove(path)
        this.written.add(directory)
        this.write(path, node, missing)
      }
    }
  }

  /** Removes the entries that the layout does not name or that are of the wrong kind, and returns the others. */
  private sweep(directory: string, mode: number, layout: Folder): ReadonlySet<string> {
    if ((mode & 0o700) !== 0o700) Fs.chmodSync(directory, 0o755)
    this.written.add(directory)
    const kept = new Set<string>()
    for (const entry of entries(directory)) {
      if (entry.name.includes("\uFFFD") && !lstat(`${directory}/${entry.name}`)) {
        throw new Error(`${directory} holds a name that is not UTF-8`)
      }
      const path = `${directory}/${entry.name}`
      const node = layout.children.get(entry.name)
      const fits =
        node?.kind === "link"
          ? entry.isSymbolicLink() && Fs.readlinkSync(path) === node.target
          : node !== undefined && entry.isDirectory() === (node.kind === "folder")
      if (fits) kept.add(entry.name)
      else remove(path)
    }
    return kept
  }

  private write(path: string, node: Node, missing: Array<string>): void {
    if (node.kind === "link") return Fs.symlinkSync(node.target, path)
    this.written.add(path)
    if (node.kind === "content") {
      missing.push(path)
    } else if (node.kind === "folder") {
      Fs.mkdirSync(path)
      for (const [name, inner] of node.children) this.write(`${path}/${name}`, inner, missing)
    } else if (node.kind === "text") {
      Fs.writeFileSync(path, node.text, { mode: node.mode, flag: "wx" })
    } else {
      // The user's own tools may have removed a generated file since the snapshot.
      const source = lstat(node.source)
      if (!source?.isFile()) return
      Fs.copyFileSync(node.source, path, Fs.constants.COPYFILE_EXCL | Fs.constants.COPYFILE_FICLONE)
      if (!node.isNew) Fs.utimesSync(path, source.atimeMs / 1000, source.mtimeMs / 1000)
    }
  }
}
