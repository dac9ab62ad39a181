/** A task's lease on a worker: the budget that it runs under, and the most that it can have spent so far. */
import * as Replay from "@coder/jobs/Replay"
import { Budget, type Call, type Charge, layer, type Service } from "@coder/ladder/Budget"
import * as Effect from "effect/Effect"
import * as Amounts from "./amounts.js"
import type { Lease, Progress } from "./messages.js"

export interface Meter {
  readonly budget: Service
  /** What earlier workers may have spent and left no step for. It comes off the lease. */
  readonly lost: Amounts.Amounts
  readonly spent: Effect.Effect<Amounts.Amounts>
  /** Once the task has outgrown its lease, the lease that its next call needs. Nothing more is granted then. */
  readonly needed: () => Amounts.Amounts | undefined
}

/** `beforeSpending` runs when `spent` already counts what is about to be spent. No budget may be in force. */
export const make = (
  { amounts: lease, isLast }: Lease,
  before: Progress,
  beforeSpending: Effect.Effect<void>
): Effect.Effect<Meter> =>
  Effect.gen(function* () {
    const unlimited = yield* Effect.provide(Budget, layer({}))
    const measure = (generations: number, charges: ReadonlyArray<Charge>) =>
      Effect.gen(function* () {
        const scratch = yield* unlimited.nest({})
        yield* Effect.forEach(charges, (charge) => scratch.charge({ ...charge, estimated: false }))
        const { inputTokens, outputTokens, costUsd } = yield* scratch.usage
        return { generations, tokens: (inputTokens ?? 0) + (outputTokens ?? 0), costUsd: costUsd ?? 0 }
      })

    // A replay charges these again.
    const recorded = before.paid.flatMap((step) => ("charges" in step ? step.charges : []))
    const earlier = Amounts.only(before.spent, lease)
    const lost = Amounts.excess(earlier, yield* measure(Replay.finished(before.paid), recorded))

    const root = yield* unlimited.nest(Amounts.minus(lease, lost))
    let generations = 0
    let needed: Amounts.Amounts | undefined
    const charges: Array<Charge> = []
    const inFlight = new Set<Charge>()
    const counting = (more: Iterable<Charge>) =>
      Effect.map(measure(generations, [...charges, ...more]), (now) => Amounts.plus(now, lost))

    /** A reply that the lease cut short would count against the model, though the run could have paid for all of it. */
    const outgrows = (call: Call, granted: number) =>
      Effect.gen(function* () {
        if (isLast || granted >= call.outputTokens) return false
        const alone = yield* unlimited.nest(yield* root.remaining)
        return (yield* Effect.scoped(alone.hold(call))) <= granted
      })

    const metered = (budget: Service): Service => {
      let hasCalled = false
      return {
        ...budget,
        reserve: (wanted) =>
          Effect.gen(function* () {
            const granted = needed === undefined ? yield* budget.reserve(wanted) : 0
            generations += granted
            return granted > 0 ? yield* Effect.as(beforeSpending, granted) : 0
          }),
        hold: (call) =>
          Effect.gen(function* () {
            const outputTokens = yield* budget.hold(call)
            if (needed === undefined && (yield* outgrows(call, outputTokens))) needed = yield* counting([call])
            if (needed !== undefined || outputTokens === 0) {
              if (!hasCalled) generations--
              return 0
            }
            hasCalled = true
            const held = { ...call, outputTokens }
            inFlight.add(held)
            yield* Effect.addFinalizer(() => Effect.sync(() => inFlight.delete(held)))
            return yield* Effect.as(beforeSpending, outputTokens)
          }),
        charge: (charge) => Effect.suspend(() => ((hasCalled = true), charges.push(charge), budget.charge(charge))),
        nest: (limits) => Effect.map(budget.nest(limits), metered)
      }
    }

    const spent = Effect.map(
      Effect.suspend(() => counting(inFlight)),
      (now) => Amounts.zip(now, earlier, Math.max)
    )
    return { budget: metered(root), lost, spent, needed: () => needed }
  })
