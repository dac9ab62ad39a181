/** Runs a task file into a results file, and carries on where an earlier run stopped. */
import * as Interruption from "@coder/jobs/unstable/Interruption"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { EvalError } from "./EvalError.js"
import * as Results from "./Results.js"
import type { Outcome, Row, Setup } from "./Row.js"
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
}

export interface Options<E, R> {
  readonly jobs: number
  readonly attempt: (task: TaskFile.Task) => Effect.Effect<Step, E, R>
  readonly onRow: (row: Row) => Effect.Effect<void>
  readonly onProblem: (problem: Problem) => Effect.Effect<void>
}

/** A task file and its results so far. */
export interface Batch {
  readonly total: number
  /** How many of them have been scored already. */
  readonly done: number
  /** Runs the rest. Gives the reason, if it stopped before the end. */
  readonly run: <E, R>(options: Options<E, R>) => Effect.Effect<Outcome["error"], E | EvalError, R>
}

/** This many tasks in a row that a delegate or runner failed means that the fault is not in the tasks. */
const FAULTS_IN_A_ROW = 3

const refuse = (message: string) => new EvalError({ reason: "usage", message })

const difference = (before: Setup, now: Setup): string | undefined => {
  const show = (value: unknown) => JSON.stringify(value) ?? "unset"
  const key = Object.keys({ ...before, ...now }).find((name) => show(before[name]) !== show(now[name]))
  return key && `${key} was ${show(before[key])} and is now ${show(now[key])}`
}

/** The hash of each scored task. Results under other settings are refused, since a mixture would mean nothing. */
const scored = (out: string, setup: Setup): Effect.Effect<ReadonlyMap<string, string>, EvalError> =>
  Results.read(out).pipe(
    Stream.filter((row) => row.error === undefined),
    Stream.runFoldEffect(new Map<string, string>(), (hashes, row) => {
      const change = difference(row.setup, setup)
      return change === undefined
        ? Effect.succeed(hashes.set(row.id, row.task_hash))
        : refuse(`${out} was made with other settings: ${change}. Restore them, or name another --out.`)
    })
  )

const validTasks = (path: string) => Stream.filterMap(TaskFile.read(path), (entry) => Either.getRight(entry.task))

/** Checks both files, and holds the results file for the scope. */
export const open = (files: {
  readonly tasks: string
  readonly out: string
  readonly setup: Setup
}): Effect.Effect<Batch, EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const { tasks, out, setup } = files
    const hashes = yield* Stream.runFold(validTasks(tasks), new Map<string, string>(), (all, task) =>
      all.set(task.id, TaskFile.hash(task))
    )
    if (hashes.size === 0) {
      const [first] = yield* Stream.runCollect(Stream.take(TaskFile.read(tasks), 1))
      const why = first !== undefined && Either.isLeft(first.task) ? ` (line ${first.line}: ${first.task.left})` : ""
      return yield* refuse(`${tasks} holds no task${why}. Write one { "id", "task", "tests" } object a line.`)
    }
    const { append, lost } = yield* Results.open(out)
    const done = yield* scored(out, setup)
    for (const [id, hash] of done) {
      if (hashes.get(id) === hash) continue
      const change = hashes.has(id) ? "has changed" : "has been removed"
      return yield* refuse(
        `the task ${id} ${change} since ${out} was written. Delete its line there, or name another --out.`
      )
    }

    const run = <E, R>({ jobs, attempt, onRow, onProblem }: Options<E, R>) =>
      Effect.gen(function* () {
        let stop: Outcome["error"]
        let lastFault: Outcome["error"]
        let faults = 0
        const one = ({ line, task }: TaskFile.Entry) =>
          Effect.gen(function* () {
            if (Either.isLeft(task)) return yield* onProblem({ line, message: task.left })
            const { id } = task.right
            if (stop !== undefined || done.has(id)) return
            const rowOf = (outcome: Outcome): Row => ({ id, ...outcome, task_hash: TaskFile.hash(task.right), setup })
            const step = yield* Interruption.reporting(attempt(task.right), (report) =>
              Effect.ignore(append(rowOf({ ...report, holdout: null })))
            )
            stop ??= step.stop
            if (step.outcome === undefined) return
            const row = rowOf(step.outcome)
            yield* Effect.zipRight(append(row), onRow(row))
            if (row.error !== undefined) yield* onProblem({ line, message: `${id}: ${row.error.message}` })
            if (row.error === undefined) faults = 0
            else if (row.error.kind === "delegate" || row.error.kind === "runner") {
              lastFault = row.error
              if (++faults >= FAULTS_IN_A_ROW) stop ??= row.error
            }
          })
        yield* TaskFile.read(tasks).pipe(
          Stream.takeWhile(() => stop === undefined),
          Stream.mapEffect(one, { concurrency: jobs, unordered: true }),
          Stream.runDrain,
          Effect.raceFirst(lost)
        )
        return stop ?? lastFault
      })

    return { total: hashes.size, done: done.size, run }
  })
