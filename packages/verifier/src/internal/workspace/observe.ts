/** Reads a copy's content back into a tree. Nothing in the copy has a say in what is seen. */
import { attempt, child, entries, parents, remove } from "@coder/host/Disk"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fields, type Git, terminated } from "../../Git.js"
import type { VerifierError } from "../../Verifier.js"
import { isBuilt, neverSource } from "./kinds.js"
import type { Folder } from "./layout.js"
import * as Trees from "./trees.js"

/** Says which paths the project ignores. */
export type Ignores = (paths: ReadonlyArray<string>) => Effect.Effect<ReadonlySet<string>, VerifierError>

/** By the `.gitignore` files in a folder. */
export const ignoresIn =
  (git: Git, workTree: string, excludesFile: string): Ignores =>
  (paths) =>
    paths.length === 0
      ? Effect.succeed(new Set())
      : git
          .run(["check-ignore", "--no-index", "-z", "--stdin"], {
            workTree,
            config: { "core.excludesFile": excludesFile },
            // The leading dot keeps a name that starts with a colon from being read as pathspec magic.
            stdin: terminated(paths.map((path) => `./${path}`)),
            accept: [1]
          })
          .pipe(Effect.map((output) => new Set(fields(output).map((path) => path.slice(2)))))

/** The ignore rules as they stood in the first snapshot, so that a candidate's `.gitignore` hides nothing. */
export const frozenIgnores = (git: Git, root: string, files: ReadonlyArray<string>, excludesFile: string) =>
  attempt("read the ignore rules", (): Ignores => {
    const workTree = Path.join(git.home, "ignores")
    Fs.mkdirSync(workTree)
    for (const path of files) {
      if (Path.basename(path) !== ".gitignore" || !Fs.lstatSync(Path.join(root, path)).isFile()) continue
      Fs.mkdirSync(Path.dirname(Path.join(workTree, path)), { recursive: true })
      Fs.copyFileSync(Path.join(root, path), Path.join(workTree, path))
    }
    return ignoresIn(git, workTree, excludesFile)
  })

const skipped = new Set(neverSource)

/** The files of a copy that are known content, and those that are new. */
const walk = ({ root, top, layout, known }: Observed) => {
  const present: Array<string> = []
  const fresh: Array<string> = []
  let holders: ReadonlySet<string> | undefined
  const holdsContent = (path: string) => (holders ??= new Set([...known.keys()].flatMap(parents))).has(path)

  const visit = (parent: string, planned: Folder | undefined, hidden: boolean): void => {
    for (const entry of entries(Path.join(top, parent))) {
      if (entry.name.toLowerCase() === ".git") continue
      const path = child(parent, entry.name)
      const node = planned?.children.get(entry.name)
      const isProvided = node !== undefined && (node.kind === "folder" ? node.opaque === true : node.kind !== "content")
      const hide = hidden || skipped.has(entry.name) || (isProvided && (node.kind === "folder" || !entry.isDirectory()))
      if (entry.isDirectory()) {
        if (node === undefined && isBuilt(Path.join(root, path)) && !holdsContent(path)) continue
        if (!hide || holdsContent(path)) visit(path, node?.kind === "folder" ? node : undefined, hide)
      } else if (entry.isFile() || entry.isSymbolicLink()) {
        if (known.has(path)) present.push(path)
        else if (!hide) fresh.push(path)
      } else if (entry.name === ".gitattributes") {
        // Git would wait for ever to open a pipe of that name.
        remove(Path.join(top, path))
      }
    }
  }
  visit("", layout, false)
  return { present, fresh }
}

export interface Observed {
  readonly root: string
  readonly top: string
  /** Git's record of the files in `indexed`, which spares it from reading those that have not changed. */
  readonly index: string
  readonly indexed: ReadonlyArray<string>
  readonly layout: Folder
  readonly known: ReadonlyMap<string, unknown>
  readonly ignores: Ignores
}

export const observe = (git: Git, copy: Observed): Effect.Effect<string, VerifierError> =>
  Trees.build(git, (index) =>
    Effect.gen(function* () {
      const { present, fresh } = yield* attempt("read the copy", () => {
        // Git trusts a file's times only if they are older than the index's own, so those must be kept.
        const { atime, mtime } = Fs.statSync(copy.index)
        Fs.copyFileSync(copy.index, index)
        Fs.utimesSync(index, atime, mtime)
        return walk(copy)
      })
      const call = { index, workTree: copy.top }
      const still = new Set(present)
      const gone = terminated(copy.indexed.filter((path) => !still.has(path)))
      if (gone !== "") yield* git.run(["update-index", "--force-remove", "-z", "--stdin"], { ...call, stdin: gone })
      const ignored = yield* copy.ignores(fresh)
      yield* Trees.add(git, [...present, ...fresh.filter((path) => !ignored.has(path))], call)
    })
  )
