/**
 * Gives a copy a `.git` that borrows the user's objects, and whose index is as after `git add --update`, with a
 * candidate's new files too. Commands can write that folder, so our own git works in a private twin and never reads it.
 */
import { attempt, child, entries, remove, within } from "@coder/host/Disk"
import type { VerifierError } from "@coder/host/VerifierError"
import { isSecret } from "@coder/syntax/FileKinds"
import * as Effect from "effect/Effect"
import { createHash } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fields, terminated } from "../../Git.js"
import type { Site } from "../../languages/project.js"
import type { Difference } from "./diff.js"
import { filtered } from "./history.js"
import { folder, type Folder, type Node, place } from "./layout.js"
import type { Origin } from "./origin.js"
import type { Repository } from "./repositories.js"
import { Restorer } from "./restorer.js"

/** One repository in one copy. */
export interface DotGit {
  readonly repository: Repository
  /** Its top in the copy. */
  readonly workTree: string
  readonly twin: string
  readonly node: Folder
  /** The user's objects that the mounted copy would hide, and where they are shown instead. */
  readonly mounts: ReadonlyArray<{ readonly path: string; readonly source: string; readonly at: string }>
  readonly readable: ReadonlyArray<string>
  /** The files that the user has changed and not staged. Unknown until {@link learnFiles}. */
  unstaged?: ReadonlyArray<string>
}

const text = (text: string): Node => ({ kind: "text", text, mode: 0o644 })

const listing = (lines: ReadonlyArray<string>): string => lines.map((line) => `${line}\n`).join("")

const skeleton = ({ texts }: Repository, stores: ReadonlyArray<string>): Folder => {
  const node = folder([], true)
  for (const name of ["hooks", "objects/pack", "refs/heads", "refs/tags"]) place(node, name, folder())
  for (const [name, content] of texts) place(node, name, text(content))
  place(node, "objects/info/alternates", text(listing(stores)))
  return node
}

const inside = ({ path: top }: Repository, path: string): string | undefined =>
  top === "" ? path : path.startsWith(`${top}/`) ? path.slice(top.length + 1) : undefined

/** `provided` are paths that only a copy has, or has as links, which a rule such as `vendor/` does not match. */
export const plan = (repository: Repository, site: Site, twin: string, provided: ReadonlyArray<string>): DotGit => {
  const hidden = repository.stores.filter((store) => site.mounted && within(site.root, store))
  const readable = repository.stores.filter((store) => !hidden.includes(store))
  const node = skeleton(repository, [...hidden.map((_, index) => `../borrowed/${index}`), ...readable])
  const mounts = hidden.map((source, index) => {
    // The mount covers this file, so it serves only an agent outside the sandbox.
    place(node, `borrowed/${index}/info/alternates`, text(listing([source])))
    const at = child(repository.path, `.git/borrowed/${index}`)
    return { path: at, source, at }
  })
  const rules = provided.flatMap((path) => inside(repository, path)?.replace(/[\\*?[ ]/g, "\\$&") ?? [])
  const excludes = [repository.texts.get("info/exclude") ?? "", ...rules.map((rule) => `/${rule}`)]
  place(node, "info/exclude", text(listing(excludes)))
  return { repository, workTree: Path.join(site.top, repository.path), twin, node, mounts, readable }
}

const inTwin = ({ git }: Origin, { twin, workTree }: DotGit, args: ReadonlyArray<string>, stdin = "", index?: string) =>
  git.run([`--git-dir=${twin}`, ...args], {
    workTree,
    index,
    stdin,
    config: { "core.safecrlf": "false" },
    accept: [1]
  })

const REFRESH = ["update-index", "--ignore-submodules", "--refresh"]

/** Fits the user's index to a new copy's files, which must still be those of the first snapshot. */
export const learnFiles = (origin: Origin, dotGit: DotGit): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    if (dotGit.unstaged !== undefined) return
    const { repository, twin } = dotGit
    // A kept copy has the same index from an earlier job, with its own files' times. That spares git from reading them all.
    const version = createHash("sha256")
      .update(repository.path)
      .update(repository.indexFiles.get("index") ?? "")
      .digest("hex")
    const [index, refreshed] = [Path.join(twin, "index"), Path.join(twin, "..", `refreshed-${version}`)]
    yield* attempt("prepare a copy's repository", () => {
      Fs.mkdirSync(twin)
      new Restorer().restore(twin, skeleton(repository, repository.stores))
      if (Fs.existsSync(refreshed)) Fs.renameSync(refreshed, index)
      else for (const [name, bytes] of repository.indexFiles) Fs.writeFileSync(Path.join(twin, name), bytes)
    })
    const stale = yield* inTwin(origin, dotGit, [...REFRESH, "--no-split-index", "--force-write-index"])
    yield* attempt("prepare a copy's repository", () => {
      if (repository.path !== "" || !origin.home.isKept) return
      for (const { name } of entries(Path.dirname(twin)))
        if (name.startsWith("refreshed-")) remove(Path.join(twin, "..", name))
      Fs.linkSync(index, refreshed)
    })
    const list = ["diff-files", "--ignore-submodules", "--name-only", "-z"]
    const differing = stale.length === 0 ? [] : fields(yield* inTwin(origin, dotGit, list))
    // A copy gets no filter, such as Git LFS, so its git cannot tell whether these files changed.
    const top = Path.join(origin.location.root, repository.path)
    const opaque = repository.hasFilters && differing.length > 0 ? yield* filtered(top, differing) : new Set<string>()
    const assume = ["update-index", "--assume-unchanged", "-z", "--stdin"]
    if (opaque.size > 0) yield* inTwin(origin, dotGit, assume, terminated(opaque))
    // Asked to store an object that it can borrow, git would set the time of the user's file.
    yield* attempt("prepare a copy's repository", () => remove(Path.join(twin, "objects/info/alternates")))
    dotGit.unstaged = differing.filter((path) => !opaque.has(path))
  })

