/** What a command's private home holds of the user's. */
import { existsSync } from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { within } from "../../Disk.js"
import type { Options } from "./terms.js"

/** Paths in settings are often written with `~`, and no shell has seen them. */
export const absolute = (path: string): string => Path.resolve(path.replace(/^~(?=\/|$)/, () => Os.homedir()))

/** The paths to link from the private home to the user's, relative to both. None is beneath another. */
export const lent = (options: Options): ReadonlyArray<string> => {
  const home = absolute("~")
  const paths = [...new Set([...(options.readable ?? []), ...(options.writable ?? [])].map(absolute))].filter(
    (path) => path !== home && within(home, path) && existsSync(path)
  )
  return paths
    .filter((path) => !paths.some((other) => other !== path && within(other, path)))
    .map((path) => Path.relative(home, path))
}
