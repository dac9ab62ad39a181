/** Finds what has to be copied for a user's folder, and which of its files are content. */
import { child, lstat, orUndefined, parents, textIfAny, within } from "@coder/host/Disk"
import { setting } from "@coder/host/Setting"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Os from "node:os"
import * as Path from "node:path"
import { ask, fields, type Git } from "../../Git.js"
import { isBuilt, markers, neverSource } from "./kinds.js"

export interface Location {
  /** The user's folder, with links resolved. */
  readonly directory: string
  /** What is copied: the top of the repository, or else `directory`. */
  readonly root: string
  /** `directory`, relative to `root`. */
  readonly prefix: string
  /** `root`, relative to a repository that surrounds it but does not hold it. `git apply` counts paths from there. */
  readonly outerPrefix: string
  readonly isRepository: boolean
  /** Ignore rules that stand outside the tree: the user's global ones, then the repository's. */
  readonly excludes: string
}

const line = (answer: Buffer | undefined): string | undefined => answer?.toString().replace(/\n$/, "") || undefined

const excludes = (root: string): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const configHome = (yield* setting("XDG_CONFIG_HOME")) || Path.join(Os.homedir(), ".config")
    const questions = [
      ["config", "--path", "core.excludesFile"],
      ["rev-parse", "--git-path", "info/exclude"]
    ]
    const [global, local] = yield* Effect.forEach(questions, (args) => Effect.map(ask(root, args), line), {
      concurrency: 2
    })
    const files = [global ?? Path.join(configHome, "git", "ignore"), ...(local === undefined ? [] : [local])]
    return files.map((file) => textIfAny(Path.resolve(root, file))).join("\n")
  })

export const placeOf = (given: string): Effect.Effect<Omit<Location, "excludes">, VerifierError> =>
  Effect.gen(function* () {
    const directory = orUndefined(() => Fs.realpathSync(given))
    if (directory === undefined || !lstat(directory)?.isDirectory()) {
      return yield* configError(`${given} is not a folder. Name the project's folder.`)
    }
    const home = orUndefined(() => Fs.realpathSync(Os.homedir())) ?? Os.homedir()
    if (within(directory, home) && !lstat(Path.join(directory, ".git"))) {
      return yield* configError(`Copying ${directory} would copy your whole home folder. Name the project's folder.`)
    }
    const answer = line(yield* ask(directory, ["rev-parse", "--show-toplevel"]))
    // Git's paths have forward slashes everywhere.
    const top = answer && Path.normalize(answer)
    const alone = { directory, root: directory, prefix: "", outerPrefix: "", isRepository: false }
    if (top === undefined || !within(top, directory)) return alone
    const prefix = Path.relative(top, directory).replaceAll(Path.sep, "/")
    // A repository of dotfiles, or one that ignores this folder, is not the project.
    const foreign = prefix !== "" && (top === home || (yield* ask(top, ["check-ignore", `./${prefix}`])) !== undefined)
    if (foreign) return { ...alone, outerPrefix: prefix }
    return { directory, root: top, prefix, outerPrefix: "", isRepository: true }
  })

export const locate = (given: string): Effect.Effect<Location, VerifierError> =>
  Effect.gen(function* () {
    const place = yield* placeOf(given)
    return { ...place, excludes: place.outerPrefix === "" ? yield* excludes(place.root) : "" }
  })

const untracked = [
  "ls-files",
  "-z",
  "--others",
  "--exclude-standard",
  ...neverSource.map((name) => `--exclude=${name}`)
]

/** Drops environments and build folders that nobody thought to ignore. */
const withoutInstalled = (folder: string, paths: ReadonlyArray<string>): ReadonlyArray<string> => {
  const marked = new Set(paths.filter((path) => markers.has(Path.basename(path))).map((path) => Path.dirname(path)))
  for (const parent of new Set(paths.flatMap(parents))) if (isBuilt(Path.join(folder, parent))) marked.add(parent)
  return marked.size === 0 ? paths : paths.filter((path) => !parents(path).some((parent) => marked.has(parent)))
}

/** Whether a folder was made by `git worktree add`. It is another checkout, and no part of the one around it. */
const isWorktree = (folder: string): boolean => {
  const link = Path.join(folder, ".git")
  return lstat(link)?.isFile() === true && /^gitdir: .*[\\/]worktrees[\\/][^\\/]+$/.test(textIfAny(link).trim())
}

const listFolder = (
  git: Git,
  folder: string,
  isRepository: boolean,
  excludesFile: string
): Effect.Effect<Array<string>, VerifierError> =>
  Effect.gen(function* () {
    const questions = isRepository ? [["ls-files", "-z", "--stage"], untracked] : []
    const [staged, unlisted] = yield* Effect.forEach(questions, (args) => ask(folder, args), { concurrency: 2 })
    const others =
      (staged && unlisted) ??
      (yield* git.run(untracked, { workTree: folder, config: { "core.excludesFile": excludesFile } }))
    const files = new Set<string>()
    const nested = new Set<string>()
    for (const entry of staged ? fields(staged) : []) {
      const group = entry.startsWith("160000") ? nested : files
      group.add(entry.slice(entry.indexOf("\t") + 1))
    }
    for (const path of withoutInstalled(folder, fields(others))) {
      if (!path.endsWith("/")) files.add(path)
      else if (!isRepository || !isWorktree(Path.join(folder, path))) nested.add(path.slice(0, -1))
    }
    for (const path of nested) {
      const inner = Path.join(folder, path)
      if (!lstat(inner)?.isDirectory()) continue
      const innerFiles = yield* listFolder(git, inner, lstat(Path.join(inner, ".git")) !== undefined, excludesFile)
      for (const file of innerFiles) files.add(child(path, file))
    }
    return [...files]
  })

/**
 * The tracked and the unignored files beneath `root`, with those of submodules and nested repositories as ordinary
 * files. Some may have been deleted since git last saw them.
 */
export const list = (git: Git, location: Location, excludesFile: string): Effect.Effect<Array<string>, VerifierError> =>
  listFolder(git, location.root, location.isRepository, excludesFile)
