/** Puts installed packages within reach of a copy, without letting them lead back to the original. */
import { ancestors, child, entries, lstat, orUndefined, within } from "@coder/host/Disk"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { folder, type Folder, mirror, type Node, place } from "../../../internal/workspace/layout.js"
import type { Arrangement, SharedDependency, Site } from "../../project.js"
import type { Copied } from "./copied.js"
import { linkedNames } from "./dependents.js"

/** Tools create these inside `node_modules`; each copy starts without them. */
const nodeCaches = new Set([".cache", ".vite", ".vite-temp", ".vitest", ".tmp"])

/** Where, inside a copy's `node_modules`, the original is mounted. */
const mountPoint = ".coder/node_modules"

/**
 * A real `node_modules` with a link for each package. So tools can put their caches in it, emptying it removes only
 * links, and a link to a workspace package leads to the copy's own. `dependents` are copied, not linked, and
 * each `copied` package of the repository becomes a link to its source.
 */
export const arrange = (
  { path, source }: SharedDependency,
  { root, mounted }: Site,
  dependents: ReadonlyArray<string>,
  copied: ReadonlyArray<Copied>
): Arrangement => {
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
  for (const each of copied.filter(({ installed }) => within(source, installed))) {
    const inner = Path.relative(source, each.installed)
    place(node, inner, {
      kind: "link",
      target: Path.relative(Path.join(here, inner, ".."), Path.join(root, each.source))
    })
  }
  if (!mounted) return { node, readable }
  node.children.set(".coder", folder([["node_modules", folder()]]))
  return { node, mountAt: child(path, mountPoint), readable }
}

/** Where an entry of this name would be in each folder above, nearest first. */
const above = (folder: string, name: string): ReadonlyArray<string> =>
  ancestors(folder)
    .slice(1)
    .map((parent) => Path.join(parent, name))

/** Without a mount, a link from a `node_modules` above the project into the project would reach the original. */
const outerModules = ({ root, mounted, top }: Site): ReadonlyArray<string> => {
  const outer = above(root, "node_modules").find((path) => lstat(path)?.isDirectory())
  if (outer === undefined || (!mounted && linkedNames(root, outer).length > 0)) return []
  if (!mounted) Fs.symlinkSync(outer, Path.join(top, "..", "node_modules"))
  return [outer]
}

/** A `package.json` above the temporary folder is not the project's, and newer Nodes throw if they may not read it. */
const endOfPackageSearch = ({ mounted, top }: Site): ReadonlyArray<string> => {
  if (mounted || !above(top, "package.json").some(lstat)) return []
  const empty = Path.join(top, "..", "package.json")
  Fs.writeFileSync(empty, "{}")
  return [empty]
}

/** Node also looks above the project. */
export const surround = (site: Site): ReadonlyArray<string> => [...outerModules(site), ...endOfPackageSearch(site)]
