/** Puts a Python environment within reach of a copy, without letting its imports lead back to the original. */
import { fromJson } from "@coder/host/Decode"
import { child, entries, entriesIfAny, lstat, orUndefined, textIfAny, within } from "@coder/host/Disk"
import * as Schema from "effect/Schema"
import { isUtf8 } from "node:buffer"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { asset } from "../../../assets.js"
import { inPlace } from "../../../internal/workspace/dependencies.js"
import { folder, type Folder, type Node } from "../../../internal/workspace/layout.js"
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

export const arrange = (dependency: SharedDependency, site: Site): Arrangement => {
  const { source, path } = dependency
  const usual = inPlace(dependency, site)
  const isRebuilt = !site.mounted && Fs.existsSync(Path.join(source, "pyvenv.cfg"))
  const node = isRebuilt ? virtualEnvironment(source, Path.join(site.seenAt, path)) : usual.node
  return { ...usual, node, readable: [...usual.readable, ...baseInterpreter(source)] }
}

/** What pip records of a package that it installed from a folder or an archive. */
const decodeOrigin = fromJson(
  Schema.Struct({
    url: Schema.String,
    dir_info: Schema.optional(Schema.Struct({ editable: Schema.optional(Schema.Boolean) }))
  })
)

const inside = (folder: string): Array<string> => entriesIfAny(folder).map(({ name }) => Path.join(folder, name))

/** The `.dist-info` of each fixed copy of the project in an environment. Archives count if `mayBeOwn` says so. */
export const frozenPackages = (
  root: string,
  environment: string,
  mayBeOwn?: (archive: string) => boolean
): Array<string> =>
  inside(Path.join(environment, "lib"))
    .flatMap((python) => inside(Path.join(python, "site-packages")))
    .filter((folder) => {
      const record = folder.endsWith(".dist-info") ? decodeOrigin(textIfAny(folder, "direct_url.json")) : undefined
      if (record === undefined) return false
      const origin = orUndefined(() => fileURLToPath(record.url)) ?? ""
      return record.dir_info ? !record.dir_info.editable && within(root, origin) : mayBeOwn?.(origin) === true
    })

/** Such installations would hide a change from the tests. */
export const warnings = (root: string, environments: ReadonlyArray<string>): Array<string> =>
  [
    ...new Set(
      environments.flatMap((each) => frozenPackages(root, each)).map((folder) => Path.basename(folder, ".dist-info"))
    )
  ].map((name) => `${name} is installed as a fixed copy, so tests that import it see no change. Use: pip install -e .`)
