/** One try of one task on a worker: the ordinary job, with its progress kept on the server. */
import * as Job from "@coder/evals/Job"
import type { Outcome, Setup } from "@coder/evals/Row"
import { decode } from "@coder/host/Decode"
import { describe, RUN_CAP } from "@coder/jobs/Errors"
import type * as Evaluate from "@coder/jobs/Evaluate"
import type { JobError } from "@coder/jobs/JobError"
import * as Replay from "@coder/jobs/Replay"
import { Budget } from "@coder/ladder/Budget"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import { once } from "node:events"
import { fits, Order, Progress, type Report } from "./messages.js"
import * as Meter from "./meter.js"
import * as Parcel from "./parcel.js"
import type { ActivityContext, Client } from "./sdk.js"

export interface Options {
  /** For messages, which the client shows. */
  readonly name: string
  readonly machine: (run: string) => Effect.Effect<Job.Machine>
  /** Names this worker's delegates. */
  readonly setup: Setup
  readonly allowedRepos: ReadonlyArray<string>
  /** Refuses a job for which the delegates will not do. */
  readonly ensure: (needs: { readonly prices: boolean; readonly replies: boolean }) => Effect.Effect<void, JobError>
}

const NOTHING: Progress = { paid: [], spent: {} }

/** Gives up what is only for show, and then the score, rather than the count of what was spent. */
const fitted = (report: Report): Report => {
  const { outcome } = report
  if (fits(report) || outcome === undefined) return report
  const attempts = outcome.attempts.map((attempt) => Struct.omit(attempt, "candidate", "failures"))
  const bare = { ...report, outcome: { ...outcome, attempts } }
  if (fits(bare)) return bare
  const tooLarge = Job.unscored({ kind: "usage", message: "its result is more than Temporal carries" }).outcome
  const spent = Struct.pick(outcome, "gens_spent", "usage", "by_delegate", "elapsed_ms")
  return { ...report, paid: [], outcome: tooLarge && { ...tooLarge, ...spent } }
}

/** A generation that its lease stopped is to be finished under the next, as a cancelled one is. */
const postponed = (step: Replay.Step): Replay.Step =>
  step.kind === "end" && "reason" in step.outcome && step.outcome.reason === "exhausted"
    ? { ...step, outcome: { ...step.outcome, reason: "cancelled" } }
    : step

const job = (order: Order, options: Options, hooks: Job.Hooks): Effect.Effect<Evaluate.Result, never, FileSystem> =>
  Effect.gen(function* () {
    const { settings, source } = order.job
    const prices = (order.lease.amounts.costUsd ?? settings.search.maxCostUsd) !== undefined
    if (source.kind === "delegates") {
      const usable = yield* Effect.either(options.ensure({ prices, replies: order.record }))
      if (Either.isLeft(usable)) return { stop: describe(usable.left) }
    }
    const task = yield* Parcel.unpack({ task: order.job.task, support: order.support }, options.allowedRepos)
    return yield* Job.run({ task, settings, source }, yield* options.machine(order.run), hooks)
  }).pipe(
    Effect.scoped,
    Effect.catchAll((error) => Effect.succeed(Job.unscored(describe(error))))
  )

const attempt = (order: Order, options: Options, context: ActivityContext, client: Client) =>
  Effect.gen(function* () {
    const { taskToken, heartbeatDetails } = context.info
    const before = Schema.is(Progress)(heartbeatDetails) ? heartbeatDetails : (order.before ?? NOTHING)
    const paid = [...before.paid]
    let saved = before
    const ended = yield* Deferred.make<"cancelled" | "gone">()
    const turn = yield* Effect.makeSemaphore(1)

    // The SDK's own heartbeat neither waits nor says that the task has moved, so a worker that woke would spend on.
    const save: Effect.Effect<boolean> = Effect.gen(function* () {
      const now = { paid: order.record ? [...paid] : Replay.compact(paid), spent: yield* meter.spent }
      saved = fits(now) ? now : { ...now, paid: saved.paid }
      context.heartbeat(saved)
      yield* Effect.tryPromise(() => client.activity.heartbeat(taskToken, saved))
      return true
    }).pipe(
      Effect.catchAll(({ error }) => {
        const isCancelled = error instanceof Error && error.name === "ActivityCancelledError"
        return Effect.as(Deferred.succeed(ended, isCancelled ? "cancelled" : "gone"), false)
      }),
      turn.withPermits(1)
    )
    const gate = Effect.flatMap(save, (isOurs) => (isOurs ? Effect.void : Effect.interruptible(Effect.never)))
    const meter: Meter.Meter = yield* Meter.make(order.lease, before, gate)

    const { cancellationSignal: signal } = context
    yield* Effect.promise(async () => signal.aborted || once(signal, "abort")).pipe(
      Effect.andThen(() =>
        Deferred.succeed(ended, context.cancellationDetails?.cancelRequested ? "cancelled" : "gone")
      ),
      Effect.forkScoped
    )
    const beat = Effect.sync(() => context.heartbeat(saved))
    yield* Effect.forkScoped(Effect.schedule(beat, Schedule.spaced("1 second")))

    let interrupted: Outcome | undefined
    const result = yield* job(order, options, {
      paid: before.paid,
      onPaid: (step) => Effect.suspend(() => (paid.push(meter.needed() ? postponed(step) : step), Effect.asVoid(save))),
      onInterrupt: (outcome) => Effect.sync(() => void (interrupted = outcome))
    }).pipe(Effect.provideService(Budget, meter.budget), Effect.raceFirst(Deferred.await(ended)))
    const { id } = order.job.task
    if (result === "gone") {
      yield* Effect.logInfo(`${id}: left to another worker`)
      return yield* Effect.fail(new Error(`the worker ${options.name} gave the task up`))
    }

    const own = { spent: yield* meter.spent, lost: meter.lost }
    const setup = order.job.source.kind === "delegates" ? options.setup : undefined
    if (result === "cancelled")
      return fitted({ ...own, setup, paid: saved.paid, outcome: interrupted, unfinished: true })
    const needed = result.outcome?.passed === true ? undefined : meter.needed()
    const { outcome, stop } = needed
      ? { outcome: result.outcome && { ...result.outcome, error: RUN_CAP }, stop: RUN_CAP }
      : result
    yield* Effect.logInfo(
      `${id}: ${needed ? "needs a larger lease" : (stop?.message ?? outcome?.error?.message ?? outcome?.note)}`
    )
    const isCut = stop?.kind === "budget"
    const named = stop && !isCut ? { ...stop, message: `on the worker ${options.name}: ${stop.message}` } : stop
    return fitted({ ...own, setup, paid: order.record || isCut ? saved.paid : [], outcome, stop: named, needed })
  }).pipe(Effect.scoped)

/** Fails only so that Temporal tries the task elsewhere. */
export const run = (
  input: unknown,
  options: Options,
  context: ActivityContext,
  client: Client
): Effect.Effect<Report, Error, FileSystem> =>
  Either.match(decode(Order, input), {
    onRight: (order) => attempt(order, options, context, client),
    onLeft: (problem) => {
      const message = `the worker ${options.name} cannot read the task (${problem}). Give it the client's version of coder.`
      return Effect.succeed({ ...NOTHING, lost: {}, stop: { kind: "temporal", message } })
    }
  })
