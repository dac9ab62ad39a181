/** Puts the user's installed dependencies within reach of a copy, without letting them lead back to the original. */
import { isUtf8 } from "node:buffer"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../assets.js"
import { child, entries, lstat, orUndefined, within } from "../disk.js"
import { folder, type Folder, mirror, type Node } from "./layout.js"
import type { Loan } from "./survey.js"

/** How one loan appears in a copy. */
export interface Arrangement {
  /** What stands at the loan's path. */
  readonly node: Node
  /** Where in the copy the original is mounted, relative to the root. */
  readonly mountAt?: string | undefined
  readonly readable: ReadonlyArray<string>
}

export interface Site {
  /** The user's project. */
  readonly root: string
  /** Whether the copy is shown at `root`, which hides the original. */
  readonly mounted: boolean
  /** The top of the copy, as commands see it. */
  readonly seenAt: string
  /** Installed packages that must be copied, not linked, because they import the project. */
  readonly dependents: ReadonlyArray<string>
}

/** Tools create these inside `node_modules`; each copy starts without them. */
const nodeCaches = new Set([".cache", ".vite", ".vite-temp", ".vitest", ".tmp"])

/** Where, inside a copy's `node_modules`, the original is mounted. */
export const mountPoint = ".coder/node_modules"

/**
 * A real `node_modules` with a link for each package. So tools can put their caches in it, emptying it removes only
 * links, and a link to a workspace package leads to the copy's own.
 */
const nodeModules = ({ path, source }: Loan, { root, mounted, dependents }: Site): Arrangement => {
  const here = Path.join(root, path)
  const readable = mounted ? [] : [source]
  const linked = (inner: string): Node => {
    const target = Path.resolve(source, Path.dirname(inner), Fs.readlinkSync(Path.join(source, inner)))
    const local = within(source, target) ? Path.join(here, Path.relative(source, target)) : target
    if (within(root, local)) {
      return { kind: "link", target: Path.relative(Path.dirname(Path.join(here, inner)), local) || "." }
    }
    const real = orUndefined(() => Fs.realpathSync(target))
    if (real !== undefined) readable.push(real)
    return { kind: "link", target: real ?? target }
  }
  const farm = (parent: string): Folder =>
    folder(
      entries(Path.join(source, parent))
        .filter((entry) => !nodeCaches.has(entry.name))
        .map((entry): [string, Node] => {
          const inner = child(parent, entry.name)
          if (entry.isSymbolicLink()) return [entry.name, linked(inner)]
          if (parent === "" && entry.isDirectory() && /^(@|\.bin$)/.test(entry.name)) return [entry.name, farm(inner)]
          const installed = Path.join(source, inner)
          if (dependents.some((dependent) => within(installed, dependent))) {
            return [entry.name, inner === ".pnpm" ? farm(inner) : mirror(installed)]
          }
          const target = mounted ? Path.join(here, mountPoint, inner) : installed
          return [entry.name, { kind: "link", target }]
        }),
      true
    )
  const node = farm("")
  if (!mounted) return { node, readable }
  node.children.set(".coder", folder([["node_modules", folder()]]))
  return { node, mountAt: child(path, mountPoint), readable }
}

/** The installation that an environment's interpreter belongs to, such as one that uv or pyenv manages. */
const baseInterpreter = (environment: string): Array<string> => {
  const real = orUndefined(() => Fs.realpathSync(Path.join(environment, "bin", "python")))
  const prefix = real === undefined ? undefined : Path.resolve(real, "..", "..")
  return prefix === undefined || within(prefix, Os.homedir()) || within(environment, prefix) ? [] : [prefix]
}

/** Loads the import redirection last of the `.pth` files, which are read in the order of their names. */
const redirectHook = { name: "~coder.pth", text: `${asset("python/coder_redirect")}\nimport coder_redirect\n` }

/**
 * A virtual environment of links whose interpreter redirects imports to the copy by itself, even when a command
 * replaces `PYTHONPATH` or starts Python with `-I`.
 */
const virtualEnvironment = (source: string, here: string): Folder => {
  const script = (path: string): Node | undefined => {
    const info = lstat(path)
    if (!info?.isFile() || info.size > 2 ** 16) return undefined
    const bytes = Fs.readFileSync(path)
    if (!isUtf8(bytes) || !bytes.includes(source)) return undefined
    const text = bytes.toString().replaceAll(source, () => here)
    return { kind: "text", text, mode: info.mode }
  }
  const farm = (parent: string): Folder => {
    const children = entries(Path.join(source, parent)).map((entry): [string, Node] => {
      const inner = child(parent, entry.name)
      const path = Path.join(source, inner)
      if (/^(bin|lib(64)?(\/[^/]+(\/site-packages)?)?)$/.test(inner) && entry.isDirectory()) {
        return [entry.name, farm(inner)]
      }
      if (entry.isSymbolicLink()) return [entry.name, { kind: "link", target: Fs.readlinkSync(path) }]
      if (inner === "pyvenv.cfg" || /^bin\/python[\d.]*$/.test(inner))
        return [entry.name, { kind: "copy", source: path }]
      return [entry.name, (parent === "bin" ? script(path) : undefined) ?? { kind: "link", target: path }]
    })
    if (parent.endsWith("/site-packages")) {
      children.push([redirectHook.name, { kind: "text", text: redirectHook.text, mode: 0o644 }])
    }
    return folder(children, true)
  }
  return farm("")
}

export const arrange = (loan: Loan, site: Site): Arrangement => {
  if (loan.kind === "node") return nodeModules(loan, site)
  const readable = loan.kind === "python" ? baseInterpreter(loan.source) : []
  if (!site.mounted) {
    const node: Node = Fs.existsSync(Path.join(loan.source, "pyvenv.cfg"))
      ? virtualEnvironment(loan.source, Path.join(site.seenAt, loan.path))
      : { kind: "link", target: loan.source }
    return { node, readable: [loan.source, ...readable] }
  }
  const node: Node = lstat(loan.source)?.isFile() ? { kind: "text", text: "", mode: 0o644 } : folder([], true)
  // Scripts of an environment that is reached through a link name its real place.
  const elsewhere = within(site.root, loan.source) ? [] : [loan.source]
  return { node, mountAt: loan.path, readable: [...elsewhere, ...readable] }
}
