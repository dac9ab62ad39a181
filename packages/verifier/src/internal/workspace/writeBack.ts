/** Writes a patch to the user's folder, whole or not at all. */
import { attempt, lstat, orUndefined, parents } from "@coder/host/Disk"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { Git } from "../../Git.js"
import * as Journal from "../../Journal.js"
import { VerifierError } from "../../Verifier.js"
import type { Difference, Side } from "./diff.js"
import type { Location } from "./location.js"
import * as Steps from "./steps.js"
import * as Trees from "./trees.js"

const isAsExpected = (root: string, { path, before }: Steps.Step, deleted: ReadonlySet<string>): boolean => {
  for (const parent of parents(path)) {
    if (deleted.has(parent)) return true
    if (lstat(Path.join(root, parent))?.isDirectory() === false) return false
  }
  if (before === null && lstat(Path.join(root, path))?.isDirectory()) {
    return [...deleted].some((gone) => gone.startsWith(`${path}/`))
  }
  return Steps.holds(root, path, before)
}

/** A rename asks only for the folder's permission, and root needs none. */
const isReadOnly = (file: string): boolean => {
  const info = lstat(file)
  if (!info?.isFile()) return false
  return (info.mode & 0o222) === 0 || orUndefined(() => Fs.accessSync(file, Fs.constants.W_OK) === undefined) !== true
}

/** Both versions have the owner and permissions of the file that is there now. */
const toStep = (root: string, { path, before, after }: Difference, blobs: ReadonlyMap<string, Buffer>): Steps.Step => {
  const now = before === null ? undefined : lstat(Path.join(root, path))
  const version = (side: Side): Steps.Version => {
    const content = { base64: blobs.get(side.id)?.toString("base64") ?? "", isLink: side.mode === Trees.linkMode }
    const executable = side.mode === "100755"
    if (!now?.isFile()) return { ...content, mode: executable ? 0o777 : 0o666 }
    const old = now.mode & 0o7777
    const mode = side.mode === before?.mode ? old : executable ? old | ((old & 0o444) >> 2) : old & ~0o111
    return { ...content, mode, owner: { uid: now.uid, gid: now.gid } }
  }
  return { path, before: before && version(before), after: after && version(after) }
}

/** Deletions come last, so that a moved file is always somewhere, unless they make room for a new file or folder. */
const inOrder = (steps: ReadonlyArray<Steps.Step>): ReadonlyArray<Steps.Step> => {
  const added = new Set(steps.filter(({ before }) => before === null).map(({ path }) => path))
  const needed = new Set([...added].flatMap(parents))
  const rank = ({ path, before, after }: Steps.Step): number => {
    if (after !== null) return before === null ? 2 : 0
    return needed.has(path) || parents(path).some((parent) => added.has(parent)) ? 1 : 3
  }
  return steps.toSorted((a, b) => rank(a) - rank(b))
}

const toPlan = ({ root, directory }: Location, steps: ReadonlyArray<Steps.Step>): Steps.Plan => {
  const refuse = (
    reason: VerifierError["reason"],
    found: ReadonlyArray<Steps.Step>,
    what: string,
    cure: string
  ): void => {
    if (found.length === 0) return
    const names = found.map(({ path }) => Path.relative(directory, Path.join(root, path))).join(", ")
    throw new VerifierError({ reason, message: `Nothing was written, because these files ${what}: ${names}. ${cure}` })
  }
  const deleted = new Set(steps.filter(({ after }) => after === null).map(({ path }) => path))
  const stale = steps.filter((step) => !isAsExpected(root, step, deleted))
  refuse("conflict", stale, "changed meanwhile", "Merge the patch by hand, or run again.")
  const locked = steps.filter(({ path, before }) => before !== null && isReadOnly(Path.join(root, path)))
  refuse("runner", locked, "are read-only", "Make them writable, and use git apply on the patch.")

  const folders = [...new Set(steps.flatMap(({ path }) => parents(path)))].flatMap((path) => {
    const info = lstat(Path.join(root, path))
    return info?.isDirectory() ? [[path, info.mode & 0o7777] as const] : []
  })
  return { version: 1, root, draft: `.coder-apply-${randomUUID()}`, folders, steps: inOrder(steps) }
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
    const journals = yield* Journal.folder

    // One synchronous step, so that no interruption can fall between two files.
    const saved = yield* attempt("apply the patch", () => {
      const steps = changes.map((change) => toStep(location.root, change, blobs))
      const plan = toPlan(location, steps)
      const journal = Either.try({ try: () => Journal.save(journals, plan), catch: String })
      const close = () => Either.map(journal, (file) => Fs.rmSync(file, { force: true }))
      try {
        Steps.forward(plan)
      } catch (error) {
        // If this fails too, the journal stays for the next command.
        Steps.back(plan)
        close()
        throw error
      }
      return close()
    })
    if (Either.isLeft(saved)) {
      yield* Effect.logWarning(
        `The patch was written with no journal against a crash (${saved.left}). Set XDG_STATE_HOME to a writable folder.`
      )
    }
  })
