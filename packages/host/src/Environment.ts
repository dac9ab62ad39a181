/** The environment that confined code gets: nothing of ours but what is listed here or named by the user. */
import { existsSync } from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { installations } from "./internal/sandbox/installations.js"
import type { Options } from "./internal/sandbox/terms.js"

export { lent as lentFromHome } from "./internal/sandbox/home.js"

/** Variables that choose a toolchain or a locale or say who runs it, and those without which Windows starts nothing. */
const KEPT = [
  ["PATH", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "LD_LIBRARY_PATH", "CI", "USER", "LOGNAME"],
  installations.flatMap(({ variables = [], prefixes = [] }) => [...variables, ...prefixes]),
  ["SystemRoot", "SystemDrive", "windir", "ComSpec", "PATHEXT"]
].flat()

/** Tools look under the home folder, which is replaced, unless a variable says where they are. */
const located = (kind: "managers" | "userBases", needed: string): Record<string, string> =>
  Object.fromEntries(
    installations
      .flatMap((each) => Object.entries(each[kind] ?? {}))
      .map(([name, folder]) => [name, process.env[name] || Path.join(Os.homedir(), folder)] as const)
      .filter(([, folder]) => existsSync(Path.join(folder, needed)))
  )

/** The folder of each version manager that is installed, by the variable that names it. */
export const managers = (): Record<string, string> => located("managers", ".")

/** Those of our own variables that have these names. */
export const ours = (names: ReadonlyArray<string>): Record<string, string> =>
  Object.fromEntries(names.flatMap((name) => (process.env[name] === undefined ? [] : [[name, process.env[name]]])))

/** The scrubbed environment. It has no home or temporary folder: each run gets its own. */
export const scrubbed = (options: Options): Record<string, string> => ({
  LANG: process.platform === "darwin" ? "en_US.UTF-8" : "C.UTF-8",
  // That file may hold tokens, so it is closed, and git stops at a file that it may not read.
  GIT_CONFIG_NOSYSTEM: "1",
  ...ours(KEPT),
  ...managers(),
  ...(process.platform === "darwin"
    ? ours(installations.flatMap(({ userBases = {} }) => Object.keys(userBases)))
    : located("userBases", "lib")),
  ...ours(options.env ?? [])
})
