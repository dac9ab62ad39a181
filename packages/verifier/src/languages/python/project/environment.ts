/** Puts a Python environment within reach of a copy, without letting its imports lead back to the original. */
import { child, entries, lstat, orUndefined, within } from "@coder/host/Disk"
import { isUtf8 } from "node:buffer"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { asset } from "../../../assets.js"
import { inPlace } from "../../../internal/workspace/dependencies.js"
import { folder, type Folder, mirror, type Node, place } from "../../../internal/workspace/layout.js"
import type { Arrangement, SharedDependency, Site } from "../../project.js"

export const redirection = asset("python/coder_redirect")

/** The installation that an environment's interpreter belongs to, such as one that uv or pyenv manages. */
export const baseInterpreter = (environment: string): Array<string> => {
  const real = orUndefined(() => Fs.realpathSync(Path.join(environment, "bin", "python")))
  const prefix = real === undefined ? undefined : Path.resolve(real, "..", "..")
  return prefix === undefined || within(prefix, Os.homedir()) || within(environment, prefix) ? [] : [prefix]
}

/** Loads the import redirection last of the `.pth` files, which are read in the order of their names. */
const REDIRECT_HOOK = "~coder.pth"

interface Lending {
  /** Where commands see the original environment. */
  readonly shownAt: string
  /** The value of `CODER_REDIRECT`, for commands that do not get that variable. */
  readonly redirect?: object | undefined
}

const hook = ({ redirect }: Lending): string => {
  const fallback =
    redirect && `import os; os.environ.setdefault("CODER_REDIRECT", ${JSON.stringify(JSON.stringify(redirect))})\n`
  return `${redirection}\n${fallback ?? ""}import coder_redirect\n`
}

/**
 * A virtual environment of links whose interpreter redirects imports to the copy by itself, even when a command
 * replaces `PYTHONPATH` or starts Python with `-I`.
 */
export const virtualEnvironment = (source: string, here: string, lending: Lending = { shownAt: source }): Folder => {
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
      if (/^(bin|Lib(\/site-packages)?|lib(64)?(\/[^/]+(\/site-packages)?)?)$/.test(inner) && entry.isDirectory()) {
        return [entry.name, farm(inner)]
      }
      if (entry.isSymbolicLink()) return [entry.name, { kind: "link", target: Fs.readlinkSync(path) }]
      if (inner === "pyvenv.cfg" || /^bin\/python[\d.]*$/.test(inner))
        return [entry.name, { kind: "copy", source: path }]
      const target = Path.join(lending.shownAt, inner)
      return [entry.name, (parent === "bin" ? script(path) : undefined) ?? { kind: "link", target }]
    })
    if (parent.endsWith("/site-packages")) {
      children.push([REDIRECT_HOOK, { kind: "text", text: hook(lending), mode: 0o644 }])
    }
    return folder(children, true)
  }
  return farm("")
}

/** Where, inside a copy's environment of links, the original is mounted. */
export const MOUNT_POINT = ".coder"

/** `own` are the folders of a copy of the project that is installed there. Its imports need leading even under a mount. */
export const arrange = (dependency: SharedDependency, site: Site, own: ReadonlyArray<string>): Arrangement => {
  const { source, path } = dependency
  const usual = inPlace(dependency, site)
  const readable = [...usual.readable, ...baseInterpreter(source)]
  const here = Path.join(site.seenAt, path)
  if (!Fs.existsSync(Path.join(source, "pyvenv.cfg")) || (site.mounted && own.length === 0))
    return { ...usual, readable }
  const node = virtualEnvironment(source, here, { shownAt: site.mounted ? Path.join(here, MOUNT_POINT) : source })
  // pip cannot install a package anew over a link.
  for (const each of own) place(node, Path.relative(source, each), mirror(each))
  if (!site.mounted) return { node, readable }
  node.children.set(MOUNT_POINT, folder())
  return { node, mountAt: child(path, MOUNT_POINT), readable }
}
