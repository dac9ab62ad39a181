/** Finds the packages of the repository that were installed as copies: by `file:` with no link, or injected by pnpm. */
import { child, entriesIfAny, lstat, textIfAny } from "@coder/host/Disk"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Repository, Tools } from "../../project.js"
import { decodeManifest } from "./manifest.js"

export interface Copied {
  readonly name: string
  /** The installed folder, by its absolute path. */
  readonly installed: string
  /** Its source, relative to the root. */
  readonly source: string
  /** What only the installed folder has, such as a `dist` that was built on the way. */
  readonly extra: ReadonlyArray<string>
  /** The script that builds it. */
  readonly script: string | undefined
}

export const copiedPackages = ({ root, files }: Repository, installations: ReadonlyArray<string>): Array<Copied> => {
  const manifests = (installations.length === 0 ? [] : files)
    .filter((path) => /(^|\/)package\.json$/.test(path))
    .map((path) => ({ source: path.replace(/\/?[^/]+$/, ""), ...decodeManifest(textIfAny(root, path)) }))
  const byFile = new Set(
    manifests.flatMap(({ source, dependencies, devDependencies, optionalDependencies }) =>
      Object.values({ ...dependencies, ...devDependencies, ...optionalDependencies }).flatMap((range) =>
        typeof range === "string" && /^(file:|\.\.?\/)/.test(range)
          ? [Path.resolve(root, source, range.replace(/^file:/, ""))]
          : []
      )
    )
  )
  const injected = installations.flatMap((modules) =>
    entriesIfAny(Path.join(modules, ".pnpm"))
      .filter(({ name }) => /(^|@)file\+/.test(name) && !/\.t(ar\.)?gz/.test(name))
      .map(({ name }) => Path.join(modules, ".pnpm", name, "node_modules"))
  )
  return manifests.flatMap(({ source, name, scripts = {} }) => {
    if (typeof name !== "string") return []
    return [...(byFile.has(Path.join(root, source)) ? installations : []), ...injected]
      .map((modules) => Path.join(modules, name))
      .filter((installed) => lstat(installed)?.isDirectory())
      .map((installed) => {
        const script = ["prepare", "prepack", "build"].find((each) => each in scripts)
        // With nothing to build it, a file that the source lacks has been deleted.
        const extra = entriesIfAny(installed)
          .filter((entry) => entry.isDirectory() && (script !== undefined || entry.name === "node_modules"))
          .filter((entry) => !Fs.existsSync(Path.join(root, source, entry.name)))
          .map((entry) => entry.name)
        return { name, installed, source, extra, script }
      })
  })
}

export const installedCopy =
  ({ root, directory }: Repository, all: ReadonlyArray<Copied>): NonNullable<Tools["installedCopy"]> =>
  (path) => {
    for (const { installed, source, extra, script } of all) {
      const built = extra.find((name) => name !== "node_modules")
      if (built === undefined || !path.startsWith(child(source, ""))) continue
      const folder = Path.relative(directory, Path.join(root, source)) || "."
      return { path: Path.join(installed, built), setup: `npm --prefix ${JSON.stringify(folder)} run ${script}` }
    }
    return undefined
  }

/** Prisma's client is generated into `node_modules`, and holds a copy of the schema. */
export const generatedClient = (installations: ReadonlyArray<string>, source: string) => {
  const clients = installations.map((folder) => Path.join(folder, ".prisma", "client", "index.js"))
  const path = source.endsWith(".prisma") ? clients.find((client) => Fs.existsSync(client)) : undefined
  return path === undefined ? undefined : { path, setup: "npx prisma generate" }
}
