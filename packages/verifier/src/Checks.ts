/** A run of a repository's checks in their world. If the tests load a build, that is made again first. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import { posix } from "node:path"
import * as Check from "./Check.js"
import * as Commits from "./Commits.js"
import { commandsFor } from "./internal/builds/commands.js"
import { type Options, type Sequence, sequence } from "./internal/testing/command/sequence.js"
import type { Snapshot } from "./internal/workspace/handles.js"
import type { Origin } from "./internal/workspace/origin.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { VerifierError } from "./Verifier.js"
import { World } from "./World.js"

export type { Options } from "./internal/testing/command/sequence.js"

type Argv = ReadonlyArray<string>

/** How a run went. */
export interface Ran extends Sequence {
  /** The commands that went first, unasked, because the tests load what they build. */
  readonly rebuilt: ReadonlyArray<Argv>
}

/** What earlier runs have shown of a folder's builds. */
interface Learnt {
  builds: ReadonlyArray<Argv>
  /** Commands that fail whatever the source says, as for want of a compiler. */
  unusable: ReadonlyArray<Argv>
  /** Builds that the checks open, as a linter or a search for tests does, and do as well without. */
  readonly unneeded: Set<string>
}

const learnt = new WeakMap<Origin, Learnt>()

const MOST_LAYERS = 8

const outcomeOf = ({ results }: Sequence): string =>
  JSON.stringify(
    results.map(({ exitCode, tests, output }) => [
      exitCode,
      tests?.map(({ id, status, message }) => JSON.stringify([id, status, message])).sort() ?? (exitCode && output)
    ])
  )

const isSame = (a: Argv, b: Argv): boolean => Check.display(a) === Check.display(b)

/**
 * Whether a build works in the sandbox at all: on the user's folder, or else on its last commit. If it does, its failure on
 * another snapshot is that snapshot's fault.
 */
const works = (snapshot: Snapshot, builds: ReadonlyArray<Argv>, { timeout }: Options) =>
  Effect.gen(function* () {
    const { origin, derive } = yield* backingOf(snapshot)
    const own = derive(origin.base)
    const head = Effect.flatMap(Commits.resolve(own.directory, "HEAD"), (commit) => Commits.snapshotAt(own, commit))
    const others = [own, ...Option.toArray(yield* Effect.option(head))].filter(({ tree }) => tree !== snapshot.tree)
    return yield* Effect.exists(others, (other) =>
      Effect.map(Effect.scoped(sequence(other, builds, { timeout, commands: [] })), ({ obstacle }) => !obstacle)
    )
  })

/** Runs the commands in order on a copy, which lasts for the scope. */
export const run = (
  snapshot: Snapshot,
  options: Options
): Effect.Effect<Ran, VerifierError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const { setup } = yield* World
    const { origin } = yield* backingOf(snapshot)
    const known: Learnt = learnt.get(origin) ?? { builds: [], unusable: [], unneeded: new Set() }
    learnt.set(origin, known)
    const after = (builds: ReadonlyArray<Argv>, how = options) => sequence(snapshot, [...builds, ...(setup ?? [])], how)
    const isNeeded = ({ path }: { readonly path: string }): boolean => !known.unneeded.has(path)
    const told = (ran: Sequence, rebuilt: ReadonlyArray<Argv>): Ran => ({
      ...ran,
      rebuilt,
      results: ran.results.map((result) =>
        result.stale ? { ...result, stale: result.stale.filter(isNeeded) } : result
      )
    })
    const earlier = known.builds
    const first = yield* after(earlier)
    const stale =
      setup?.length === 0
        ? []
        : [first.staleInSetup, ...first.results.map(({ stale = [] }) => stale)].flat().filter(isNeeded)
    const tried = [...earlier, ...known.unusable, ...(setup ?? [])]
    const builds =
      stale.length === 0 ? [] : Arr.differenceWith(isSame)(yield* commandsFor(snapshot, stale, options.commands), tried)
    if (builds.length === 0) return told(first, earlier)

    const paths = stale.map(({ path }) => posix.relative(origin.location.prefix, path))
    const without = [...(options.without ?? []), ...paths]
    if (outcomeOf(yield* Effect.scoped(after(earlier, { ...options, without }))) === outcomeOf(first)) {
      const isWhole = options.only === undefined && first.results.length === options.commands.length
      if (isWhole) for (const { path } of stale) known.unneeded.add(path)
      return told(first, earlier)
    }
    let all = Arr.dedupeWith([...builds, ...earlier], isSame)
    let again = yield* after(all)
    // One package's build may load another's, which must then go first.
    for (let round = 0; round < MOST_LAYERS; round++) {
      const beneath = yield* commandsFor(snapshot, again.staleInSetup, options.commands)
      const order = Arr.dedupeWith(
        [...Arr.differenceWith(isSame)(beneath, [...known.unusable, ...(setup ?? [])]), ...all],
        isSame
      )
      if (order.map(Check.display).join() === all.map(Check.display).join()) break
      again = yield* after((all = order))
    }
    const shown = all.map(Check.display).join(" and ")
    if (again.obstacle !== undefined && !(yield* works(snapshot, all, options))) {
      known.unusable = [...known.unusable, ...builds]
      const why = again.obstacle.output.trim().split("\n").at(-1)
      yield* Effect.logWarning(
        `The checks load ${paths[0]} as it is, since ${shown} does not work in the sandbox: ${why}`
      )
      return told(first, earlier)
    }
    known.builds = all
    yield* Effect.logInfo(
      `The checks load ${paths[0]}, so each run starts with ${shown}. \`verify.setup\` changes that.`
    )
    return told(again, all)
  })
