/** Source that the checks meet only as an old build or an installed copy of it. */
import { lstat } from "@coder/host/Disk"
import { listed } from "@coder/host/Text"
import { isSource } from "@coder/syntax/FileKinds"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import type { Result } from "./Check.js"
import { item } from "./Doubts.js"
import { mayComeFrom, type Output, outputsOf } from "./internal/builds/outputs.js"
import type { Snapshot } from "./internal/workspace/handles.js"
import type { Origin } from "./internal/workspace/origin.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { ReviewItem } from "./Verdict.js"
import type { VerifierError } from "./Verifier.js"

/** What the checks may load in place of a source. */
interface StandIn {
  /** Absolute. */
  readonly file: string
  /** The command that renews it, if that is known. */
  readonly setup?: string | undefined
}

/** One output for each kind and name is enough to tell which sources have one, and a large build has few kinds. */
const standInsAmong = (origin: Origin, outputs: ReadonlyArray<Output>) => {
  const { root, prefix } = origin.location
  const isText = ({ kind }: Output): boolean => kind === "text"
  const distinct = Object.values(Arr.groupBy(outputs, (one) => (isText(one) ? one.path : one.kind))).map(([one]) => one)
  return (path: string): StandIn | undefined => {
    const source = Path.posix.join(prefix, path)
    const built = distinct.find((output) => mayComeFrom(output, source))
    if (built !== undefined) return { file: Path.join(root, built.path) }
    const [installed] = origin.tools.flatMap(({ installedCopy }) => installedCopy?.(source) ?? [])
    return installed && { file: Path.resolve(root, installed.path), setup: installed.setup }
  }
}

/** The files of a snapshot of which the folder may hold a build or an installed copy. Watch them to learn whether it is so. */
export const suspects = (snapshot: Snapshot): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.gen(function* () {
    const { origin } = yield* backingOf(snapshot)
    const standInFor = standInsAmong(origin, outputsOf(origin))
    return (yield* snapshot.files).map(({ path }) => path).filter(standInFor)
  })

/** The watched `paths` that have a stand-in in these results, each with whether the checks opened the source itself. */
const behindStandIns = (snapshot: Snapshot, results: ReadonlyArray<Result>, paths: ReadonlyArray<string>) =>
  Effect.map(backingOf(snapshot), ({ origin }) => {
    const standInFor = standInsAmong(
      origin,
      results.flatMap(({ stale = [] }) => stale)
    )
    const opened = new Set(results.flatMap((result) => result.opened ?? paths))
    return paths.flatMap((path) => {
      const standIn = standInFor(path)
      return standIn === undefined ? [] : [{ ...standIn, path, wasOpened: opened.has(path) }]
    })
  })

const explained = (snapshot: Snapshot, paths: ReadonlyArray<string>, { file, setup }: StandIn): string =>
  `the checks never open ${listed(paths, 3)}, and load ${Path.relative(snapshot.directory, file)} as it was built earlier. ` +
  `In coder.yaml, under \`verify\`, add \`setup: [${setup === undefined ? "YOUR BUILD COMMAND" : JSON.stringify(setup)}]\`.`

/** An item for those of the watched `paths` that have changed since the build that the checks load in their place. */
export const review = (
  snapshot: Snapshot,
  results: ReadonlyArray<Result>,
  paths: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<ReviewItem>, VerifierError> =>
  Effect.gen(function* () {
    const unopened = (yield* behindStandIns(snapshot, results, paths)).filter(({ wasOpened }) => !wasOpened)
    if (unopened.length === 0) return []
    const { origin, blobs } = yield* backingOf(snapshot)
    const [now, inFolder] = [yield* blobs, yield* origin.blobs]
    const blobOf = (tree: typeof now, path: string) => tree.get(Path.posix.join(origin.location.prefix, path))?.id
    const modified = (file: string): number => lstat(file)?.mtimeMs ?? 0
    const ahead = unopened.filter(
      ({ path, file }) =>
        blobOf(now, path) !== blobOf(inFolder, path) || modified(Path.join(snapshot.directory, path)) > modified(file)
    )
    return Object.values(Arr.groupBy(ahead, ({ file, setup }) => setup ?? file)).map((same) => {
      const sources = same.map(({ path }) => path)
      const message = `The change was not run: ${explained(snapshot, sources, same[0])}`
      const content = sources.map((path) => blobOf(now, path)).join()
      return item({ kind: "stale-build", file: same[0].path, line: 1, message }, content)
    })
  })

/** Why no edit to some of the watched `paths` could reach the checks, with the cure, if that is so. */
export const outOfReach = (
  snapshot: Snapshot,
  results: ReadonlyArray<Result>,
  paths: ReadonlyArray<string>
): Effect.Effect<string | undefined> =>
  Effect.map(behindStandIns(snapshot, results, paths), (found) => {
    const groups = Object.values(Arr.groupBy(found, ({ file, setup }) => setup ?? file))
    const unread = groups.find(
      (same) => same.every(({ wasOpened }) => !wasOpened) && same.some(({ path }) => isSource(path))
    )
    const sources = unread?.map(({ path }) => path) ?? []
    return unread && `${explained(snapshot, sources, unread[0])} If those files need no change, say \`setup: []\`.`
  })
