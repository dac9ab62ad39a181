/** Records the user's files as a tree. In a kept home, only those that have changed since the last time are read. */
import { attempt, lstat, remove } from "@coder/host/Disk"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { type Git, terminated } from "../../Git.js"
import * as Home from "./home.js"
import * as Trees from "./trees.js"

interface Captured {
  readonly tree: string
  /** How each file stood. Git's own index counts whole seconds, and would miss an edit that kept the size and the time. */
  readonly stamps: ReadonlyMap<string, string | undefined>
}

const LIMIT = { files: 500_000, gib: 4 }

/** A file that changed this lately could change again within the same tick of the disk's clock. */
const UNSETTLED_MILLIS = 50

/** "Big" files are streamed into one pack, which beyond this many is far quicker than a loose object for each. */
const MOST_LOOSE = 50

export const capture = (
  git: Git,
  home: Home.Home,
  root: string,
  paths: ReadonlyArray<string>
): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const stamps = new Map<string, string | undefined>()
    const now = Date.now()
    let bytes = 0
    for (const path of paths.slice(0, LIMIT.files + 1)) {
      const { ino = 0, size = 0, ctimeMs = now } = lstat(`${root}/${path}`) ?? {}
      const isSettled = now - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : UNSETTLED_MILLIS)
      stamps.set(path, isSettled ? `${ino} ${size} ${ctimeMs}` : undefined)
      bytes += size
    }
    if (paths.length > LIMIT.files || bytes > LIMIT.gib * 2 ** 30) {
      const limit = `${LIMIT.gib} GiB or ${LIMIT.files} files`
      return yield* configError(
        `${root} is over the limit of ${limit}. Name the project's own folder, or list its data in .gitignore.`
      )
    }
    Home.weigh(home, 2 * bytes)

    const [file, index] = [Path.join(home.path, "captured"), Path.join(home.path, "captured-index")]
    const before = Home.take<Captured>(file)
    if (before === undefined) yield* attempt("record the folder", () => remove(index))
    const isChanged = (path: string) => stamps.get(path) === undefined || stamps.get(path) !== before?.stamps.get(path)
    const [outdated, written] = [[...(before?.stamps.keys() ?? [])].filter(isChanged), paths.filter(isChanged)]
    const call = { index, workTree: root, config: written.length > MOST_LOOSE ? { "core.bigFileThreshold": "1" } : {} }
    if (outdated.length > 0)
      yield* git.run(["update-index", "--force-remove", "-z", "--stdin"], { ...call, stdin: terminated(outdated) })
    if (written.length > 0) yield* Trees.add(git, written, call)
    const tree =
      before !== undefined && outdated.length + written.length === 0 ? before.tree : yield* Trees.write(git, index)
    if (home.isKept) yield* attempt("record the folder", () => Home.save(file, { tree, stamps } satisfies Captured))
    return tree
  })
