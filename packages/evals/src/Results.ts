/** A results file. Rows are only appended, and a later row for a task takes the place of an earlier one. */
import { FileSystem } from "@effect/platform/FileSystem"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import lockfile from "proper-lockfile"
import { EvalError } from "./EvalError.js"
import * as Lines from "./internal/lines.js"
import { Row } from "./Row.js"

const ROW_START = '{"id":'

/** What a kill in the middle of a write leaves. */
const isTorn = ({ ended, bytes }: Lines.Line): boolean =>
  !ended && ROW_START.startsWith(bytes.toString("utf8", 0, ROW_START.length)) && Either.isLeft(Lines.parse(bytes))

const all = (path: string): Stream.Stream<{ readonly line: Lines.Line; readonly row: Row }, EvalError> =>
  Lines.read(path).pipe(
    Stream.filter((line) => !isTorn(line)),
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

const latestLines = (path: string): Effect.Effect<ReadonlyMap<string, number>, EvalError> =>
  Effect.suspend(() =>
    Stream.runFold(all(path), new Map<string, number>(), (last, { line, row }) => last.set(row.id, line.number))
  )

const current = (path: string) =>
  Stream.flatMap(latestLines(path), (last) =>
    Stream.filter(all(path), ({ line, row }) => last.get(row.id) === line.number)
  )

/** The latest row of each task. */
export const read = (path: string): Stream.Stream<Row, EvalError> => Stream.map(current(path), ({ row }) => row)

const writing = (path: string) =>
  Effect.mapError(
    ({ message }: Error) => new EvalError({ reason: "write", message: `cannot write ${path}: ${message}` })
  )

/** Rewrites the file with one whole line a task, unless it is like that already. */
const settle = (path: string): Effect.Effect<void, EvalError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const kept = new Set((yield* latestLines(path)).values())
    const stray = yield* Stream.runHead(
      Stream.filter(Lines.read(path), (line) => !line.ended || !kept.has(line.number))
    )
    if (Option.isNone(stray)) return
    const real = yield* writing(path)(fs.realPath(path))
    const lines = Lines.read(path).pipe(
      Stream.filter((line) => kept.has(line.number)),
      Stream.map((line) => Buffer.concat([line.bytes, Buffer.from("\n")]))
    )
    yield* writing(path)(Effect.zipRight(Stream.run(lines, fs.sink(`${real}.tmp`)), fs.rename(`${real}.tmp`, real)))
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
