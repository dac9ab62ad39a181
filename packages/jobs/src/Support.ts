/** The files that a task line names. A task file may be a stranger's, so it reaches nothing outside its own folder. */
import { within } from "@coder/host/Disk"
import * as Either from "effect/Either"
import { createHash } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { SUPPORT } from "./Files.js"

/** A file or folder among a task's support. */
export interface Entry {
  /** Where the tests find it, with forward slashes. */
  readonly name: string
  readonly path: string
  readonly stats: Fs.Stats
}

const orWhy = <A>(work: () => A): Either.Either<A, string> =>
  Either.try({ try: work, catch: (error) => (error instanceof Error ? error.message : String(error)) })

/** Links are followed, as they are when a candidate gets its copy. */
function* walk(path: string, name = Path.basename(path)): Generator<Entry> {
  const stats = Fs.statSync(path)
  yield { name, path, stats }
  if (!stats.isDirectory()) return
  for (const child of Fs.readdirSync(path).sort()) yield* walk(Path.join(path, child), `${name}/${child}`)
}

/** Everything in these files and folders, a folder before what it holds. Throws if one cannot be read. */
export const entries = (paths: ReadonlyArray<string>): ReadonlyArray<Entry> => paths.flatMap((path) => [...walk(path)])

/** Counts files, and throws as soon as they are too many to copy for each candidate. */
const counter = () => {
  const room = { files: SUPPORT.files, bytes: SUPPORT.mib * 2 ** 20 }
  return (top: string, { size }: Fs.Stats): void => {
    if (--room.files < 0 || (room.bytes -= size) < 0)
      throw new Error(`${top} goes over the limit of ${SUPPORT.mib} MiB or ${SUPPORT.files} files in all`)
  }
}

export const checkSize = (paths: ReadonlyArray<string>): Either.Either<void, string> =>
  orWhy(() => {
    const count = counter()
    for (const top of paths) for (const { stats } of walk(top)) count(top, stats)
  })

/** The absolute form of paths that a line of `taskFile` names, or why it may not have them. */
export const locate = (taskFile: string, given: ReadonlyArray<string>): Either.Either<ReadonlyArray<string>, string> =>
  orWhy(() => {
    if (given.length === 0) return []
    const folder = Fs.realpathSync(Path.dirname(taskFile))
    const own = Fs.realpathSync(taskFile)
    const count = counter()
    return given.map((relative) => {
      const refuse = (why: string) => new Error(`${relative} ${why}`)
      const top = Path.resolve(folder, relative)
      if (!within(folder, top)) throw refuse("is outside the task file's folder")
      if (!Fs.existsSync(top)) throw refuse("does not exist in the task file's folder")
      for (const { path, stats } of walk(top)) {
        const real = Fs.realpathSync(path)
        if (!within(folder, real)) throw refuse("has a link that leads outside the task file's folder")
        if (real === own) throw refuse("holds the task file, which candidates must not see")
        if (!stats.isFile() && !stats.isDirectory()) throw refuse("holds what is neither a file nor a folder")
        count(relative, stats)
      }
      return top
    })
  })

/** The name and a hash of each file. */
export const digests = (paths: ReadonlyArray<string>): Either.Either<ReadonlyArray<string>, string> =>
  orWhy(() =>
    entries(paths)
      .filter(({ stats }) => stats.isFile())
      .map(({ name, path }) => `${name} ${createHash("sha256").update(Fs.readFileSync(path)).digest("hex")}`)
  )
