/** What could change the result of a run, beyond the snapshot itself. */
import { lstat, parents, textIfAny, within } from "@coder/host/Disk"
import * as JailPolicy from "@coder/host/JailPolicy"
import type * as Sandbox from "@coder/host/Sandbox"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Result } from "../reports/result.js"
import type { Origin } from "../workspace/origin.js"
import { isPassedOver, type Source } from "./stamp.js"

const whole = (path: string): Source => [path, null]
const itself = (path: string): Source => [path, 0]

/** A repository's own folder, and those that a linked worktree keeps elsewhere. */
export const ofGit = (root: string): ReadonlyArray<Source> => {
  const dotGit = Path.join(root, ".git")
  const named = lstat(dotGit)?.isFile() ? textIfAny(dotGit).replace("gitdir:", "").trim() : ""
  const own = named === "" ? dotGit : Path.resolve(root, named)
  const settings = [".gitconfig", ".config/git/config", ".config/git/ignore"].map((path) =>
    Path.join(Os.homedir(), path)
  )
  return [...new Set([own, Path.resolve(own, textIfAny(own, "commondir").trim()), ...settings])].map(whole)
}

/** Every file of the user's folder. */
export const ofFolder = ({ location: { root }, files }: Origin): ReadonlyArray<Source> => {
  const isUnseen = (path: string): boolean => isPassedOver(Path.dirname(`${root}/${path}`), Path.basename(path))
  const folders = new Set(
    [...new Set(files.map((path) => Path.dirname(path)))].flatMap((folder) => [...parents(folder), folder])
  )
  const tracked = [...folders].filter(isUnseen)
  return [whole(root), ...ofGit(root), ...tracked.map((folder) => whole(Path.join(root, folder)))]
}

/** A package manager rewrites one of these whenever it changes the system. */
const OF_SYSTEM = [
  "/etc/ld.so.cache",
  "/var/lib/dpkg/status",
  "/var/lib/rpm",
  "/lib/apk/db/installed",
  "/etc/localtime"
]

/** The largest folder of programs whose files are each looked at. */
const SYSTEM_PROGRAMS = /^(\/usr)?\/s?bin$/

/**
 * The installed packages, the toolchains and what is lent. A toolchain is too large to walk, and is replaced and not edited, so
 * its first levels stand for it, with the files that the commands said they loaded.
 */
export const ofWorld = (
  origin: Origin,
  sandbox: Sandbox.Options,
  results: ReadonlyArray<Result>
): ReadonlyArray<Source> => {
  const programs = results.flatMap(({ argv }) => argv.slice(0, 1)).filter((program) => Path.isAbsolute(program))
  const downloads = origin.tools.flatMap(({ readable = [] }) => readable)
  const { toolchains, readable } = JailPolicy.at("namespaces", sandbox, { cwd: "/", writable: [], argv: programs })
  const installed = origin.shared.map(({ source }) => source)
  const loaded = new Set(results.flatMap((result) => result.loaded ?? []))
  return [
    ...[...installed, ...readable, ...origin.tools.flatMap(({ inputs = [] }) => inputs)].map(whole),
    ...toolchains.map((path): Source => [path, SYSTEM_PROGRAMS.test(path) ? 0 : 1]),
    ...[...OF_SYSTEM, ...programs, ...downloads].map(itself),
    ...[...loaded].filter((path) => !installed.some((folder) => within(folder, path))).map(itself)
  ]
}
