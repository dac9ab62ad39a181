/** Everything that is learnt about a user's folder at the first snapshot, and shared by those derived from it. */
import { attempt, lstat, parents } from "@coder/host/Disk"
import type { VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import * as Git from "../../Git.js"
import * as Journal from "../../Journal.js"
import type { Project, Tools } from "../../languages/project.js"
import { projects } from "../../Runners.js"
import { capture } from "./capture.js"
import { outsideCheckout } from "./history.js"
import * as Home from "./home.js"
import * as Location from "./location.js"
import { frozenIgnores, type Ignores } from "./observe.js"
import { survey, type Survey } from "./survey.js"
import type * as Trees from "./trees.js"

/** Options of `Workspace.snapshot`. */
export interface Options {
  /** The programs that its commands will start. The project may be installed in the environment of one. */
  readonly programs?: ReadonlyArray<string> | undefined
  /** Keeps its copies and built dependencies in the cache, so that the next snapshot of the folder starts from them. */
  readonly kept?: boolean | undefined
}

export interface Opened extends Tools {
  readonly language: Project
}

/** Asks each language what its programs need in the copies of one repository. */
const openTools = (
  location: Location.Location,
  { files, shared }: Survey,
  programs: ReadonlyArray<string>
): Effect.Effect<Array<Opened>, VerifierError> =>
  Effect.forEach(
    projects,
    (language) =>
      Effect.gen(function* () {
        const dependencies = shared.filter(({ owner }) => owner === language)
        const tools = yield* language.open({ ...location, files, shared, dependencies, programs })
        return { ...tools, language, readable: (tools.readable ?? []).filter((path) => Fs.existsSync(path)) }
      }),
    { concurrency: "unbounded" }
  )

export interface Origin extends Survey {
  readonly home: Home.Home
  readonly git: Git.Git
  readonly location: Location.Location
  /** The tree of the user's folder. */
  readonly base: string
  readonly blobs: Effect.Effect<ReadonlyMap<string, Trees.Blob>, VerifierError>
  /** The tracked files that a sparse checkout leaves out, and the folders that hold them. */
  readonly sparse: { readonly files: ReadonlySet<string>; readonly folders: ReadonlySet<string> }
  readonly ignores: Ignores
  readonly tools: ReadonlyArray<Opened>
}

export const open = (
  directory: string,
  { programs = [], kept = false }: Options
): Effect.Effect<Origin, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    const location = yield* Location.locate(directory)
    yield* Journal.recover(location.directory)
    const home = yield* Home.open(location.root, kept)
    const git = yield* Git.create(home.path)
    const excludesFile = Path.join(git.home, "excludes")
    yield* attempt("set up a private repository", () => Fs.writeFileSync(excludesFile, location.excludes))
    const listed = yield* Location.list(git, location, excludesFile)
    const found = yield* attempt(`read ${location.root}`, () => survey(location.root, listed, git.home))
    const [{ tree: base, blobs }, ignores, tools] = yield* Effect.all(
      [
        capture(git, home, location.root, found.files),
        frozenIgnores(git, location.root, found.files, excludesFile),
        openTools(location, found, programs)
      ],
      { concurrency: 3 }
    )
    const leftOut = found.leftOut.map(([path, reason]) => `${path} is left out of copies: ${reason}.`)
    for (const message of [...leftOut, ...tools.flatMap(({ warnings = [] }) => warnings)])
      yield* Effect.logWarning(message)
    const isPartial = location.isRepository && listed.length > found.files.length
    const absent = isPartial ? [...(yield* outsideCheckout(location.root))] : []
    const files = new Set(absent.filter((path) => !lstat(Path.join(location.root, path))))
    const sparse = { files, folders: new Set([...files].flatMap(parents)) }
    return { ...found, sparse, home, git, location, base, blobs: Effect.succeed(blobs), ignores, tools }
  })
