/** The difference between two trees. */
import { attempt } from "@coder/host/Disk"
import { once } from "@coder/host/Once"
import { isText } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fields, type Git } from "../../Git.js"
import { type Change, empty, type Patch } from "../../Patch.js"
import type { VerifierError } from "../../Verifier.js"
import type { Location } from "./location.js"

/** One side of a changed path. */
export interface Side {
  readonly mode: string
  readonly id: string
}

export interface Difference {
  /** Relative to the root. */
  readonly path: string
  readonly before: Side | null
  readonly after: Side | null
}

const diffTree = ["diff-tree", "-r", "--no-renames"]

const side = (mode = "", id = ""): Side | null => (mode === "000000" ? null : { mode, id })

/** A candidate's changes are asked for when it is judged, and again when it is copied. */
const remembered = new WeakMap<Git, Map<string, ReadonlyArray<Difference>>>()

export const differences = (
  git: Git,
  from: string,
  to: string
): Effect.Effect<ReadonlyArray<Difference>, VerifierError> =>
  Effect.gen(function* () {
    const known = remembered.get(git) ?? new Map<string, ReadonlyArray<Difference>>()
    remembered.set(git, known)
    const answer = from === to ? [] : known.get(from + to)
    if (answer !== undefined) return answer
    const output = fields(yield* git.run([...diffTree, "--raw", "-z", from, to]))
    const found = Array.from({ length: output.length / 2 }, (_, index) => {
      const [oldMode, newMode, oldId, newId] = (output[2 * index] ?? "").slice(1).split(" ")
      return { path: output[2 * index + 1] ?? "", before: side(oldMode, oldId), after: side(newMode, newId) }
    })
    known.set(from + to, found)
    return found
  })

const sections = (diff: Buffer): Array<Buffer> =>
  diff
    .toString("latin1")
    .split(/(?<=\n)(?=diff --git )/)
    .map((section) => Buffer.from(section, "latin1"))

const text = (git: Git, { outerPrefix }: Location, from: string, to: string): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const outer = outerPrefix === "" ? "" : `${outerPrefix}/`
    const args = [...diffTree, "--patch", "--binary", `--src-prefix=a/${outer}`, `--dst-prefix=b/${outer}`, from, to]
    const plain = yield* git.run(args)
    if (isText(plain)) return plain.toString()
    // A string cannot carry lines in another encoding, so those files travel as binary patches.
    const attributes = Path.join(git.home, "binary-attributes")
    yield* attempt("write a diff", () => Fs.existsSync(attributes) || Fs.writeFileSync(attributes, "* -diff\n"))
    const binary = sections(yield* git.run(args, { config: { "core.attributesFile": attributes } }))
    return sections(plain)
      .map((section, index) => (isText(section) ? section : binary[index]))
      .join("")
  })

const patchOf = (git: Git, location: Location, from: string, to: string): Effect.Effect<Patch, VerifierError> =>
  Effect.gen(function* () {
    const [changed, counts, diff] = yield* Effect.all(
      [differences(git, from, to), git.run([...diffTree, "--numstat", "-z", from, to]), text(git, location, from, to)],
      { concurrency: 3 }
    )
    const lines = fields(counts)
    const changes = changed.map(({ path, before, after }, index): Change => {
      const [added, removed] = (lines[index] ?? "").split("\t")
      return {
        path: Path.posix.relative(`/${location.prefix}`, `/${path}`),
        status: before === null ? "added" : after === null ? "deleted" : "modified",
        oldMode: before?.mode ?? null,
        newMode: after?.mode ?? null,
        linesAdded: Number(added) || 0,
        linesRemoved: Number(removed) || 0,
        binary: added === "-"
      }
    })
    return { diff, changes }
  })

const patches = new WeakMap<Git, Map<string, Effect.Effect<Patch, VerifierError>>>()

/** The judge's steps each ask for the patch that they are about. */
const MOST_PATCHES = 16

export const patch = (git: Git, location: Location, from: string, to: string): Effect.Effect<Patch, VerifierError> => {
  if (from === to) return Effect.succeed(empty)
  const known = patches.get(git) ?? new Map<string, Effect.Effect<Patch, VerifierError>>()
  const made = known.get(from + to) ?? once(patchOf(git, location, from, to))
  if (known.size >= MOST_PATCHES) known.clear()
  patches.set(git, known.set(from + to, made))
  return made
}
