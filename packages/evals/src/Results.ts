/** A results file. Rows are only appended, and a later row for a task takes the place of an earlier one, but for its spend. */
import * as Outputs from "@coder/jobs/Outputs"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { randomUUID } from "node:crypto"
import lockfile from "proper-lockfile"
import { EvalError } from "./EvalError.js"
import * as Lines from "./internal/lines.js"
import { Row, tries, type Try } from "./Row.js"

const all = (path: string): Stream.Stream<{ readonly line: Lines.Line; readonly row: Row }, EvalError> =>
  Lines.read(path).pipe(
    Stream.filter((line) => !Lines.isTorn(line)),
    Stream.mapEffect((line) =>
      Either.mapBoth(Either.flatMap(Lines.parse(line.bytes), Lines.decode(Row)), {
        onRight: (row) => ({ line, row }),
        onLeft: (problem) =>
          new EvalError({
            reason: "usage",
            message: `${path} does not hold results of coder eval (line ${line.number}: ${problem}). Name another file.`
          })
      })
    )
  )

interface Latest {
  readonly line: number
  readonly own: ReadonlyArray<Try>
  /** Those of the rows above it. */
  readonly replaced: ReadonlyArray<Try>
}

const latestRows = (path: string): Effect.Effect<ReadonlyMap<string, Latest>, EvalError> =>
  Effect.suspend(() =>
    Stream.runFold(all(path), new Map<string, Latest>(), (latest, { line, row }) => {
      const { replaced = [], own = [] } = latest.get(row.id) ?? {}
      return latest.set(row.id, { line: line.number, own: tries(row), replaced: [...replaced, ...own] })
    })
  )

/** The latest line of each task. `earlier` is its new value for that field, if it replaces any line. */
const current = (path: string) =>
  Stream.flatMap(latestRows(path), (latest) =>
    Stream.flatMap(all(path), ({ line, row }) => {
      const last = latest.get(row.id)
      if (last?.line !== line.number) return Stream.empty
      const earlier = last.replaced.length === 0 ? undefined : [...last.replaced, ...(row.earlier ?? [])]
      return Stream.succeed({ line, row, earlier })
    })
  )

/** The latest row of each task. */
export const read = (path: string): Stream.Stream<Row, EvalError> =>
  Stream.map(current(path), ({ row, earlier }) => (earlier === undefined ? row : { ...row, earlier }))

const writing = (path: string) =>
  Effect.mapError(
    ({ message }: Error) => new EvalError({ reason: "write", message: `cannot write ${path}: ${message}` })
  )

/** Rewrites the file with one whole line a task, unless it is like that already. */
const settle = (path: string): Effect.Effect<void, EvalError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const kept = new Set([...(yield* latestRows(path)).values()].map(({ line }) => line))
    const stray = yield* Stream.runHead(
      Stream.filter(Lines.read(path), (line) => !line.ended || !kept.has(line.number))
    )
    if (Option.isNone(stray)) return
    if (kept.size === 0) {
      // With no whole row, nothing shows that the torn line is coder's.
      for (const note of yield* writing(path)(Outputs.replace(path, ""))) yield* Effect.logInfo(note)
      return
    }
    const real = yield* writing(path)(fs.realPath(path))
    const lines = Stream.map(current(path), ({ line: { bytes }, earlier }) => {
      // From the line itself, which has more fields than a `Row` names.
      const amended = earlier && JSON.stringify(Object.assign({}, Either.getOrThrow(Lines.parse(bytes)), { earlier }))
      return Buffer.concat([Buffer.from(amended ?? bytes), Buffer.from("\n")])
    })
    const draft = `${real}.${randomUUID()}.tmp`
    yield* fs.stat(real).pipe(
      Effect.flatMap(({ mode }) => Stream.run(lines, fs.sink(draft, { mode }))),
      Effect.zipRight(fs.rename(draft, real)),
      Effect.onError(() => Effect.ignore(fs.remove(draft))),
      writing(path)
    )
  })

/** A killed run's lock goes stale after this long, so the next run waits a little longer before it gives up. */
const STALE_LOCK_MS = 5000

const lock = (path: string, onLost: () => void): Effect.Effect<unknown, EvalError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: () =>
        lockfile.lock(path, {
          stale: STALE_LOCK_MS,
          retries: { retries: 28, factor: 1, minTimeout: 250 },
          onCompromised: onLost
        }),
      catch: () =>
        new EvalError({
          reason: "usage",
          message: `another run is writing ${path}. Wait for it, or name another file.`
        })
    }),
    (release) => Effect.ignore(Effect.tryPromise(() => release()))
  )

/** A results file that this run holds. */
export interface Held {
  readonly append: (row: Row) => Effect.Effect<void, EvalError>
  /** Fails once another run has taken the file, as one may while this one is suspended. Nothing more is written then. */
  readonly lost: Effect.Effect<never, EvalError>
}

/** Takes the file for the scope, creating it if need be. */
export const open = (path: string): Effect.Effect<Held, EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const append = (text: string) => writing(path)(fs.writeFileString(path, text, { flag: "a" }))
    yield* append("")
    const lost = yield* Deferred.make<never, EvalError>()
    const message = `another run took over ${path} while this one was suspended, so this one has stopped.`
    yield* lock(path, () => Deferred.unsafeDone(lost, new EvalError({ reason: "write", message })))
    const held = Effect.whenEffect(lost, Deferred.isDone(lost))
    yield* Effect.acquireRelease(settle(path), () => Effect.ignore(Effect.zipRight(held, settle(path))))
    const turn = yield* Effect.makeSemaphore(1)
    return {
      lost,
      append: ({ id, ...rest }) =>
        Effect.zipRight(held, append(`${JSON.stringify({ id, ...rest })}\n`)).pipe(
          turn.withPermits(1),
          Effect.uninterruptible
        )
    }
  })
