/** A run of a repository's checks in their world. If the tests load a build, that is made again first. */
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { posix } from "node:path"
import * as Check from "./Check.js"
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
  setup: ReadonlyArray<Argv>
  /** Builds that the checks open, as a linter or a search for tests does, and do as well without. */
  readonly unneeded: Set<string>
}

const learnt = new WeakMap<Origin, Learnt>()

const outcomeOf = ({ results }: Sequence): string =>
  JSON.stringify(
    results.map(({ exitCode, tests, output }) => [
      exitCode,
      tests?.map(({ id, status, message }) => JSON.stringify([id, status, message])).sort() ?? (exitCode && output)
    ])
  )

const isSame = (a: Argv, b: Argv): boolean => Check.display(a) === Check.display(b)

/** Runs the commands in order on a copy, which lasts for the scope. */
export const run = (
  snapshot: Snapshot,
  options: Options
): Effect.Effect<Ran, VerifierError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const { setup } = yield* World
    if (setup !== undefined) return { ...(yield* sequence(snapshot, setup, options)), rebuilt: [] }

    const { origin } = yield* backingOf(snapshot)
    const known = learnt.get(origin) ?? { setup: [], unneeded: new Set<string>() }
    learnt.set(origin, known)
    const rebuilt = known.setup
    const first = yield* sequence(snapshot, rebuilt, options)
    const stillStale = (result: Check.Result) => result.stale?.filter(({ path }) => !known.unneeded.has(path)) ?? []
    const asItWent = (): Ran => ({
      ...first,
      rebuilt,
      results: first.results.map((result) => (result.stale ? { ...result, stale: stillStale(result) } : result))
    })
    const stale = first.results.flatMap(stillStale)
    const builds = stale.length === 0 ? [] : Arr.differenceWith(isSame)(yield* commandsFor(snapshot, stale), rebuilt)
    if (builds.length === 0) return asItWent()

    const paths = stale.map(({ path }) => posix.relative(origin.location.prefix, path))
    const without = [...(options.without ?? []), ...paths]
    if (outcomeOf(yield* Effect.scoped(sequence(snapshot, rebuilt, { ...options, without }))) === outcomeOf(first)) {
      const isWhole = options.only === undefined && first.results.length === options.commands.length
      if (isWhole) for (const { path } of stale) known.unneeded.add(path)
      return asItWent()
    }
    known.setup = Arr.unionWith(known.setup, builds, isSame)
    yield* Effect.logInfo(
      `The checks load ${paths[0]}, so each run starts with ${builds.map(Check.display).join(" and ")}. ` +
        "To change that, set `verify.setup` in coder.yaml."
    )
    return yield* run(snapshot, options)
  })
