/** The workflows of a queue, as a client sees them. */
import type { EvalError } from "@coder/evals/EvalError"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import type { Address, Connected } from "./connection.js"
import { type Order, Report } from "./messages.js"
import { fault, reasons } from "./runtime.js"

/** How a workflow ended. One that is `lost` may have spent its whole lease, and one that is `unstarted` spent nothing. */
export type Ending =
  | { readonly kind: "reported"; readonly report: Report }
  | { readonly kind: "lost"; readonly why: string }
  | { readonly kind: "unstarted" }

export interface Queue {
  readonly start: (id: string, order: Order) => Effect.Effect<void, EvalError>
  readonly ending: (id: string) => Effect.Effect<Ending, EvalError>
  /** Cancels a workflow, and ends it by force if no worker answers soon. */
  readonly withdraw: (id: string) => Effect.Effect<Ending, EvalError>
  /** Waits a while for the queue to have a worker. */
  readonly staffed: Effect.Effect<void, EvalError>
  /** Warns whenever the queue has lost all its workers. */
  readonly watchWorkers: Effect.Effect<never>
}

const CANCEL_SECONDS = 10
const FIRST_WORKER_SECONDS = 30
/** An idle worker renews its poll every minute. */
const SILENT_SECONDS = 90

const nameOf = (error: unknown): string => (error instanceof Error ? error.name : "")

export const make = ({ client, lastPoll }: Connected, { address, queue }: Address): Queue => {
  const gone = (why: string) =>
    fault(`the Temporal server at ${address} failed (${why}). The same command collects what workers finish.`)
  const call = <A>(request: () => Promise<A>) =>
    Effect.tryPromise({
      try: (signal) => client.withAbortSignal(signal, request),
      catch: (error) => gone(reasons(error))
    })
  const orIf =
    <A>(names: ReadonlyArray<string>, answer: (error: unknown) => A) =>
    (error: unknown) =>
      names.includes(nameOf(error)) ? answer(error) : Promise.reject(error)
  const ignoringClosed = orIf(["WorkflowNotFoundError"], () => undefined)

  const ending: Queue["ending"] = (id) =>
    call(() =>
      client.workflow
        .getHandle(id)
        .result()
        .then(
          (report): Ending =>
            Schema.is(Report)(report)
              ? { kind: "reported", report }
              : { kind: "lost", why: "its worker's report cannot be read" },
          orIf(["WorkflowFailedError", "WorkflowNotFoundError"], (error): Ending => ({
            kind: "lost",
            why: reasons(error)
          }))
        )
    )

  const withdraw: Queue["withdraw"] = (id) =>
    Effect.gen(function* () {
      const handle = client.workflow.getHandle(id)
      const state = Effect.map(
        call(() => handle.describe().catch(ignoringClosed)),
        (described) => ({
          status: described?.status.name,
          isTaken: described?.raw.pendingActivities?.some((one) => one.attempt > 1 || one.lastStartedTime) === true
        })
      )
      const before = yield* state
      yield* call(() => handle.cancel().catch(ignoringClosed))
      const heard = yield* Effect.timeoutOption(ending(id), `${CANCEL_SECONDS} seconds`)
      if (Option.isNone(heard)) yield* call(() => handle.terminate("cancelled").catch(ignoringClosed))
      const last = Option.isSome(heard) ? heard.value : yield* ending(id)
      if (last.kind === "reported" || before.status !== "RUNNING" || before.isTaken) return last
      const after = yield* state
      return after.isTaken || after.status === "FAILED" ? last : { kind: "unstarted" as const }
    }).pipe(Effect.timeoutFail({ duration: `${CANCEL_SECONDS * 3} seconds`, onTimeout: () => gone("no answer") }))

  const noWorker = `no worker serves the queue ${queue}. Start one with: coder worker --temporal ${address} --queue ${queue}`

  const staffed = Effect.gen(function* () {
    if ((yield* lastPoll) !== undefined) return
    yield* Effect.logWarning(`${noWorker}\nWaiting up to ${FIRST_WORKER_SECONDS} seconds for one.`)
    yield* Effect.repeat(lastPoll, {
      until: (time) => time !== undefined,
      schedule: Schedule.spaced("500 millis")
    }).pipe(Effect.timeoutFail({ duration: `${FIRST_WORKER_SECONDS} seconds`, onTimeout: () => fault(noWorker) }))
  })

  const watchWorkers = Effect.gen(function* () {
    const before = yield* lastPoll
    yield* Effect.sleep(`${SILENT_SECONDS} seconds`)
    const now = yield* lastPoll
    if (now === undefined || now === before) yield* Effect.logWarning(noWorker)
  }).pipe(
    Effect.catchAll(() => Effect.sleep(`${SILENT_SECONDS} seconds`)),
    Effect.forever
  )

  const start: Queue["start"] = (workflowId, order) => {
    const options = { workflowId, taskQueue: queue, args: [order], workflowIdConflictPolicy: "USE_EXISTING" } as const
    return Effect.asVoid(call(() => client.workflow.start("coderTask", options)))
  }

  return { start, ending, withdraw, staffed, watchWorkers }
}
