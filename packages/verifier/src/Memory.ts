/** Results that are kept between commands, each until something that could change it has changed. In doubt, the work is done again. */
import * as Environment from "@coder/host/Environment"
import { GONE, Mask, type Service } from "@coder/host/Mask"
import { Sandbox } from "@coder/host/Sandbox"
import { digest } from "@coder/host/Text"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { asset } from "./assets.js"
import type { Result } from "./Check.js"
import * as Sources from "./internal/memory/sources.js"
import { type Source, stampOf, type Stamps } from "./internal/memory/stamp.js"
import * as Store from "./internal/memory/store.js"
import type { Snapshot } from "./internal/workspace/handles.js"
import { backingOf } from "./internal/workspace/snapshot.js"
import type { VerifierError } from "./Verifier.js"
import { World } from "./World.js"

export type { Source }

/** One job's use of the memory. */
interface Session {
  /** What has changed since then may have changed under a run, and no result that rests on it is kept. */
  readonly started: number
  readonly stamps: Stamps
  /** Whether what was kept may be used. */
  readonly recalls: boolean
  /** All that the job's runs have rested on. */
  readonly sources: Map<string, Source>
}

class Current extends Context.Tag("@coder/verifier/Memory")<Current, Session>() {}

/** The disk's clock may lag this far behind ours. */
const TICK_MILLIS = 12