const stage = (origin: Origin, dotGit: DotGit, changes: ReadonlyArray<Difference>, isNew: boolean) =>
  Effect.gen(function* () {
    const { repository, twin, workTree, unstaged = [] } = dotGit
    const base = yield* origin.blobs
    const isEdit = ({ before, after }: Difference) => before !== null && after !== null
    const tracked = changes.some(isEdit) ? yield* repository.tracked : new Set<string>()
    const exists = new Map(unstaged.map((path) => [path, base.has(child(repository.path, path))]))
    for (const change of changes) {
      if (!isEdit(change) || tracked.has(change.path)) exists.set(change.path, change.after !== null)
    }
    const those = (wanted: boolean) => terminated([...exists.keys()].filter((path) => exists.get(path) === wanted))

    const [saved, index] = [Path.join(twin, "index"), Path.join(twin, "next-index")]
    yield* attempt("prepare a copy's repository", () => {
      // Git trusts a file's times only if they are older than the index's own, so those must be kept.
      const { atime, mtime } = Fs.statSync(saved)
      Fs.copyFileSync(saved, index)
      Fs.utimesSync(index, atime, mtime)
    })
    const gone = those(false)
    if (gone !== "") yield* inTwin(origin, dotGit, ["update-index", "--force-remove", "-z", "--stdin"], gone, index)
    if (!isNew || exists.size > 0) {
      yield* inTwin(
        origin,
        dotGit,
        [...(isNew ? ["update-index"] : REFRESH), "--add", "--replace", "-z", "--stdin"],
        those(true),
        index
      )
    }
    yield* attempt("prepare a copy's repository", () => {
      Fs.renameSync(index, Path.join(workTree, ".git/index"))
      for (const { name } of entries(Path.join(twin, "objects"))) {
        if (name === "info" || (name === "pack" && entries(Path.join(twin, "objects/pack")).length === 0)) continue
        Fs.renameSync(Path.join(twin, "objects", name), Path.join(workTree, ".git/objects", name))
      }
      Fs.mkdirSync(Path.join(twin, "objects/pack"), { recursive: true })
    })
  })

/** Whether a file of keys was taken out, as it is for an agent. The history would show it again. */
export const withholdsKeys = (changes: ReadonlyArray<Difference>): boolean =>
  changes.some(({ path, after }) => after === null && isSecret(path))

/** Writes the index of each repository, once the copy holds `changes`. */
export const writeIndexes = (
  origin: Origin,
  all: ReadonlyArray<DotGit>,
  changes: ReadonlyArray<Difference>,
  isNew: boolean
): Effect.Effect<void, VerifierError> =>
  Effect.forEach(
    all,
    (dotGit) => {
      const own = changes.flatMap((change) => {
        const owner = all.find(({ repository }) => inside(repository, change.path) !== undefined)
        return owner === dotGit ? [{ ...change, path: inside(dotGit.repository, change.path) ?? "" }] : []
      })
      // A change may have put a file or a link where a submodule was.
      const isReplaced = changes.some(({ path, after }) => after && `${dotGit.repository.path}/`.startsWith(`${path}/`))
      return isReplaced ? Effect.void : stage(origin, dotGit, own, isNew)
    },
    { concurrency: 2, discard: true }
  )
