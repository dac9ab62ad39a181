/** Sees which builds a run loads just as the user's folder has them. */
import { lstat } from "@coder/host/Disk"
import * as Path from "node:path"
import { asset } from "../../assets.js"
import type { Origin } from "../workspace/origin.js"
import { type Output, outputsOf } from "./outputs.js"

export interface Watcher {
  /** What to watch, from the folder where commands start. */
  readonly paths: ReadonlyArray<string>
  /** Those that were opened, and that the run did not build. */
  readonly stale: (opened: ReadonlySet<string>) => ReadonlyArray<Output>
}

/** Setting a file's access time rounds its modification time by less than this. */
const ROUNDING_MILLIS = 1

/** `directory` is that of a copy in which nothing has run yet. */
export const watchBuilds = (origin: Origin, directory: string): Watcher => {
  // coder may lie in the repository, and its own helpers load into every run.
  const isCoders = ({ path }: Output): boolean => Path.join(origin.location.root, path).startsWith(asset(""))
  const builds = outputsOf(origin)
    .filter((output) => !isCoders(output))
    .map((output) => {
      const path = Path.posix.relative(origin.location.prefix, output.path)
      const modified = (): number => lstat(Path.join(directory, path))?.mtimeMs ?? -1
      const before = modified()
      return { output, path, wasBuilt: () => Math.abs(modified() - before) > ROUNDING_MILLIS }
    })
  return {
    paths: builds.map(({ path }) => path),
    stale: (opened) => {
      // An incremental build leaves alone the outputs that are still right.
      const built = new Set(builds.filter(({ wasBuilt }) => wasBuilt()).map(({ path }) => Path.posix.dirname(path)))
      return builds
        .filter(({ path }) => opened.has(path) && !built.has(Path.posix.dirname(path)))
        .map(({ output }) => output)
    }
  }
}
