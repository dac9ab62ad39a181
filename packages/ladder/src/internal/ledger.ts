/** The accounts behind a budget. A chain is a ledger and those above it; one transaction moves them all. */
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import * as STM from "effect/STM"
import * as TRef from "effect/TRef"
import type { Call, Charge, Remaining, Usage } from "./amounts.js"

interface Left {
  readonly generations: number
  readonly tokens: number
  readonly costUsd: number
  readonly deadline: number
}

interface Account extends Left {
  readonly holds: ReadonlyArray<Call>
  readonly usage: Usage
}

export type Ledger = TRef.TRef<Account>
type Chain = ReadonlyArray<Ledger>

export const make = (left: Left): Effect.Effect<Ledger> =>
  TRef.make<Account>({ ...left, holds: [], usage: { inputTokens: null, outputTokens: null, costUsd: null } })

const read = (chain: Chain): STM.STM<ReadonlyArray<Account>> => STM.forEach(chain, TRef.get)

const update = (chain: Chain, change: (account: Account) => Partial<Account>): STM.STM<void> =>
  STM.forEach(chain, (ledger) => TRef.update(ledger, (account) => ({ ...account, ...change(account) })), {
    discard: true
  })

const least = (accounts: ReadonlyArray<Account>, of: (account: Account) => number): number =>
  Math.max(0, Math.min(...accounts.map(of)))

const left = (accounts: ReadonlyArray<Account>, now: number): Remaining => ({
  generations: least(accounts, (account) => account.generations),
  tokens: least(accounts, (account) => account.tokens),
  costUsd: least(accounts, (account) => account.costUsd),
  time: Duration.millis(least(accounts, (account) => account.deadline - now))
})

const tokensOf = (call: Call): number => call.inputTokens + call.outputTokens

/** What OpenAI and Anthropic ask for writing to a cache, as a multiple of the price of input. */
const CACHE_WRITE = 1.25

const costOf = ({ inputTokens, outputTokens, price }: Call, used: Charge = {}): number => {
  if (price === undefined) return 0
  const read = Math.min(used.cachedTokens ?? 0, inputTokens)
  const written = Math.min(used.cacheWriteTokens ?? 0, inputTokens - read)
  const cache = read * (price.cached ?? price.input) + written * (price.cacheWrite ?? price.input * CACHE_WRITE)
  return ((inputTokens - read - written) * price.input + cache + outputTokens * price.output) / 1e6
}

/** Any call may turn out to have written its whole prompt to a cache. */
const mostCostOf = (call: Call): number => Math.max(costOf(call), costOf(call, { cacheWriteTokens: call.inputTokens }))

export const remaining = (chain: Chain): Effect.Effect<Remaining> =>
  Effect.zipWith(STM.commit(read(chain)), Clock.currentTimeMillis, left)

export const usage = (ledger: Ledger): Effect.Effect<Usage> => STM.map(TRef.get(ledger), (account) => account.usage)

export const reserve = (chain: Chain, wanted: number): Effect.Effect<number> =>
  Effect.flatMap(Clock.currentTimeMillis, (now) =>
    STM.gen(function* () {
      const { generations, tokens, costUsd, time } = left(yield* read(chain), now)
      const open = wanted >= 1 && tokens > 0 && costUsd > 0 && !Duration.isZero(time)
      const granted = open ? Math.min(Math.floor(wanted), generations) : 0
      yield* update(chain, (account) => ({ generations: account.generations - granted }))
      return granted
    })
  )

/** The output tokens of `call` that an account can pay for, after `holds`. */
const affordable = (account: Account, call: Call, holds: ReadonlyArray<Call>): number => {
  const committed = [...holds, { ...call, outputTokens: 0 }]
  const tokens = committed.reduce((rest, held) => rest - tokensOf(held), account.tokens)
  const money = committed.reduce((rest, held) => rest - mostCostOf(held), account.costUsd)
  const perToken = (call.price?.output ?? 0) / 1e6
  const byMoney = money < 0 ? 0 : perToken === 0 ? Infinity : money / perToken
  return Math.floor(Math.min(call.outputTokens, tokens, byMoney))
}

export const hold = (chain: Chain, call: Call): Effect.Effect<number, never, Scope.Scope> => {
  const take = STM.gen(function* () {
    const accounts = yield* read(chain)
    const outputTokens = least(accounts, (account) => affordable(account, call, account.holds))
    // Calls under way seldom use all they hold, so wait for them rather than cut this reply short.
    yield* STM.check(() => outputTokens === least(accounts, (account) => affordable(account, call, [])))
    const held = { ...call, outputTokens }
    if (outputTokens > 0) yield* update(chain, (account) => ({ holds: [...account.holds, held] }))
    return held
  })
  const release = (held: Call) => update(chain, (account) => ({ holds: account.holds.filter((one) => one !== held) }))
  return Effect.gen(function* () {
    // The finalizer comes first, because the wait must be interruptible and yet a hold must never leak.
    const mine = yield* TRef.make(call)
    yield* Effect.addFinalizer(() => STM.flatMap(TRef.get(mine), release))
    const held = yield* STM.tap(take, (taken) => TRef.set(mine, taken))
    return held.outputTokens
  })
}

const plus = (sum: number | null, more: number | undefined): number | null =>
  more === undefined ? sum : (sum ?? 0) + more

export const charge = (chain: Chain, used: Charge): Effect.Effect<void> => {
  const call = { inputTokens: used.inputTokens ?? 0, outputTokens: used.outputTokens ?? 0, price: used.price }
  const cost = used.costUsd ?? (used.price === undefined ? undefined : costOf(call, used))
  const add = (sum: Usage): Usage => ({
    inputTokens: plus(sum.inputTokens, used.inputTokens),
    outputTokens: plus(sum.outputTokens, used.outputTokens),
    costUsd: plus(sum.costUsd, cost)
  })
  return update(chain, (account) => ({
    tokens: account.tokens - tokensOf(call),
    costUsd: account.costUsd - (cost ?? 0),
    usage: used.estimated === true ? account.usage : add(account.usage)
  }))
}
