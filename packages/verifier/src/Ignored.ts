/** Files that a change hides from git. They are in the user's folder, and would be missing from a clean checkout. */
import { attempt, parents } from "@coder/host/Disk"
import * as Effect from "effect/Effect"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { ignoresIn } from "./internal/workspace/observe.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { Patch } from "./Patch.js"
import type { VerifierError } from "./Verifier.js"
import type { Snapshot } from "./Workspace.js"

const isRules = (path: string): boolean => Path.posix.basename(path) === ".gitignore"

/** Those of `paths`, which count from the top of the repository, that a snapshot's own rules ignore. */
const ignoredBy = (snapshot: Snapshot, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    if (paths.length === 0) return new Set<string>()
    const { origin, blobs } = yield* backingOf(snapshot)
    const { git, location } = origin
    const files = [...(yield* blobs).keys()].filter(isRules)
    const rules = yield* snapshot.read(files.map((path) => Path.posix.relative(location.prefix, path)))
    const workTree = Path.join(git.home, `ignores-${randomUUID()}`)
    yield* attempt("read the ignore rules", () => {
      Fs.mkdirSync(workTree)
      for (const [path, bytes] of rules) {
        const file = Path.join(workTree, location.prefix, path)
        Fs.mkdirSync(Path.dirname(file), { recursive: true })
        Fs.writeFileSync(file, bytes)
      }
    })
    return yield* ignoresIn(git, workTree, Path.join(git.home, "excludes"))(paths)
  })

/** The files that copies of `changed` hold, and that its rules ignore though those of `base` do not. */
export const newlyIgnored = (
  base: Snapshot,
  changed: Snapshot,
  patch: Patch
): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.gen(function* () {
    const { origin } = yield* backingOf(changed)
    const { prefix } = origin.location
    const copied = origin.generated.flatMap(([path, { kind }]) => (kind === "copy" ? [path] : []))
    const selfIgnoring = copied.filter(isRules).map((path) => Path.posix.dirname(path))
    const changesRules = patch.changes.some(({ path }) => isRules(path))
    if (!changesRules && selfIgnoring.length === 0) return []

    // A tool's own folder ignores itself, as `.svelte-kit` and `htmlcov` may, and is not part of anyone's change.
    const withContent = new Set([".", ...origin.files.flatMap(parents)])
    const ofTools = new Set(selfIgnoring.filter((folder) => !withContent.has(folder)))
    const added = patch.changes.flatMap(({ path, status }) =>
      status === "added" ? [Path.posix.join(prefix, path)] : []
    )
    const ignored = [
      ...copied.filter((path) => !parents(path).some((folder) => ofTools.has(folder))),
      ...(yield* ignoredBy(changed, changesRules ? added.filter((path) => !origin.files.includes(path)) : []))
    ]
    const before = yield* ignoredBy(base, ignored)
    return ignored.filter((path) => !before.has(path)).map((path) => Path.posix.relative(prefix, path))
  })
