/** Amounts of what a run's caps count. */
import type { Spent, Try } from "@coder/evals/Row"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"

export const Amounts = Schema.partial(
  Schema.Struct({ generations: Schema.Number, tokens: Schema.Number, costUsd: Schema.Number })
)

/** It has a key for each thing that the run caps. */
export type Amounts = typeof Amounts.Type

const KEYS = ["generations", "tokens", "costUsd"] as const

export const keys = (amounts: Amounts) => KEYS.filter((key) => amounts[key] !== undefined)

/** Has the keys of `a`. One that `b` lacks counts as 0. */
export const zip = (a: Amounts, b: Amounts, f: (a: number, b: number) => number): Amounts =>
  Record.fromEntries(keys(a).map((key) => [key, f(a[key] ?? 0, b[key] ?? 0)] as const))

export const plus = (a: Amounts, b: Amounts): Amounts => zip(a, b, (x, y) => x + y)

export const minus = (a: Amounts, b: Amounts): Amounts => zip(a, b, (x, y) => x - y)

/** How far `a` is above `b`. Sums of money in another order differ by far less than a billionth. */
export const excess = (a: Amounts, b: Amounts): Amounts => zip(a, b, (x, y) => (x - y > 1e-9 ? x - y : 0))

/** `amounts` for the keys of `like`. */
export const only = (amounts: Amounts, like: Amounts): Amounts => zip(like, amounts, (_, y) => y)

export const some = (amounts: Amounts, test: (amount: number) => boolean): boolean =>
  keys(amounts).some((key) => test(amounts[key] ?? 0))

export const ofRow = ({ gens_spent, usage }: Spent): Amounts => ({
  generations: gens_spent,
  tokens: (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0),
  costUsd: usage.cost_usd ?? 0
})

/** As a row's earlier try, unless it is nothing. */
export const asTry = (amounts: Amounts): Try | undefined => {
  if (!some(amounts, (amount) => amount > 0)) return undefined
  const usage = { input_tokens: amounts.tokens ?? null, output_tokens: null, cost_usd: amounts.costUsd ?? null }
  return { gens_spent: amounts.generations ?? 0, usage, elapsed_ms: 0 }
}
