/** The one place that writes to the user's folder. */
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { VerifierError } from "../../Verifier.js"
import type { Difference, Side } from "./diff.js"
import { attempt, lstat, orUndefined, parents, remove } from "../disk.js"
import type { Git } from "./git.js"
import type { Location } from "./location.js"
import * as Trees from "./trees.js"

type Contents = (side: Side) => Buffer

const isAsExpected = (root: string, change: Difference, deleted: ReadonlySet<string>, contents: Contents): boolean => {
  for (const parent of parents(change.path)) {
    if (deleted.has(parent)) return true
    if (lstat(Path.join(root, parent))?.isDirectory() === false) return false
  }
  const path = Path.join(root, change.path)
  const now = lstat(path)
  if (change.before === null) {
    return now === undefined || (now.isDirectory() && [...deleted].some((gone) => gone.startsWith(`${change.path}/`)))
  }
  return change.before.mode === Trees.linkMode
    ? now?.isSymbolicLink() === true && Fs.readlinkSync(path, "buffer").equals(contents(change.before))
    : now?.isFile() === true && Fs.readFileSync(path).equals(contents(change.before))
}

/** Writes the new version of a file at `staged`, with the owner and permissions of the one it replaces. */
const stage = (staged: string, replaced: Fs.Stats | undefined, before: Side | null, after: Side, bytes: Buffer) => {
  if (after.mode === Trees.linkMode) return Fs.symlinkSync(bytes, staged)
  const executable = after.mode === "100755"
  Fs.writeFileSync(staged, bytes, { mode: executable ? 0o777 : 0o666, flush: true })
  if (!replaced?.isFile()) return
  orUndefined(() => Fs.chownSync(staged, replaced.uid, replaced.gid))
  const mode = replaced.mode & 0o7777
  Fs.chmodSync(staged, before?.mode === after.mode ? mode : executable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111)
}

/** Moves the staged files into place, noting in `undo` how to take each step back. */
const swap = (
  location: Location,
  staging: string,
  changes: ReadonlyArray<Difference>,
  undo: Array<() => void>
): void => {
  const move = (from: string, to: string): void => {
    Fs.renameSync(from, to)
    undo.push(() => Fs.renameSync(to, from))
  }
  const above = (path: string) => parents(path).map((parent) => Path.join(location.root, parent))
  for (const [index, { path, after }] of changes.entries()) {
    if (after !== null) continue
    move(Path.join(location.root, path), Path.join(staging, `old-${index}`))
    for (const parent of above(path).reverse()) {
      if (Fs.readdirSync(parent).length > 0) break
      const { mode } = Fs.lstatSync(parent)
      Fs.rmdirSync(parent)
      undo.push(() => Fs.mkdirSync(parent, { mode }))
    }
  }
  for (const [index, { path, before, after }] of changes.entries()) {
    if (after === null) continue
    for (const parent of above(path)) {
      if (lstat(parent)) continue
      Fs.mkdirSync(parent)
      undo.push(() => Fs.rmdirSync(parent))
    }
    if (before !== null) move(Path.join(location.root, path), Path.join(staging, `old-${index}`))
    move(Path.join(staging, `new-${index}`), Path.join(location.root, path))
  }
}

export const writeBack = (
  git: Git,
  location: Location,
  changes: ReadonlyArray<Difference>
): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    if (changes.length === 0) return
    const ids = changes.flatMap(({ before, after }) => [before, after].flatMap((side) => (side ? [side.id] : [])))
    const blobs = yield* Trees.read(git, ids)
    const contents: Contents = (side) => blobs.get(side.id) ?? Buffer.alloc(0)
    const deleted = new Set(changes.filter((change) => change.after === null).map((change) => change.path))

    // One synchronous step, so that no interruption can fall between two files.
    yield* attempt("apply the patch", () => {
      const stale = changes.filter((change) => !isAsExpected(location.root, change, deleted, contents))
      if (stale.length > 0) {
        const names = stale.map(({ path }) => Path.relative(location.directory, Path.join(location.root, path)))
        throw new VerifierError({
          reason: "conflict",
          message: `Nothing was written, because these files changed meanwhile: ${names.join(", ")}. Merge the patch by hand, or run again.`
        })
      }
      const staging = Fs.mkdtempSync(Path.join(location.directory, ".coder-apply-"))
      const undo: Array<() => void> = []
      try {
        for (const [index, { path, before, after }] of changes.entries()) {
          const replaced = lstat(Path.join(location.root, path))
          if (after !== null) stage(Path.join(staging, `new-${index}`), replaced, before, after, contents(after))
        }
        swap(location, staging, changes, undo)
      } catch (error) {
        // If a step cannot be taken back, its error names the staging folder, which then keeps the originals.
        for (const step of undo.reverse()) step()
        remove(staging)
        throw error
      }
      remove(staging)
    })
  })
