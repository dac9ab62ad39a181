/**
 * Finds the installed packages that import a package of the project, as a plugin imports its host. Where a copy is not
 * mounted over the original, Node would resolve such an import from the original `node_modules`, to the original code.
 */
import { entriesIfAny, orUndefined, textIfAny, within } from "@coder/host/Disk"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { decodeManifest } from "./manifest.js"

interface Installed {
  readonly name: string
  readonly path: string
  readonly isLink: boolean
}

const packagesIn = (modules: string, scope = ""): Array<Installed> =>
  entriesIfAny(Path.join(modules, scope)).flatMap((entry) => {
    const name = Path.posix.join(scope, entry.name)
    if (entry.name.startsWith(".")) return []
    if (entry.name.startsWith("@")) return packagesIn(modules, name)
    return [{ name, path: Path.join(modules, name), isLink: entry.isSymbolicLink() }]
  })

/** The names under which a `node_modules` links to the project's own code. */
export const linkedNames = (root: string, modules: string): Array<string> =>
  packagesIn(modules)
    .filter(({ path, isLink }) => {
      const real = isLink ? orUndefined(() => Fs.realpathSync(path)) : undefined
      return real !== undefined && within(root, real) && !Path.relative(root, real).includes("node_modules")
    })
    .map(({ name }) => name)

const withNested = (modules: string): Array<Installed> =>
  packagesIn(modules)
    .filter(({ isLink }) => !isLink)
    .flatMap((found) => [found, ...withNested(Path.join(found.path, "node_modules"))])

const needs = ({ path }: Installed): Array<string> => {
  const manifest = decodeManifest(textIfAny(path, "package.json"))
  return Object.keys({ ...manifest?.dependencies, ...manifest?.peerDependencies, ...manifest?.optionalDependencies })
}

/** The folders, by absolute path, of the packages that depend on any of `imported`, however indirectly. */
export const dependents = (
  imported: ReadonlyArray<string>,
  installations: ReadonlyArray<string>
): ReadonlyArray<string> => {
  const names = new Set(imported)
  if (names.size === 0) return []
  const pnpmStores = installations.flatMap((modules) =>
    entriesIfAny(Path.join(modules, ".pnpm")).map((entry) => Path.join(modules, ".pnpm", entry.name, "node_modules"))
  )
  const packages = [...installations, ...pnpmStores]
    .flatMap(withNested)
    .map((each) => ({ ...each, needs: needs(each) }))
  const found: Array<string> = []
  // The loop also visits the names that it adds.
  for (const name of names) {
    for (const each of packages.filter((candidate) => candidate.needs.includes(name))) {
      names.add(each.name)
      found.push(each.path)
    }
  }
  return found
}

/**
 * Node imports from where a package really is, so a private copy of one needs private copies of those that import it.
 * No manifest says who imports a generated folder such as `.prisma`, so for that everything is copied.
 */
export const withImporters = (modules: string, written: string): ReadonlyArray<string> => {
  const [, above = "", name] = /^(.*node_modules\/)?((?:@[^/]+\/)?[^./@][^/]*)\//.exec(written) ?? []
  if (name === undefined || name === "node_modules") return [""]
  const packages = [above + name, ...dependents([name], [modules]).map((path) => Path.relative(modules, path))]
  return packages.map((path) => /^\.pnpm\/[^/]+/.exec(path)?.[0] ?? path)
}
