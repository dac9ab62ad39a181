/** Runs a task file into a results file, and carries on where an earlier run stopped. */
import type * as Replay from "@coder/jobs/Replay"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Data from "effect/Data"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Path from "node:path"
import { EvalError } from "./EvalError.js"
import * as Recording from "./Recording.js"
import * as Results from "./Results.js"
import { outputsIn, type Place, revision } from "./Revision.js"
import { type Outcome, type Row, type Setup, tries, type Try } from "./Row.js"
import { isUrl, type Task } from "./Task.js"
import * as TaskFile from "./TaskFile.js"

/** A task that was not scored. */
export interface Problem {
  readonly line: number
  readonly message: string
}

/** What became of one task. */
export interface Step {
  /** Absent when there is nothing to record. */
  readonly outcome?: Outcome | undefined
  /** Starts no further task, for this reason. */
  readonly stop?: Outcome["error"]
  /** What the machine that ran it adds to the run's settings. */
  readonly setup?: Setup | undefined
  /** What may have been spent on machines that were lost with it. */
  readonly lost?: Try | undefined
  /** What it paid for, if the run records. */
  readonly paid?: ReadonlyArray<Replay.Step> | undefined
}

/** A task whose turn has come. */
export interface Turn extends TaskFile.Hashed {
  /** Writes the row of an attempt that is being interrupted. */
  readonly keep: (step: Step) => Effect.Effect<void>
  /** Ends when the batch starts no further task. */
  readonly stopped: Effect.Effect<void>
}

export interface Options<E, R> {
  readonly jobs: number
  /** The file for each scored task's replies. */
  readonly record?: string | undefined
  readonly attempt: (turn: Turn) => Effect.Effect<Step, E, R>
  readonly onRow: (row: Row) => Effect.Effect<void>
  readonly onProblem: (problem: Problem) => Effect.Effect<void>
}

/** A task file and its results so far. */
export interface Batch {
  readonly total: number
  /** How many of them have been scored already. */
  readonly done: number
  /** How many tries of a task the results held at the start. Infinite once it is scored, since no other follows. */
  readonly triesOf: (id: string) => number
  /** Runs the rest. Gives the reason, if it stopped before the end. */
  readonly run: <E, R>(options: Options<E, R>) => Effect.Effect<Outcome["error"], E | EvalError, R | FileSystem>
}

/** This many tasks in a row that a delegate or runner failed means that the fault is not in the tasks. */
const FAULTS_IN_A_ROW = 3

const refuse = (message: string) => new EvalError({ reason: "usage", message })

const difference = (before: Setup, now: Setup, ignored: ReadonlyArray<string>): string | undefined => {
  const show = (value: unknown) => JSON.stringify(value) ?? "unset"
  const key = Object.keys({ ...before, ...now }).find(
    (name) => !ignored.includes(name) && show(before[name]) !== show(now[name])
  )
  return key && `${key} was ${show(before[key])} and is now ${show(now[key])}`
}

/** The files of a batch, and the settings that its rows must share. */
export interface Files {
  readonly tasks: string
  readonly out: string
  /** The files of the run itself. A change to them is no change to a repository that holds them. */
  readonly own: ReadonlyArray<string>
  /** It has no `source` if workers choose their own delegates. */
  readonly setup: Setup
}

/** Why a scored row does not belong to this run, since a mixture would mean nothing. */
const mismatch = (row: Row, hash: string | undefined, { out, setup }: Files): string | undefined => {
  // The first release knew neither the later fields of a task nor repositories.
  const isOld = row.concerns === undefined
  const byAnyDelegate = setup["source"] === undefined && !String(row.setup["source"]).startsWith("replay ")
  const workersOwn = byAnyDelegate ? ["source", "fusion"] : []
  const ignored = isOld ? [...workersOwn, "verify_timeout"] : workersOwn
  const change = difference(row.setup, setup, ignored)
  if (change !== undefined)
    return `${out} was made with other settings: ${change}. Restore them, or name another --out.`
  if (row.task_hash.split("+")[0] === (isOld ? hash?.split("-")[0] : hash)) return undefined
  const what = hash === undefined ? "has been removed" : "has changed"
  return `the task ${row.id} ${what} since ${out} was written. Delete its line there, or name another --out.`
}

interface Known {
  readonly hash: string
  readonly place: Place | undefined
}

const placeOf = (task: Task): Place | undefined =>
  "repo" in task ? Data.struct({ repo: task.repo, commit: task.commit }) : undefined

const hashesOf = (tasks: string): Effect.Effect<ReadonlyMap<string, Known>, EvalError> =>
  Effect.gen(function* () {
    const valid = Stream.filterMap(TaskFile.read(tasks), ({ parsed }) => Either.getRight(parsed))
    const hashes = yield* Stream.runFold(valid, new Map<string, Known>(), (all, { task, hash }) =>
      all.set(task.id, { hash, place: placeOf(task) })
    )
    if (hashes.size > 0) return hashes
    const [first] = yield* Stream.runCollect(Stream.take(TaskFile.read(tasks), 1))
    const why = first !== undefined && Either.isLeft(first.parsed) ? ` (line ${first.line}: ${first.parsed.left})` : ""
    return yield* refuse(`${tasks} holds no task${why}. Write one { "id", "task", "tests" } object a line.`)
  })

