/** Hands the tasks of a batch to workers: one workflow a task, each with a lease of the run's caps. */
import type * as Batch from "@coder/evals/Batch"
import type { EvalError } from "@coder/evals/EvalError"
import * as Job from "@coder/evals/Job"
import type { Setup } from "@coder/evals/Row"
import type { Task } from "@coder/evals/Task"
import { describe, RUN_CAP } from "@coder/jobs/Errors"
import type { Limits } from "@coder/ladder/Budget"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import { createHash } from "node:crypto"
import * as Amounts from "./internal/amounts.js"
import * as Connection from "./internal/connection.js"
import * as Dispatcher from "./internal/dispatcher.js"
import * as Leases from "./internal/leases.js"
import { fits, type Lease, type Order, type Report } from "./internal/messages.js"
import * as Parcel from "./internal/parcel.js"
import * as Pending from "./internal/pending.js"
import * as Queue from "./internal/queue.js"
import * as Runtime from "./internal/runtime.js"

export interface Options {
  readonly out: string
  readonly setup: Setup
  readonly triesOf: Batch.Batch["triesOf"]
  readonly jobOf: (task: Task) => Effect.Effect<Job.Job, EvalError>
  /** What is left of the run's caps. */
  readonly caps: Limits
  /** Tasks in the queue at once. */
  readonly jobs: number
  readonly record: boolean
}

export type Attempt = (turn: Batch.Turn) => Effect.Effect<Batch.Step, EvalError, FileSystem>

/** Reaches the server, before any file is touched. */
export const connect = (address: Connection.Address): Effect.Effect<Queue.Queue, EvalError, FileSystem | Scope.Scope> =>
  Runtime.open("client").pipe(
    Effect.flatMap((load) => Connection.open(load, address)),
    Effect.map((connected) => Queue.make(connected, address))
  )

const INTERRUPTED = { kind: "interrupted", message: "interrupted" }

/** What a task has come to when one more of its workflows has ended. */
const after = (last: Report | undefined, ending: Queue.Ending, { amounts }: Lease): Report | undefined => {
  if (ending.kind === "reported") return ending.report
  if (ending.kind === "unstarted") return last
  const { outcome } = Job.unscored({ kind: "runner", message: `no worker finished it: ${ending.why}` })
  return { outcome, paid: [], spent: amounts, lost: amounts, unfinished: true }
}

/** Under a cap, all that may have been spent is written down, so that the next run of the command counts it too. */
const stepOf = (report: Report | undefined, caps: Amounts.Amounts): Batch.Step => {
  if (report === undefined) return {}
  const { outcome, stop, setup, paid } = report
  const unseen = Amounts.excess(Amounts.only(report.spent, caps), outcome ? Amounts.ofRow(outcome) : {})
  const isScored = outcome !== undefined && outcome.error === undefined
  const lost = Amounts.asTry(isScored || (outcome === undefined && stop !== undefined) ? report.lost : unseen)
  return { outcome: outcome ?? (lost && Job.unscored(stop ?? INTERRUPTED).outcome), stop, setup, paid, lost }
}

/** The `attempt` of a batch. Interrupting it cancels the tasks; a kill leaves them for the next run of the command to collect. */
export const attempt = (
  queue: Queue.Queue,
  options: Options
): Effect.Effect<Attempt, EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const { time = Duration.infinity, ...caps } = options.caps
    const pending = yield* Pending.open(options.out, options.triesOf)
    const dispatcher = yield* Dispatcher.open(queue, pending, caps)
    let isLate = false
    const deadline = Effect.delay(
      Effect.suspend(() => ((isLate = true), dispatcher.halt)),
      time
    )
    yield* Effect.forEach([deadline, queue.watchWorkers], (watch) => Effect.forkScoped(watch))

    return ({ task, hash, keep, stopped }) =>
      Effect.gen(function* () {
        const tries = options.triesOf(task.id)
        const digest = createHash("sha256")
          .update(JSON.stringify([task.id, hash, options.setup, tries]))
          .digest("hex")
        const workflow = `coder-${pending.run}-${task.id.replace(/\W+/g, "-").slice(0, 60)}-${digest.slice(0, 12)}`
        const parcel = yield* Effect.either(Parcel.pack(task))
        if (Either.isLeft(parcel)) return Job.unscored(describe(parcel.left))
        const job = yield* options.jobOf(parcel.right.task)
        const { support } = parcel.right
        const order: Omit<Order, "lease"> = { version: 1, run: pending.run, job, support, record: options.record }
        if (!fits(order)) return Job.unscored(describe(Parcel.TOO_LARGE))

        let wanted = job.source.kind === "reference" ? {} : Leases.usual(caps, job.settings.search, options.jobs)
        let running = dispatcher.inherited.get(workflow)
        let last: Report | undefined
        const collect = Effect.gen(function* () {
          if (running !== undefined) last = after(last, yield* running.ending, running.lease)
          running = undefined
        })

        const carryOut = Effect.gen(function* () {
          yield* Effect.forkScoped(Effect.andThen(stopped, dispatcher.halt))
          for (let isInherited = running !== undefined; ; isInherited = false) {
            const full = last && { paid: last.paid, spent: last.spent }
            const before = full && (fits({ ...order, before: full }) ? full : { ...full, paid: [] })
            const entry = { workflow, task: task.id, tries }
            const started =
              running ?? (yield* dispatcher.start(entry, { ...order, before }, wanted, (one) => (running = one)))
            if (started === undefined) return { ...stepOf(last, caps), stop: RUN_CAP }
            yield* collect
            const isUnfinished = last === undefined || last.unfinished === true
            const outgrewLease = last?.stop?.kind === "budget" && !started.lease.isLast
            if (isUnfinished && isLate) return { ...stepOf(last, caps), stop: RUN_CAP }
            if (!outgrewLease && !(isUnfinished && isInherited)) return stepOf(last, caps)
            wanted = Amounts.plus(wanted, Amounts.zip(wanted, last?.needed ?? last?.spent ?? {}, Math.max))
          }
        })

        const forget = Effect.sync(() => pending.remove(workflow))
        const withdraw = Effect.all([dispatcher.halt, collect, Effect.suspend(() => keep(stepOf(last, caps))), forget])
        return yield* carryOut.pipe(
          Effect.scoped,
          Effect.zipLeft(forget),
          Effect.onInterrupt(() => Effect.ignore(withdraw))
        )
      })
  })
