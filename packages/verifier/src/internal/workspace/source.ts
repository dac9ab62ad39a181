/** Everything that is learnt about a user's folder at the first snapshot, and shared by those derived from it. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { VerifierError } from "../../Verifier.js"
import { attempt, lstat, temporaryFolder } from "../disk.js"
import { doubts } from "./doubts.js"
import * as Git from "./git.js"
import { frozenIgnores, type Ignores } from "./observe.js"
import * as Project from "./project.js"
import { survey, type Survey } from "./survey.js"
import * as Toolchains from "./toolchains.js"
import * as Trees from "./trees.js"

export interface Source extends Survey {
  readonly git: Git.Git
  readonly project: Project.Project
  /** The tree of the user's folder. */
  readonly base: string
  readonly blobs: Effect.Effect<ReadonlyMap<string, Trees.Blob>, VerifierError>
  readonly ignores: Ignores
  readonly toolchains: Toolchains.Toolchains
}

const LIMIT = { files: 500_000, gib: 4 }

const isTooLarge = (root: string, files: ReadonlyArray<string>): boolean =>
  files.length > LIMIT.files ||
  files.reduce((bytes, path) => bytes + (lstat(Path.join(root, path))?.size ?? 0), 0) > LIMIT.gib * 2 ** 30

export const open = (directory: string): Effect.Effect<Source, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    const project = yield* Project.locate(directory)
    const git = yield* Git.create(yield* temporaryFolder("workspace"))
    const excludesFile = Path.join(git.home, "excludes")
    yield* attempt("set up a private repository", () => Fs.writeFileSync(excludesFile, project.excludes))
    const listed = yield* Project.list(git, project, excludesFile)
    const found = yield* attempt(`read ${project.root}`, () => survey(project.root, listed, git.home))
    if (isTooLarge(project.root, found.files)) {
      const limit = `${LIMIT.gib} GiB or ${LIMIT.files} files`
      const message = `${project.root} is over the limit of ${limit}. Name the project's own folder, or list its data in .gitignore.`
      return yield* new VerifierError({ reason: "config", message })
    }
    for (const message of yield* attempt(`read ${project.root}`, () => doubts(project.root, found))) {
      yield* Effect.logWarning(message)
    }
    const [base, ignores, toolchains] = yield* Effect.all(
      [
        Trees.capture(git, project.root, found.files),
        frozenIgnores(git, project.root, found.files, excludesFile),
        Toolchains.detect(project, found.files)
      ],
      { concurrency: 3 }
    )
    return { ...found, git, project, base, blobs: Trees.listOnce(git, base), ignores, toolchains }
  })
