/** What a set of results adds up to. */
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import { type Row, type Spent, tries, type Try } from "./Row.js"

/** A share of tasks, with its 95% Wilson interval. Both are null when there are no tasks. */
export interface Rate {
  readonly count: number
  readonly of: number
  readonly rate: number | null
  readonly interval: readonly [number, number] | null
}

/** Null where nothing is known. */
export interface Spend {
  readonly generations: number | null
  readonly tokens: number | null
  readonly cost_usd: number | null
  readonly seconds: number | null
}

type Counts = Omit<Spend, "seconds">

export interface Summary {
  /** Tasks with an error, which count in no rate. */
  readonly unscored: number
  /** Passed their tests, and their holdout tests if they have any. */
  readonly solved: Rate
  /** Passed the tests that the model saw. */
  readonly visible: Rate
  /** Of the solutions that passed the visible tests and had holdout tests, those that passed these too. */
  readonly holdout: Rate
  readonly by_rung: Readonly<Record<string, number>>
  /** Entry `n` is the number of tasks solved with at most `n` generations. */
  readonly solved_within: ReadonlyArray<number>
  /** Tries that were unscored and then repeated count too. */
  readonly total: Spend
  readonly by_delegate: ReadonlyArray<{ readonly delegate: string } & Counts>
  /** All that was spent, on failures too, divided by the tasks solved. */
  readonly per_solve: Spend
}

const Z = 1.959964

export const rate = (count: number, of: number): Rate => {
  if (of === 0) return { count, of, rate: null, interval: null }
  const centre = (count + Z ** 2 / 2) / (of + Z ** 2)
  const margin = (Z * Math.sqrt((count * (of - count)) / of + Z ** 2 / 4)) / (of + Z ** 2)
  return { count, of, rate: count / of, interval: [Math.max(0, centre - margin), Math.min(1, centre + margin)] }
}

const plus = (a: number | null, b: number | null): number | null =>
  a === null && b === null ? null : (a ?? 0) + (b ?? 0)

const EMPTY = {
  unscored: 0,
  scored: 0,
  visible: 0,
  held: 0,
  heldOf: 0,
  mostGenerations: 0,
  byRung: {} as Readonly<Record<string, number>>,
  byGenerations: {} as Readonly<Record<number, number>>,
  byDelegate: new Map() as ReadonlyMap<string, Counts>,
  total: { generations: 0, tokens: null, cost_usd: null, seconds: 0 } as Spend
}

const counted = (sum: Counts | undefined, { gens_spent, usage }: Spent): Counts => ({
  generations: plus(sum?.generations ?? null, gens_spent),
  tokens: plus(sum?.tokens ?? null, plus(usage.input_tokens, usage.output_tokens)),
  cost_usd: plus(sum?.cost_usd ?? null, usage.cost_usd)
})

const addTry = (sum: typeof EMPTY, spent: Try): typeof EMPTY => {
  const byDelegate = new Map(sum.byDelegate)
  for (const one of spent.by_delegate ?? []) byDelegate.set(one.delegate, counted(byDelegate.get(one.delegate), one))
  const seconds = plus(sum.total.seconds, spent.elapsed_ms / 1000)
  return { ...sum, byDelegate, total: { ...counted(sum.total, spent), seconds } }
}

const add = (before: typeof EMPTY, row: Row): typeof EMPTY => {
  const sum = tries(row).reduce(addTry, before)
  if (row.error !== undefined) return { ...sum, unscored: sum.unscored + 1 }
  const solved = row.passed === true
  const visible = solved || (row.holdout !== null && row.attempts.some((attempt) => attempt.status === "passed"))
  return {
    ...sum,
    scored: sum.scored + 1,
    visible: sum.visible + Number(visible),
    held: sum.held + Number(solved && row.holdout !== null),
    heldOf: sum.heldOf + Number(visible && row.holdout !== null),
    mostGenerations: Math.max(sum.mostGenerations, row.gens_spent),
    ...(solved && {
      byRung: { ...sum.byRung, [row.rung]: (sum.byRung[row.rung] ?? 0) + 1 },
      byGenerations: { ...sum.byGenerations, [row.gens_spent]: (sum.byGenerations[row.gens_spent] ?? 0) + 1 }
    })
  }
}

export const of = <E>(rows: Stream.Stream<Row, E>): Effect.Effect<Summary, E> =>
  Effect.map(Stream.runFold(rows, EMPTY, add), ({ total, ...sum }) => {
    let solved = 0
    const within = Array.from(
      { length: sum.mostGenerations + 1 },
      (_, spent) => (solved += sum.byGenerations[spent] ?? 0)
    )
    const each = (figure: number | null) => (figure === null || solved === 0 ? null : figure / solved)
    return {
      unscored: sum.unscored,
      solved: rate(solved, sum.scored),
      visible: rate(sum.visible, sum.scored),
      holdout: rate(sum.held, sum.heldOf),
      by_rung: sum.byRung,
      solved_within: within,
      total,
      by_delegate: [...sum.byDelegate].map(([delegate, counts]) => ({ delegate, ...counts })),
      per_solve: {
        generations: each(total.generations),
        tokens: each(total.tokens),
        cost_usd: each(total.cost_usd),
        seconds: each(total.seconds)
      }
    }
  })

const percent = (share: number): string => `${(share * 100).toFixed(1)}%`

/** A count, its share and the interval. */
export const showRate = ({ count, of: all, rate: share, interval }: Rate): string =>
  share === null || interval === null
    ? "-"
    : `${count}/${all} = ${percent(share)} (${interval.map(percent).join(" to ")})`

/** Labels and values for a table. */
export const table = (summary: Summary): ReadonlyArray<readonly [string, string]> => {
  const spend = (key: keyof Spend, digits: number, totalDigits = digits) => {
    const [total, each] = [summary.total[key], summary.per_solve[key]]
    return total === null
      ? "-"
      : `${total.toFixed(totalDigits)}${each === null ? "" : `, ${each.toFixed(digits)} a solve`}`
  }
  const rungs = Object.entries(summary.by_rung).map(([rung, count]) => `${rung} ${count}`)
  const delegates = summary.by_delegate.map(
    ({ delegate, generations, cost_usd }) =>
      `${delegate} ${generations}${cost_usd === null ? "" : ` ($${cost_usd.toFixed(4)})`}`
  )
  return [
    ["Solved (95% interval)", showRate(summary.solved)],
    ["Passed visible tests", showRate(summary.visible)],
    ["Of those, passed holdout", showRate(summary.holdout)],
    ["Solves by rung", rungs.join(", ") || "-"],
    ["Generations", spend("generations", 2, 0)],
    ["Generations by delegate", delegates.join(", ") || "-"],
    ["Tokens", spend("tokens", 0)],
    ["US dollars", spend("cost_usd", 4)],
    ["Task seconds", spend("seconds", 2, 1)],
    ["Unscored", String(summary.unscored)]
  ]
}