/** Runs a job that keeps its results, and unless it is `fresh` uses those that were kept. Nothing is kept outside such a job. */
export const during =
  ({ fresh = false }: { readonly fresh?: boolean | undefined }) =>
  <A, E, R>(job: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    Effect.flatMap(Sandbox, ({ options: { network = false, ports = [], writable = [] } }) => {
      const session = { started: Date.now() - TICK_MILLIS, stamps: new Map(), recalls: !fresh, sources: new Map() }
      const reachesOutside = network || ports.length + writable.length > 0
      return reachesOutside ? job : Effect.provideService(job, Current, session)
    })

/** Whether results are being kept. */
export const isOn: Effect.Effect<boolean> = Effect.map(Effect.serviceOption(Current), Option.isSome)

const CODER: ReadonlyArray<Source> = [
  [fileURLToPath(import.meta.url), 0],
  [asset(""), null]
]

/** Another build of coder has other names, so a value has the type that this build gave it. */
const nameOf = (key: unknown, { stamps }: Session): Effect.Effect<string> =>
  Effect.zipWith(Sandbox, World, ({ options }, world) =>
    digest(JSON.stringify([stampOf(CODER, stamps).hash, options, world, Environment.scrubbed(options), key]), 40)
  )

const inSession = <A>(use: (session: Session) => Effect.Effect<A>): Effect.Effect<A | undefined> =>
  Effect.flatMap(Effect.serviceOption(Current), Option.match({ onNone: () => Effect.succeed(undefined), onSome: use }))

const note = (session: Session, sources: ReadonlyArray<Source>): void => {
  for (const source of sources) session.sources.set(source.join("\0"), source)
}

const standing = (name: string, { stamps }: Session) =>
  Effect.map(Store.read(name), (entry) =>
    entry && stampOf(entry.sources, stamps).hash === entry.stamp ? entry : undefined
  )

/** What {@link keep} was given under this key, if the sandbox, the world and its sources are as they were. */
export const recall = <A>(key: unknown): Effect.Effect<A | undefined> =>
  inSession((session) =>
    Effect.gen(function* () {
      const entry = session.recalls ? yield* standing(yield* nameOf(key, session), session) : undefined
      if (entry === undefined || entry.unconfirmed !== undefined) return undefined
      note(session, entry.sources)
      return entry.value as A
    })
  )

/** What the code itself holds, such as the password in a test's URL, is in the kept copies already. */
const holdsSecret = (mask: Service, value: unknown): Effect.Effect<boolean> => {
  const gone = (data: unknown): number => JSON.stringify(data).split(GONE).length
  return Effect.map(mask.store(value), (stored) => stored !== value && gone(stored) > gone(value))
}

/** Options of {@link keep}. */
export interface Keeping {
  readonly sources: ReadonlyArray<Source>
  /** For a result that may be flaky: its gist. It is recalled only once the same has been kept twice running. */
  readonly gist?: string | undefined
}

/** Keeps plain data, unless it holds a secret or came from a run with no sandbox, which could have read anything. */
export const keep = (key: unknown, value: unknown, { sources, gist }: Keeping): Effect.Effect<void> =>
  inSession((session) =>
    Effect.gen(function* () {
      note(session, sources)
      if ((yield* Effect.orElseSucceed((yield* Sandbox).isolation, () => "process")) === "process") return
      const mask = yield* Effect.serviceOption(Mask)
      if (Option.isSome(mask) && (yield* holdsSecret(mask.value, value))) return
      const { hash, newest } = stampOf(sources, session.stamps)
      if (newest >= session.started) return
      const name = yield* nameOf(key, session)
      const isRepeat = gist !== undefined && (yield* standing(name, session))?.unconfirmed === gist
      yield* Store.write(name, { sources, stamp: hash, value, unconfirmed: isRepeat ? undefined : gist })
    })
  )

/** Drops what was kept under this key, as when a fresh run has come out otherwise. */
export const forget = (key: unknown): Effect.Effect<void> =>
  inSession((session) => Effect.flatMap(nameOf(key, session), Store.remove))

/** Says that the job's answer rests on these, though they come from a run that is not kept. */
export const restOn = (sources: ReadonlyArray<Source>): Effect.Effect<void> =>
  inSession((session) => Effect.sync(() => note(session, sources)))

/** Every file of the folder that a snapshot was taken of. */
export const ofFolder = (snapshot: Snapshot): Effect.Effect<ReadonlyArray<Source>> =>
  Effect.map(backingOf(snapshot), ({ origin }) => Sources.ofFolder(origin))

/** All that this job has rested on so far. */
export const ofJob: Effect.Effect<ReadonlyArray<Source>> = Effect.map(Effect.serviceOption(Current), (session) =>
  Option.toArray(session).flatMap(({ sources }) => [...sources.values()])
)

/** With more ignored files than this, a run is taken to use them all. */
const MOST_WATCHED = 500

const HEAD = ".git/HEAD"

const ignoredIn = (snapshot: Snapshot) =>
  Effect.map(backingOf(snapshot), ({ origin: { generated, location } }) => {
    const fromStart = (path: string): string => Path.posix.relative(location.prefix, path)
    const copies = generated.flatMap(([path, { kind }]) => (kind === "copy" ? [fromStart(path)] : []))
    return {
      copies,
      head: fromStart(HEAD),
      watched: [fromStart(HEAD), ...(copies.length > MOST_WATCHED ? [] : copies)]
    }
  })

/** The files of a copy that are no part of its snapshot. Watch them in a run, so that {@link ofRun} knows which it used. */
export const watched = (snapshot: Snapshot): Effect.Effect<ReadonlyArray<string>> =>
  Effect.map(ignoredIn(snapshot), (ignored) => ignored.watched)

/** What these results rest on, beyond their snapshot. */
export const ofRun = (snapshot: Snapshot, results: ReadonlyArray<Result>): Effect.Effect<ReadonlyArray<Source>> =>
  Effect.gen(function* () {
    const { origin } = yield* backingOf(snapshot)
    const { copies, head, watched: seen } = yield* ignoredIn(snapshot)
    const opened = new Set(results.flatMap((result) => result.opened ?? seen))
    const used = copies.filter((path) => opened.has(path) || copies.length > MOST_WATCHED)
    return [
      ...used.map((path): Source => [Path.join(snapshot.directory, path), 0]),
      ...(opened.has(head) ? Sources.ofGit(origin.location.root) : []),
      ...Sources.ofWorld(origin, (yield* Sandbox).options, results)
    ]
  })

/** What tells a snapshot's copies from any other's, but for its content: their place, their level, and the names of what is ignored. */
export const placeOf = (snapshot: Snapshot): Effect.Effect<unknown, VerifierError> =>
  Effect.gen(function* () {
    const { generated, shared, withheld } = (yield* backingOf(snapshot)).origin
    const ignored = generated.map(([path, node]) => (node.kind === "link" ? [path, node.target] : path))
    const level = yield* (yield* Sandbox).isolation
    return [snapshot.directory, level, ignored, shared.map(({ path, source }) => [path, source]), withheld]
  })

/** What stands for the content of the files of a snapshot that `wanted` picks. */
export const contentOf = (
  snapshot: Snapshot,
  wanted: (path: string) => boolean
): Effect.Effect<unknown, VerifierError> =>
  Effect.gen(function* () {
    const { origin, blobs } = yield* backingOf(snapshot)
    const { prefix } = origin.location
    return [...(yield* blobs)].filter(([path]) => wanted(prefix === "" ? path : Path.posix.relative(prefix, path)))
  })
