/**
 * Link-aware file access. The platform's `FileSystem` has no `lstat` and no typed listing, and a copy may hold links
 * that a candidate planted, so workspaces use `node:fs`.
 */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import * as Owner from "./Owner.js"
import { runnerError, VerifierError } from "./VerifierError.js"

/** Runs file operations to their end. `what` completes the sentence "Could not ...". */
export const attempt = <A>(what: string, work: () => A): Effect.Effect<A, VerifierError> =>
  Effect.try({
    try: work,
    catch: (error) =>
      error instanceof VerifierError
        ? error
        : runnerError(`Could not ${what}: ${error instanceof Error ? error.message : String(error)}`, error)
  })

/** For questions about files that may be absent or out of reach. */
export const orUndefined = <A>(ask: () => A): A | undefined => {
  try {
    return ask()
  } catch {
    return undefined
  }
}

export const lstat = (path: string): Fs.Stats | undefined =>
  orUndefined(() => Fs.lstatSync(path, { throwIfNoEntry: false }))

export const entries = (directory: string): Array<Fs.Dirent> => Fs.readdirSync(directory, { withFileTypes: true })

/** The entries of a folder that may be absent or out of reach. */
export const entriesIfAny = (directory: string): Array<Fs.Dirent> => orUndefined(() => entries(directory)) ?? []

/** The text of a file that may be absent or out of reach, and then is empty. */
export const textIfAny = (...path: ReadonlyArray<string>): string =>
  orUndefined(() => Fs.readFileSync(Path.join(...path), "utf8")) ?? ""

/** An absolute path and all the folders above it, innermost first. */
export const ancestors = (path: string): ReadonlyArray<string> =>
  path === Path.dirname(path) ? [path] : [path, ...ancestors(Path.dirname(path))]

/** Whether `path` is `directory` or lies beneath it. Both are absolute and normalised. */
export const within = (directory: string, path: string): boolean =>
  path === directory || path.startsWith(directory.endsWith(Path.sep) ? directory : directory + Path.sep)

/** Joins paths that are relative to a tree, whose top is the empty string. */
export const child = (parent: string, name: string): string => (parent === "" ? name : `${parent}/${name}`)

/** The folders above a relative path, outermost first. */
export const parents = (path: string): Array<string> => {
  const names = path.split("/")
  return names.slice(1).map((_, index) => names.slice(0, index + 1).join("/"))
}

const unlock = (path: string): void => {
  if (!lstat(path)?.isDirectory()) return
  Fs.chmodSync(path, 0o700)
  for (const entry of entries(path)) unlock(Path.join(path, entry.name))
}

/** Deletes whatever is at `path`, read-only folders included. Links are removed, never followed. */
export const remove = (path: string): void => {
  try {
    Fs.rmSync(path, { recursive: true, force: true })
  } catch {
    unlock(path)
    Fs.rmSync(path, { recursive: true, force: true })
  }
}

/** Makes `path` and each folder above it, up to `top`, a real folder, replacing any link or file in the way. */
export const ensureDirectory = (top: string, path: string): void => {
  for (const step of [...parents(path), path]) {
    const absolute = Path.join(top, step)
    if (lstat(absolute)?.isDirectory()) continue
    remove(absolute)
    Fs.mkdirSync(absolute)
  }
}

const swept = new Set<string>()

/** Removes the temporary folders of this user's processes that were killed. */
const sweep = (parent: string): void => {
  if (swept.has(parent)) return
  swept.add(parent)
  for (const entry of entriesIfAny(parent)) {
    if (!entry.isDirectory() || !entry.name.startsWith("coder-") || !Owner.isOrphan(entry.name)) continue
    const path = Path.join(parent, entry.name)
    if (lstat(path)?.uid === (process.getuid?.() ?? 0)) orUndefined(() => remove(path))
  }
}

/** A private folder, by its real path, that is removed with the scope whatever has been done to it. */
export const temporaryFolder = (purpose: string): Effect.Effect<string, VerifierError, Scope.Scope> =>
  Effect.acquireRelease(
    attempt("make a temporary folder (set TMPDIR to a writable one)", () => {
      sweep(Os.tmpdir())
      return Fs.realpathSync(Fs.mkdtempSync(Path.join(Os.tmpdir(), `coder-${purpose}-${Owner.mark}-`)))
    }),
    (folder) =>
      Effect.catchAll(
        attempt(`remove ${folder}`, () => remove(folder)),
        (error) => Effect.logWarning(error.message)
      )
  )
