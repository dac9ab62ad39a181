/** Records the user's files as a tree. In a kept home, only those that have changed since the last time are read. */
import { attempt, lstat, remove } from "@coder/host/Disk"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { type Git, terminated } from "../../Git.js"
import * as Home from "./home.js"
import * as Trees from "./trees.js"

export interface Tree {
  readonly tree: string
  readonly blobs: Trees.Listing
}

interface Captured {
  readonly tree: string
  /**
   * For each file: its path, mode, blob, size, and how it stood. Git's own index counts whole seconds, and would miss an edit that
   * kept the size and the time. One text is read far sooner than as many objects.
   */
  readonly files: string
}

const LIMIT = { files: 500_000, gib: 4 }

/** A file that changed this lately could change again within the same tick of the disk's clock. */
const UNSETTLED_MILLIS = 50

/** "Big" files are streamed into one pack, which beyond this many is far quicker than a loose object for each. */
const MOST_LOOSE = 50

const unpacked = ({ tree, files }: Captured) => {
  const [blobs, stamps] = [new Map<string, Trees.Blob>(), new Map<string, string>()]
  const parts = files.split("\0")
  for (let at = 0; at + 4 < parts.length; at += 5) {
    const [path = "", mode = "", id = "", bytes, stamp = ""] = parts.slice(at, at + 5)
    blobs.set(path, { mode, id, bytes: Number(bytes) })
    stamps.set(path, stamp)
  }
  return { tree, blobs, stamps }
}

export const capture = (
  git: Git,
  home: Home.Home,
  root: string,
  paths: ReadonlyArray<string>
): Effect.Effect<Tree, VerifierError> =>
  Effect.gen(function* () {
    const stamps = new Map<string, string>()
    const now = Date.now()
    let bytes = 0
    for (const path of paths.slice(0, LIMIT.files + 1)) {
      const { ino = 0, size = 0, ctimeMs = now } = lstat(`${root}/${path}`) ?? {}
      const isSettled = now - ctimeMs > (ctimeMs % 1000 === 0 ? 2000 : UNSETTLED_MILLIS)
      stamps.set(path, isSettled ? `${ino} ${ctimeMs}` : "")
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
    const left = Home.take<Captured>(file)
    const before = left && unpacked(left)
    if (before === undefined) yield* attempt("record the folder", () => remove(index))
    const isChanged = (path: string) => !stamps.get(path) || stamps.get(path) !== before?.stamps.get(path)
    const [outdated, written] = [[...(before?.stamps.keys() ?? [])].filter(isChanged), paths.filter(isChanged)]
    const call = { index, workTree: root, config: written.length > MOST_LOOSE ? { "core.bigFileThreshold": "1" } : {} }
    if (outdated.length > 0)
      yield* git.run(["update-index", "--force-remove", "-z", "--stdin"], { ...call, stdin: terminated(outdated) })
    if (written.length > 0) yield* Trees.add(git, written, call)
    const isSame = left !== undefined && outdated.length + written.length === 0
    const tree = isSame ? left.tree : yield* Trees.write(git, index)
    const blobs = yield* Trees.listingOf(git, tree, before)
    const record = ([path, { mode, id, bytes }]: [string, Trees.Blob]) =>
      `${path}\0${mode}\0${id}\0${bytes}\0${stamps.get(path) ?? ""}`
    if (home.isKept)
      yield* attempt("record the folder", () =>
        Home.save(file, isSame ? left : { tree, files: Array.from(blobs, record).join("\0") })
      )
    return { tree, blobs }
  })
