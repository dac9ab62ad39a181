/** What the user's own commands would have, and the sandbox keeps back. */
import { attempt, lstat, textIfAny, within } from "@coder/host/Disk"
import * as Environment from "@coder/host/Environment"
import { Sandbox } from "@coder/host/Sandbox"
import { captures, digest } from "@coder/host/Text"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import { differences } from "./internal/workspace/diff.js"
import type { Snapshot } from "./internal/workspace/handles.js"
import * as Home from "./internal/workspace/home.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { VerifierError } from "./Verifier.js"

/** A variable by its name, or a file or folder by its absolute path. */
export interface Thing {
  readonly kind: "variable" | "file"
  readonly name: string
}

/** Where programs keep downloads. Tests that name it may look for files there. */
export const homeCache = (): Thing => ({ kind: "file", name: Path.join(Os.homedir(), ".cache") })

/** Whether a path is of the user's repository. To lend one would show the tests the original in place of the copy. */
export const isOriginal = (snapshot: Snapshot, path: string): Effect.Effect<boolean> =>
  Effect.map(backingOf(snapshot), ({ origin }) => within(origin.location.root, path))

/** Every command has its own of these. */
const REPLACED = new Set(["HOME", "TMPDIR", "PWD", "OLDPWD", "SHLVL", "_"])

/** The user's variables, and the ignored secrets and caches of the repository, that are not lent. */
export const all = (snapshot: Snapshot): Effect.Effect<ReadonlyArray<Thing>> =>
  Effect.gen(function* () {
    const { options } = yield* Sandbox
    const { location, withheld } = (yield* backingOf(snapshot)).origin
    const given = Environment.scrubbed(options)
    const lent = new Set(options.readable?.map((path) => lstat(path)?.ino))
    const variables = Object.keys(process.env).filter((name) => !Object.hasOwn(given, name) && !REPLACED.has(name))
    const files = withheld.map((path) => Path.join(location.root, path)).filter((path) => !lent.has(lstat(path)?.ino))
    return [
      ...variables.map((name): Thing => ({ kind: "variable", name })),
      ...files.map((name): Thing => ({ kind: "file", name }))
    ]
  })

const MOST_SECRET_BYTES = 2 ** 16

/** What code would have to say to get at it: its name, or that of a variable that a file such as `.env` sets. */
export const wordsFor = ({ kind, name }: Thing): ReadonlyArray<string> => {
  if (kind === "variable") return [name]
  const isSettings = /env/i.test(Path.basename(name)) && (lstat(name)?.size ?? 0) < MOST_SECRET_BYTES
  const variables = isSettings ? captures(textIfAny(name), /^\s*(?:export\s+)?([A-Z][A-Z\d_]{2,63})\s*=/gm) : []
  return [Path.basename(name), ...variables]
}

/** Prints each whole word of its input that a text file holds, in any case. */
const GREP = ["--literal-pathspecs", "grep", "-I", "-F", "-w", "-i", "-o", "-z", "-f", "-"]

/** The last search of a kept folder. Each hit is a path from its top, a null character, and a word. */
interface Searched {
  readonly words: string
  readonly tree: string
  readonly hits: ReadonlyArray<string>
}

/** Beyond this, the whole tree is searched, since a command line is only so long. */
const MOST_PATHS = 500

const pathOf = (hit: string): string => hit.slice(0, hit.indexOf("\0"))

/** Only the files that have changed since the last search for the same words are read. */
const hitsIn = (snapshot: Snapshot, words: string) =>
  Effect.gen(function* () {
    const { git, home } = (yield* backingOf(snapshot)).origin
    const file = Path.join(home.path, `searched-${digest(words, 1)}`)
    const last = [Home.take<Searched>(file)].find((one) => one?.words === words)
    const changed = last && (yield* differences(git, last.tree, snapshot.tree)).map(({ path }) => path)
    const paths = changed !== undefined && changed.length <= MOST_PATHS ? changed : undefined
    const output =
      paths?.length === 0
        ? ""
        : yield* git.run([...GREP, snapshot.tree, "--", ...(paths ?? [])], { stdin: words, accept: [1] })
    const found = output
      .toString()
      .split("\n")
      .filter(Boolean)
      .map((line) => line.slice(snapshot.tree.length + 1))
    const hits = [
      ...new Set([...(paths ? (last?.hits ?? []) : []).filter((hit) => !paths?.includes(pathOf(hit))), ...found])
    ]
    yield* attempt("keep a search", () => Home.save(file, { words, tree: snapshot.tree, hits } satisfies Searched))
    return hits
  })

/** For each word, as it is written, the files that hold it. */
const search = (snapshot: Snapshot, words: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { location } = (yield* backingOf(snapshot)).origin
    const hits = (yield* hitsIn(snapshot, `${words.toSorted().join("\n")}\n`)).flatMap((hit) => {
      const [place = "", word] = hit.split("\0")
      const path = location.prefix === "" ? place : Path.posix.relative(location.prefix, place)
      // A list of what to ignore names secrets, and reads none.
      return word === undefined || /(^|\/)\.\w*ignore$/.test(path) ? [] : [{ path, word }]
    })
    // Settings classes read DATABASE_URL for a field named database_url. A single word in lower case is just a word.
    const spelt = ({ word }: (typeof hits)[number]) =>
      words.includes(word) || !word.includes("_") ? word : word.toUpperCase()
    return new Map(Object.entries(Arr.groupBy(hits, spelt)).map(([word, same]) => [word, same.map(({ path }) => path)]))
  })

const searched = new WeakMap<Snapshot, Map<string, ReadonlyMap<string, ReadonlyArray<string>>>>()

/** Those of `things` that a snapshot names, each with the files that do, from the folder where commands start. */
export const mentions = (
  snapshot: Snapshot,
  things: ReadonlyArray<Thing>
): Effect.Effect<ReadonlyMap<Thing, ReadonlyArray<string>>, VerifierError> =>
  Effect.gen(function* () {
    const words = Arr.dedupe(things.flatMap(wordsFor)).filter((word) => /^[^\n]+$/.test(word))
    if (words.length === 0) return new Map()
    const known = searched.get(snapshot) ?? new Map<string, ReadonlyMap<string, ReadonlyArray<string>>>()
    const files = known.get(words.join()) ?? (yield* search(snapshot, words))
    searched.set(snapshot, known.set(words.join(), files))
    const named = things.map((thing) => [thing, wordsFor(thing).flatMap((word) => files.get(word) ?? [])] as const)
    return new Map(named.filter(([, paths]) => paths.length > 0))
  })
