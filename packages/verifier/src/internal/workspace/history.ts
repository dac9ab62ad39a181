/** Reads the commits of the user's repository, and never writes to it. */
import { configError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import { ask, fields, terminated } from "../../Git.js"
import { placeOf } from "./location.js"

/** A commit of the repository whose top is `root`. */
export interface Commit {
  readonly root: string
  readonly id: string
}

/** An index of our own must not start a hook, or leave its shared half in the user's repository. */
const SETTINGS = [`core.hooksPath=${Os.devNull}`, "core.splitIndex=false", "index.sparse=false"]

/** As `ask`, but a partial clone fetches nothing, and no replacement stands in for a commit. */
export const askHistory = (
  root: string,
  args: ReadonlyArray<string>,
  { index, stdin }: { readonly index?: string | undefined; readonly stdin?: string } = {}
): Effect.Effect<Buffer | undefined, VerifierError> =>
  ask(root, [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    env: { GIT_INDEX_FILE: index, GIT_NO_LAZY_FETCH: "1", GIT_NO_REPLACE_OBJECTS: "1" },
    stdin
  })

const answer = (root: string, ...args: ReadonlyArray<string>): Effect.Effect<string | undefined, VerifierError> =>
  Effect.map(askHistory(root, args), (output) => output?.toString().trim())

/** The commit that a branch, tag or other revision names, in the repository that holds `directory`. */
export const resolve = (directory: string, ref: string): Effect.Effect<Commit, VerifierError> =>
  Effect.gen(function* () {
    const base = `The base ${JSON.stringify(ref)}`
    const cure = "Name a branch, a tag or a commit, such as HEAD."
    if (ref.startsWith("-")) return yield* configError(`${base} looks like an option. ${cure}`)
    if (/\p{Cc}/u.test(ref)) return yield* configError(`${base} holds a control character. ${cure}`)
    const { root, isRepository } = yield* placeOf(directory)
    if (!isRepository) return yield* configError(`${base} needs a git repository, and ${root} is not part of one.`)
    // In one step, the suffix would become part of a search such as `:/text`.
    const object = ref.includes(":") ? yield* answer(root, "rev-parse", "--verify", "--quiet", ref) : ref
    const id = object && (yield* answer(root, "rev-parse", "--verify", "--quiet", `${object}^{commit}`))
    if (id !== undefined && /^[\da-f]+$/.test(id)) return { root, id }
    if ((yield* answer(root, "rev-parse", "--is-shallow-repository")) === "true") {
      return yield* configError(
        `${base} is not in this shallow clone. Run \`git fetch --unshallow\`, or check out with fetch-depth: 0.`
      )
    }
    const isEmpty = (yield* answer(root, "rev-list", "--all", "--max-count=1")) === ""
    return yield* configError(`${base} is not a commit of ${root}. ${isEmpty ? "It has no commit yet." : cure}`)
  })

/** The commit that was checked out before the second of `time`, by the reflog. With no reflog, it is today's. */
export const checkedOutBefore = (directory: string, time: Date): Effect.Effect<Commit, VerifierError> =>
  Effect.orElse(resolve(directory, `HEAD@{${Math.floor(time.getTime() / 1000) - 1}}`), () => resolve(directory, "HEAD"))

/** The bytes that a commit stores for a file, given by its absolute path. Undefined if it has none. */
export const read = ({ root, id }: Commit, file: string): Effect.Effect<Uint8Array | undefined, VerifierError> =>
  Effect.map(
    askHistory(root, ["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], {
      stdin: `${id}:${Path.relative(root, file).replaceAll(Path.sep, "/")}\n`
    }),
    (output) => (output?.toString("latin1", 0, 5) === "blob\n" ? output.subarray(5, -1) : undefined)
  )

/** The files that a sparse checkout leaves out. Nobody deleted them. */
export const outsideCheckout = (root: string): Effect.Effect<ReadonlySet<string>, VerifierError> =>
  Effect.gen(function* () {
    const isSparse = (yield* askHistory(root, ["config", "--bool", "core.sparseCheckout"]))?.includes("true")
    const listed = isSparse === true ? yield* askHistory(root, ["ls-files", "-z", "-t"]) : undefined
    return new Set(listed && fields(listed).flatMap((entry) => (entry.startsWith("S ") ? [entry.slice(2)] : [])))
  })

/** The files that git would check out through a program, such as Git LFS, which may download and write. */
export const filtered = (
  root: string,
  paths: ReadonlyArray<string>,
  index?: string
): Effect.Effect<ReadonlySet<string>, VerifierError> =>
  Effect.gen(function* () {
    const drivers = yield* askHistory(root, ["config", "-z", "--name-only", "--get-regexp", "^filter\\."])
    if (drivers === undefined) return new Set<string>()
    const names = new Set(fields(drivers).map((key) => key.slice("filter.".length, key.lastIndexOf("."))))
    const ask = (...options: ReadonlyArray<string>) =>
      askHistory(root, ["check-attr", ...options, "-z", "--stdin", "filter"], { index, stdin: terminated(paths) })
    const answers = [yield* ask("--cached"), yield* ask()].flatMap((output) => (output ? fields(output) : []))
    return new Set(answers.filter((_, at) => at % 3 === 0 && names.has(answers[at + 2] ?? "")))
  })
