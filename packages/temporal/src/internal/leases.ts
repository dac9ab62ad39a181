/** The run's caps, lent out task by task. Workers cannot ask each other, so the leases that are out never exceed them. */
import type * as Search from "@coder/jobs/Search"
import * as Effect from "effect/Effect"
import * as STM from "effect/STM"
import * as TRef from "effect/TRef"
import * as Amounts from "./amounts.js"
import type { Lease } from "./messages.js"

export interface Leases {
  /**
   * A lease for a task that has `spent` so far, which is part of it. If too little is left, it waits for the other leases
   * to come back, and is then all that is left. Undefined if that is nothing.
   */
  readonly take: (wanted: Amounts.Amounts, spent: Amounts.Amounts) => Effect.Effect<Lease | undefined>
  /** Counts a lease that an earlier run of the command gave. */
  readonly adopt: (lease: Amounts.Amounts) => Effect.Effect<void>
  readonly settle: (lease: Amounts.Amounts, spent: Amounts.Amounts) => Effect.Effect<void>
}

/** Most tasks would outgrow less, since a reply with no limit has 128,000 tokens set aside. */
const LEAST = { tokens: 256_000, costUsd: 1 }

/** A task's own caps, and a little more so that they are what it runs into. Where it has none, a share of the run's. */
export const usual = (caps: Amounts.Amounts, search: Search.Settings, jobs: number): Amounts.Amounts => {
  const wanted = (own: number | undefined, key: keyof typeof LEAST) =>
    own === undefined ? Math.max(LEAST[key], (caps[key] ?? 0) / jobs) : own * 1.001
  const tokens = Math.ceil(wanted(search.maxTokens, "tokens"))
  return Amounts.only({ generations: search.budget, tokens, costUsd: wanted(search.maxCostUsd, "costUsd") }, caps)
}

export const make = (caps: Amounts.Amounts): Effect.Effect<Leases> =>
  Effect.map(TRef.make({ left: caps, out: 0 }), (state) => {
    const move = (amounts: Amounts.Amounts, leases: number) =>
      TRef.update(state, ({ left, out }) => ({ left: Amounts.minus(left, amounts), out: out + leases }))
    return {
      adopt: (lease) => move(lease, 1),
      settle: (lease, spent) => move(Amounts.minus(Amounts.only(spent, caps), lease), -1),
      take: (wanted, spent) =>
        STM.gen(function* () {
          const { left, out } = yield* TRef.get(state)
          const more = Amounts.minus(wanted, spent)
          const isLast = Amounts.some(Amounts.minus(left, more), (rest) => rest < 0)
          yield* STM.check(() => !isLast || out === 0)
          if (isLast && Amounts.some(left, (rest) => rest <= 0)) return undefined
          yield* move(isLast ? left : more, 1)
          return { amounts: isLast ? Amounts.plus(left, spent) : wanted, isLast }
        })
    }
  })