/** Checks both files, and holds the results file for the scope. */
export const open = (files: Files): Effect.Effect<Batch, EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const { tasks, out, setup } = files
    const hashes = yield* hashesOf(tasks)
    const results = yield* Results.open(out)
    const done = new Set<string>()
    const tried = new Map<string, number>()
    const ignored = Effect.map(outputsIn(Path.dirname(out)), (others) => [...files.own, ...others])
    const atStart = yield* Effect.cachedFunction((place: Place) => revision(place, ignored))

    /** A row's hash ends in `+` and the revision of its repository, unless that cannot move or is from an earlier release. */
    const checkRepository = ({ id, task_hash }: Row, place: Place | undefined) =>
      Effect.gen(function* () {
        const [, before] = task_hash.split("+")
        if (before === undefined || place === undefined) return
        const now = yield* Effect.mapError(atStart(place), ({ message }) =>
          refuse(`cannot tell whether the repository of the task ${id} has changed: ${message}`)
        )
        if (now === before) return
        const cure = "Restore it, delete the task's line there, or name another --out."
        return yield* refuse(`the repository of the task ${id} has changed since ${out} was written. ${cure}`)
      })

    /** A folder is read anew for each task. If the repository cannot be had, the attempt says so. */
    const withRevision = ({ task, hash }: TaskFile.Hashed) =>
      Effect.gen(function* () {
        const place = placeOf(task)
        if (place === undefined) return { task, hash }
        const now = yield* Effect.orElseSucceed(isUrl(place.repo) ? atStart(place) : revision(place, ignored), () => "")
        return { task, hash: now === "" ? hash : `${hash}+${now}` }
      })

    yield* Stream.runForEach(Results.read(out), (row) =>
      Effect.gen(function* () {
        if (row.error !== undefined) return void tried.set(row.id, tries(row).length)
        const known = hashes.get(row.id)
        const why = mismatch(row, known?.hash, files)
        if (why !== undefined) return yield* refuse(why)
        yield* checkRepository(row, known?.place)
        done.add(row.id)
      })
    )

    const run = <E, R>({ jobs, record, attempt, onRow, onProblem }: Options<E, R>) =>
      Effect.gen(function* () {
        const fs = yield* FileSystem
        if (record !== undefined) yield* Recording.prepare(record, (id) => hashes.has(id) && !done.has(id))
        const stopped = yield* Deferred.make<void>()
        let stop: Outcome["error"]
        let lastFault: Outcome["error"]
        let faults = 0

        const write = ({ task: { id }, hash }: TaskFile.Hashed, { outcome, lost, paid = [], ...step }: Step) =>
          Effect.gen(function* () {
            if (outcome === undefined) return undefined
            if (record !== undefined && outcome.error === undefined) {
              yield* Effect.provideService(Recording.append(record, Recording.fromSteps(id, paid)), FileSystem, fs)
            }
            const row: Row = { id, ...outcome, task_hash: hash, setup: { ...step.setup, ...setup } }
            return yield* Effect.as(results.append(lost === undefined ? row : { ...row, earlier: [lost] }), row)
          })

        const one = ({ line, parsed }: TaskFile.Entry) =>
          Effect.gen(function* () {
            if (Either.isLeft(parsed)) return yield* onProblem({ line, message: parsed.left })
            if (stop !== undefined || done.has(parsed.right.task.id)) return
            const hashed = yield* withRevision(parsed.right)
            if (stop !== undefined) return
            const keep = (step: Step) => Effect.ignore(write(hashed, step))
            const row = yield* Effect.uninterruptibleMask((restore) =>
              Effect.flatMap(restore(attempt({ ...hashed, keep, stopped: Deferred.await(stopped) })), (step) => {
                stop ??= step.stop
                return write(hashed, step)
              })
            )
            if (row !== undefined) {
              yield* onRow(row)
              if (row.error !== undefined) yield* onProblem({ line, message: `${row.id}: ${row.error.message}` })
              if (row.error === undefined) faults = 0
              else if (row.error.kind === "delegate" || row.error.kind === "runner") {
                lastFault = row.error
                if (++faults >= FAULTS_IN_A_ROW) stop ??= row.error
              }
            }
            if (stop !== undefined) yield* Deferred.succeed(stopped, undefined)
          })
        yield* TaskFile.read(tasks).pipe(
          Stream.takeWhile(() => stop === undefined),
          Stream.mapEffect(one, { concurrency: jobs, unordered: true }),
          Stream.runDrain,
          Effect.raceFirst(results.lost)
        )
        return stop ?? lastFault
      })

    const triesOf = (id: string) => (done.has(id) ? Infinity : (tried.get(id) ?? 0))
    return { total: hashes.size, done: done.size, triesOf, run }
  })
