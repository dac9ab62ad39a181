/** What the user's own commands would have, and the sandbox keeps back. */
import { lstat } from "@coder/host/Disk"
import * as Environment from "@coder/host/Environment"
import { Sandbox } from "@coder/host/Sandbox"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import type { Snapshot } from "./internal/workspace/handles.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { VerifierError } from "./Verifier.js"

/** A variable by its name, or a file or folder by its absolute path. */
export interface Thing {
  readonly kind: "variable" | "file"
  readonly name: string
}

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

/** What code would have to say to get at it. */
export const wordFor = ({ kind, name }: Thing): string => (kind === "file" ? Path.basename(name) : name)

/** Prints each whole word of its input that a text file holds, in any case. */
const GREP = ["--literal-pathspecs", "grep", "-I", "-F", "-w", "-i", "-o", "-z", "-f", "-"]

/** Beyond this, the whole tree is searched, since a command line is only so long. */
const MOST_PATHS = 1000

/** The files of a snapshot that name each thing, from the folder where commands start. `among` narrows the search. */
export const mentions = (
  snapshot: Snapshot,
  things: ReadonlyArray<Thing>,
  among?: ReadonlyArray<string>
): Effect.Effect<ReadonlyMap<Thing, ReadonlyArray<string>>, VerifierError> =>
  Effect.gen(function* () {
    const searched = things.filter((thing) => /^[^\n]+$/.test(wordFor(thing)))
    if (searched.length === 0 || among?.length === 0) return new Map()
    const { git, location } = (yield* backingOf(snapshot)).origin
    const paths = among === undefined || among.length > MOST_PATHS ? [] : among
    const output = yield* git.run(
      [...GREP, snapshot.tree, "--", ...paths.map((path) => Path.posix.join(location.prefix, path))],
      { stdin: searched.map((thing) => `${wordFor(thing)}\n`).join(""), accept: [1] }
    )
    const hits = [...new Set(output.toString().split("\n"))].flatMap((line) => {
      const [place = "", word] = line.split("\0")
      const path = Path.posix.relative(location.prefix, place.slice(snapshot.tree.length + 1))
      return word === undefined ? [] : [{ path, word }]
    })
    // Settings classes read DATABASE_URL for a field named database_url. A single word in lower case is just a word.
    const names = (word: string, thing: Thing): boolean =>
      word === wordFor(thing) || (thing.kind === "variable" && word.includes("_") && word.toUpperCase() === thing.name)
    const isAmong = (path: string): boolean =>
      among === undefined || paths.length > 0 || among.some((one) => path === one || path.startsWith(`${one}/`))
    return new Map(
      searched.flatMap((thing) => {
        const files = hits.filter(({ path, word }) => names(word, thing) && isAmong(path)).map(({ path }) => path)
        return files.length === 0 ? [] : [[thing, files] as const]
      })
    )
  })
