/** The workflows that a client has under way, each with its lease. */
import type { EvalError } from "@coder/evals/EvalError"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import * as Amounts from "./amounts.js"
import * as Leases from "./leases.js"
import type { Lease, Order } from "./messages.js"
import type { Entry, Pending } from "./pending.js"
import type { Ending, Queue } from "./queue.js"

/** A workflow under way. Its lease comes back when it ends, whether or not anyone waits for that. */
export interface Running {
  readonly lease: Lease
  readonly ending: Effect.Effect<Ending, EvalError>
}

export interface Dispatcher {
  /** Undefined if the run's caps are spent, or dispatching has halted. */
  readonly start: (
    entry: Omit<Entry, "run" | "lease">,
    order: Omit<Order, "lease">,
    wanted: Amounts.Amounts,
    onStart: (running: Running) => void
  ) => Effect.Effect<Running | undefined, EvalError>
  /** The workflows that earlier runs of the command left. */
  readonly inherited: ReadonlyMap<string, Running>
  /** Withdraws every workflow, and starts no other. */
  readonly halt: Effect.Effect<void>
}

const spentBy = (ending: Ending, lease: Amounts.Amounts, before: Amounts.Amounts): Amounts.Amounts => {
  if (ending.kind === "reported") return Amounts.zip(ending.report.spent, before, Math.max)
  return ending.kind === "lost" ? lease : before
}

export const open = (
  queue: Queue,
  pending: Pending,
  caps: Amounts.Amounts
): Effect.Effect<Dispatcher, EvalError, Scope.Scope> =>
  Effect.gen(function* () {
    const leases = yield* Leases.make(caps)
    const halted = yield* Deferred.make<undefined>()
    const halt = Effect.asVoid(Deferred.succeed(halted, undefined))
    const followed = new Set<Fiber.Fiber<Ending, EvalError>>()
    yield* Effect.addFinalizer(() => Effect.andThen(halt, () => Fiber.awaitAll([...followed])))

    const untilHalted = (id: string) =>
      Effect.flatMap(Effect.raceFirst(queue.ending(id), Deferred.await(halted)), (ending) =>
        ending === undefined ? queue.withdraw(id) : Effect.succeed(ending)
      )

    const follow = (id: string, lease: Lease, before: Amounts.Amounts, end: Effect.Effect<Ending, EvalError>) =>
      Effect.gen(function* () {
        const ended = Effect.tapBoth(end, {
          onFailure: () => leases.settle(lease.amounts, lease.amounts),
          onSuccess: (ending) => {
            if (ending.kind === "unstarted") pending.remove(id)
            return leases.settle(lease.amounts, spentBy(ending, lease.amounts, before))
          }
        })
        // It outlives an interruption of the batch, to hear what a cancelled task had spent.
        const fiber = yield* Effect.forkDaemon(Effect.interruptible(ended))
        followed.add(fiber)
        fiber.addObserver(() => followed.delete(fiber))
        return { lease, ending: Fiber.join(fiber) }
      })

    // Leases from an earlier start with other caps would not hold these, so their tasks are called back and go on under new ones.
    const uncovered = pending.inherited.reduce((left, { lease }) => Amounts.minus(left, lease), caps)
    const stillHold =
      !Amounts.some(uncovered, (left) => left < -1e-9) &&
      pending.inherited.every(({ lease }) => Amounts.keys(caps).every((key) => lease[key] !== undefined))
    const adopt = ({ workflow, lease }: Entry) =>
      Effect.gen(function* () {
        yield* leases.adopt(lease)
        const end = stillHold ? untilHalted(workflow) : queue.withdraw(workflow)
        const running = yield* follow(workflow, { amounts: lease, isLast: false }, {}, end)
        if (!stillHold) yield* running.ending
        return [workflow, running] as const
      })
    const inherited = new Map(yield* Effect.forEach(pending.inherited, adopt, { concurrency: "unbounded" }))

    const staffed = yield* Effect.cached(queue.staffed)
    const inLine = (yield* Effect.makeSemaphore(1)).withPermits(1)
    const start: Dispatcher["start"] = (entry, order, wanted, onStart) =>
      Effect.uninterruptibleMask((restore) =>
        Effect.gen(function* () {
          const before = order.before?.spent ?? {}
          const take = Effect.andThen(staffed, leases.take(wanted, before))
          // Tasks start in the file's order, but one that has spent already goes first.
          const next = order.before === undefined ? inLine(take) : take
          const lease = yield* restore(Effect.raceFirst(Deferred.await(halted), next))
          if (lease === undefined || (yield* Deferred.isDone(halted))) return undefined
          yield* pending.add({ ...entry, lease: lease.amounts })
          const begin = queue.start(entry.workflow, { ...order, lease })
          const running = yield* follow(
            entry.workflow,
            lease,
            before,
            Effect.andThen(begin, untilHalted(entry.workflow))
          )
          onStart(running)
          return running
        })
      )
    return { start, inherited, halt }
  })
