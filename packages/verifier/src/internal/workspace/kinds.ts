/** Tells apart the things in a project that are not its source. */
import { holdsKeys } from "@coder/syntax/FileKinds"
import { ofPath } from "@coder/syntax/Languages"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Project } from "../../languages/project.js"
import { projects } from "../../Runners.js"

const named = (kind: "caches" | "installed" | "markers" | "vendored") => projects.flatMap((each) => each[kind] ?? [])

const caches = new Set([".DS_Store", ...named("caches")])

/** Names that are left out of a snapshot, unless git tracks them, whether or not the project ignores them. */
export const neverSource: ReadonlyArray<string> = [...caches, ...named("installed")]

export const isCache = (name: string): boolean => caches.has(name) || name === ".cache"

/** Secret only where they are ignored: a tracked `.yarnrc.yml` or `auth.json` is an ordinary file. */
const secrets = [
  /^\.dev\.vars|\.gpg$|^\.(yarnrc\.yml|azure|kube|docker|direnv)$/,
  /^\.tokens?$|^\.?(tokens?|auth)\.(json|txt|ya?ml|toml)$/
]

const secretWords = /(^|[.\-_])(secrets?|credentials?|service[-_]?account|api[-_]?keys?)($|[.\-_])/

const envTemplate = /^\.env[.\-_](.*(example|sample|template)|dist)$/

/** Such as `dist/credentials.js`, which is named after its source. */
const isCompiledCode = (path: string): boolean =>
  /(^|\/)(dist|build|out|lib|gen|generated)\//.test(path) &&
  (ofPath(path) !== undefined || /\/[^./]+$|\.(map|o|class)$/.test(path))

/** Whether an ignored file or folder looks as if it holds credentials. */
export const isSecret = (path: string): boolean => {
  const name = Path.basename(path).toLowerCase()
  if (envTemplate.test(name)) return false
  return (
    holdsKeys(name) ||
    secrets.some((pattern) => pattern.test(name)) ||
    (secretWords.test(name) && !isCompiledCode(path))
  )
}

/** The language whose installed packages a folder holds, or a file maps. */
export const installedFor = (path: string, isFolder: boolean): Project | undefined =>
  projects.find((each) => each.installed?.includes(Path.basename(path)) || (isFolder && each.isInstalled?.(path)))

export const isBuilt = (path: string): boolean => projects.some((each) => each.isBuilt?.(path))

/** Whether the folder is a cache by its own word. */
export const isTagged = (directory: string): boolean => Fs.existsSync(Path.join(directory, "CACHEDIR.TAG"))

/** Files whose presence marks their folder as an environment or a cache. */
export const markers: ReadonlySet<string> = new Set(["CACHEDIR.TAG", ...named("markers")])

export const vendored: ReadonlySet<string> = new Set(named("vendored"))
