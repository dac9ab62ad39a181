/** Yarn's Plug'n'Play: a map names each package by a relative path, most often into a cache under the home folder. */
import { within } from "@coder/host/Disk"
import { setting } from "@coder/host/Setting"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Arrangement, SharedDependency, Site } from "../../project.js"

export const MAPS: ReadonlyArray<string> = [".pnp.cjs", ".pnp.data.json"]

export const globalFolder: Effect.Effect<string> = Effect.gen(function* () {
  const data = yield* setting("XDG_DATA_HOME")
  const usual = data ? Path.join(data, "yarn", "berry") : Path.join(Os.homedir(), ".yarn", "berry")
  return (yield* setting("YARN_GLOBAL_FOLDER")) || usual
})

const LOCATION = /(?<="packageLocation": ")[^"]+/g

/** A package with peers is at `.yarn/__virtual__/name/2/rest`, which stands for `.yarn/../../rest`. */
const VIRTUAL = /^(.*?)\/__virtual__\/([^/]+)\/(\d+)\/(.*)$/

/** The map as it must read in a copy: workspaces are the copy's, and what is used in place stays where it is. */
export const arrange = (
  { path, source }: SharedDependency,
  { root, seenAt }: Site,
  shared: ReadonlyArray<SharedDependency>
): Arrangement => {
  const [from, to] = [Path.join(root, path, ".."), Path.join(seenAt, path, "..")]
  const caches = new Set<string>()
  const text = Fs.readFileSync(source, "utf8").replace(LOCATION, (location) => {
    const [, base = ".", name, depth = "0", rest = location] = VIRTUAL.exec(location) ?? []
    const target = Path.resolve(from, base, "../".repeat(Number(depth)), rest)
    const isInside = within(root, target)
    const cache = /^(.*)\/[^/]+\.zip\/node_modules\//.exec(target)?.[1]
    if (!isInside && cache !== undefined && !within(cache, Os.homedir())) caches.add(cache)
    if (from === to || (isInside && !shared.some((each) => within(each.source, target)))) return location
    const way = Path.relative(Path.join(to, base), target)
    const down = way.replace(/^(\.\.\/)*/, "")
    return name === undefined ? `${way}/` : `${base}/__virtual__/${name}/${(way.length - down.length) / 3}/${down}/`
  })
  return { node: { kind: "text", text, mode: 0o755 }, readable: [...caches] }
}
