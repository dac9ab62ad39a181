/** A task's lease on a worker: the budget that it runs under, and the most that it can have spent so far. */
import * as Replay from "@coder/jobs/unstable/Replay"
import { Budget, type Charge, layer, type Service } from "@coder/ladder/Budget"
import * as Effect from "effect/Effect"
import * as Amounts from "./amounts.js"
import type { Progress } from "./messages.js"

export interface Meter {
  readonly budget: Service
  /** What earlier workers may have spent and left no step for. It comes off the lease. */
  readonly lost: Amounts.Amounts
  readonly spent: Effect.Effect<Amounts.Amounts>
}

/** `beforeSpending` runs when `spent` already counts what is about to be spent. No budget may be in force. */
export const make = (
  lease: Amounts.Amounts,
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

    let generations = 0
    const charges: Array<Charge> = []
    const inFlight = new Set<Charge>()
    const metered = (budget: Service): Service => ({
      ...budget,
      reserve: (wanted) =>
        Effect.tap(budget.reserve(wanted), (granted) => {
          generations += granted
          return granted > 0 ? beforeSpending : Effect.void
        }),
      hold: (call) =>
        Effect.tap(budget.hold(call), (outputTokens) => {
          if (outputTokens === 0) return Effect.void
          const held = { ...call, outputTokens }
          const counted = Effect.acquireRelease(
            Effect.sync(() => inFlight.add(held)),
            () => Effect.sync(() => inFlight.delete(held))
          )
          return Effect.andThen(counted, beforeSpending)
        }),
      charge: (charge) => Effect.suspend(() => (charges.push(charge), budget.charge(charge))),
      nest: (limits) => Effect.map(budget.nest(limits), metered)
    })

    const spent = Effect.suspend(() => measure(generations, [...charges, ...inFlight])).pipe(
      Effect.map((now) => Amounts.zip(Amounts.plus(now, lost), earlier, Math.max))
    )
    return { budget: metered(yield* unlimited.nest(Amounts.minus(lease, lost))), lost, spent }
  })
