/**
 * Sees which files a command opens, in any language and at any level of isolation. Their access times are set to long ago,
 * and the system moves that of each file that is then read.
 */
import { lstat, orUndefined, within } from "@coder/host/Disk"
import * as Fs from "node:fs"
import * as Path from "node:path"

const LONG_AGO = 1

const age = (file: string): void => Fs.utimesSync(file, LONG_AGO, Fs.statSync(file).mtimeMs / 1000)

const wasRead = (file: string): boolean => lstat(file)?.atimeMs !== LONG_AGO * 1000

/** `probe` is a file of ours on the same disk. One that is mounted with `noatime` tells nothing. */
const keepsAccessTimes = (probe: string): boolean =>
  orUndefined(() => {
    Fs.writeFileSync(probe, ".")
    age(probe)
    Fs.readFileSync(probe)
    return wasRead(probe)
  }) === true

/** Starts to watch files of a copy. The function then gives those that were opened, with any that could not be watched. */
export const watch = (
  copy: { readonly top: string; readonly home: string },
  folder: string,
  paths: ReadonlyArray<string>
): (() => ReadonlyArray<string>) => {
  const top = Fs.realpathSync(copy.top)
  const fileOf = (path: string): string => Path.join(top, folder, path)
  // An earlier command may have left a link that leads out of the copy.
  const isOwn = (file: string): boolean => within(top, file) && orUndefined(() => Fs.realpathSync(file)) === file
  if (paths.length > 0 && keepsAccessTimes(Path.join(copy.home, "probe"))) {
    for (const file of paths.map(fileOf).filter(isOwn)) orUndefined(() => age(file))
  }
  return () => paths.filter((path) => wasRead(fileOf(path)))
}
