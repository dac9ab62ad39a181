/** One run on one copy: its services start, then its set-up runs, then its checks. */
import { attempt, remove } from "@coder/host/Disk"
import type { Served } from "@coder/host/Sandbox"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as Path from "node:path"
import * as Check from "../../../Check.js"
import { inTurn } from "../../../SharedState.js"
import type { VerifierError } from "../../../Verifier.js"
import { World } from "../../../World.js"
import { watchBuilds, type Watcher } from "../../builds/loaded.js"
import { isCompiledFrom, type Output } from "../../builds/outputs.js"
import type { Copy, Snapshot } from "../../workspace/handles.js"
import { backingOf } from "../../workspace/snapshot.js"

type Argv = ReadonlyArray<string>

/** What to run, and what to learn of it. */
export interface Options extends Pick<Check.Options, "timeout" | "watch" | "trace" | "traceFiles"> {
  readonly commands: ReadonlyArray<Argv>
  /** For each command, the tests to keep to, if not all. */
  readonly only?: ReadonlyArray<Check.Options["only"]> | undefined
  /** Whether it must be a copy that nothing else has used. */
  readonly fresh?: boolean | undefined
  /** Files to remove from the copy first, ignored ones too. */
  readonly without?: ReadonlyArray<string> | undefined
  readonly stopAfter?: ((result: Check.Result, index: number) => boolean) | undefined
}

export interface Sequence {
  readonly copy: Copy
  /** One for each command, up to the one that stopped the run. */
  readonly results: ReadonlyArray<Check.Result>
  /** The service or set-up command that failed, so that no check started. */
  readonly obstacle: Check.Result | undefined
  /** The builds that a set-up command loaded before anything had made them again. */
  readonly staleInSetup: ReadonlyArray<Output>
  /** How long it took. */
  readonly millis: number
}

/** How a check ends when something that must come before it has failed. */
const unreached = (failed: Check.Result): Check.Result => {
  const note = `\ncoder: the checks did not start, because the set-up command ${Check.display(failed.argv)} failed\n`
  return {
    ...failed,
    exitCode: failed.exitCode || -1,
    runner: null,
    tests: null,
    output: failed.output + note,
    outputBytes: failed.outputBytes + Buffer.byteLength(note)
  }
}

/** The services that are ready, or the failure of the first that is not. */
const startServices = (copy: Copy, { timeout }: Options) =>
  Effect.gen(function* () {
    const services: Array<Served> = []
    for (const { command, port } of (yield* World).services ?? []) {
      const started = yield* Check.serve(copy, command, port, { timeout, services: [...services] })
      if ("socket" in started) {
        services.push(started)
        continue
      }
      const broken = `its service never took a connection on port ${port}: ${Check.ending(started)}`
      return { services, failure: { ...started, broken } }
    }
    return { services, failure: undefined }
  })

const inOrder = (copy: Copy, setup: ReadonlyArray<Argv>, builds: Watcher, options: Options) =>
  Effect.gen(function* () {
    const { timeout, watch, trace, traceFiles } = options
    const { services, failure } = yield* startServices(copy, options)
    const shared = { timeout, watch, traceFiles, services }
    const before: Array<Check.Result> = []
    let obstacle: Check.Result | undefined = failure
    for (const argv of setup) {
      if (obstacle !== undefined) break
      const result = yield* Check.run(copy, argv, shared)
      before.push({ ...result, stale: builds.stale(new Set(result.opened)) })
      if (result.exitCode !== 0) obstacle = result
    }
    const results: Array<Check.Result & { readonly openedInSetup: ReadonlyArray<string> }> = []
    for (const [index, argv] of options.commands.entries()) {
      const own = obstacle
        ? unreached(obstacle)
        : yield* Check.run(copy, argv, { ...shared, trace, only: options.only?.[index] })
      const all = [...(index === 0 ? before : []), own]
      const result = {
        ...own,
        argv,
        opened: own.opened ?? [],
        loaded: all.flatMap(({ loaded = [] }) => loaded),
        openedInSetup: before.flatMap(({ opened = [] }) => opened),
        ...(all.some(({ connections }) => connections) && {
          connections: all.flatMap(({ connections = [] }) => connections)
        }),
        ...(traceFiles && { sought: all.flatMap(({ sought = [] }) => sought) })
      }
      results.push(result)
      if (options.stopAfter?.(result, index) === true) break
    }
    return { results, obstacle, staleInSetup: before.flatMap(({ stale = [] }) => stale) }
  }).pipe(Effect.scoped)

/** The copy lasts for the scope. */
export const sequence = (
  snapshot: Snapshot,
  setup: ReadonlyArray<Argv>,
  options: Options
): Effect.Effect<Sequence, VerifierError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const copy = yield* snapshot.copy({ fresh: options.fresh, checks: options.commands })
    for (const path of options.without ?? [])
      yield* attempt("prepare a copy", () => remove(Path.join(copy.directory, path)))
    const builds = watchBuilds((yield* backingOf(snapshot)).origin, copy.directory)
    const watch = [...new Set([...(options.watch ?? []), ...builds.paths])]
    const started = yield* Clock.currentTimeMillis
    const ran = yield* inTurn(
      snapshot,
      options.timeout,
      inOrder(copy, setup, builds, { ...options, watch }),
      ({ results }) => results
    )
    const millis = (yield* Clock.currentTimeMillis) - started
    const removed = new Set(options.without)
    const askedAmong = (paths: ReadonlySet<string>) => options.watch?.filter((path) => paths.has(path))
    const results = ran.results.map(({ opened = [], openedInSetup, ...result }): Check.Result => {
      const byCheck = new Set(opened.filter((path) => !removed.has(path)))
      const stale = builds.stale(byCheck)
      // A build may read a source, fail to compile it, and still exit with 0, as one of an optional extension does.
      const inSetup = openedInSetup.filter((path) => !stale.some((output) => isCompiledFrom(output, path)))
      const asked = askedAmong(new Set([...byCheck, ...inSetup]))
      return { ...result, ...(asked && { opened: asked }), ...(stale.length > 0 && { stale }) }
    })
    return { ...ran, copy, results, millis }
  })
