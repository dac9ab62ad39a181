/** The steps of a ladder. A rung runs only when everything before it has failed. */
import type { Failure } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import type { Attempt } from "./Attempt.js"
import { Budget } from "./Budget.js"
import { nearMiss, newCrash } from "./internal/nearMiss.js"
import { distinct, mostPromising, underWay } from "./internal/ranking.js"
import type { Proposer } from "./Proposer.js"
import type { Search } from "./Search.js"

/**
 * One way to spend generations. Write your own as an object of this shape.
 *
 * @example const twice: Rung.Rung<string> = { name: "twice", run: (search) => search.expand({ count: 2 }) }
 */
export interface Rung<C, R = never> {
  readonly name: string
  readonly run: (search: Search<C>) => Effect.Effect<unknown, never, R | Budget>
}

/** A rung that works for every kind of candidate. */
export interface Generic {
  readonly name: string
  readonly run: <C>(search: Search<C>) => Effect.Effect<unknown, never, Budget>
}

/** For a search that changes a project. */
export interface Change {
  /** What failed before any change. An attempt that mends some of it, or gets further, is a near miss. */
  readonly baseline?: ReadonlyArray<Failure> | undefined
}

/** How many failed attempts the richer proposer is shown. */
const FUSION_REFERENCES = 3

const repairs = (attempts: ReadonlyArray<Attempt<unknown>>): number =>
  attempts.filter((attempt) => attempt.parent !== null).length

const generationsLeft = Effect.flatMap(Budget, (budget) => Effect.map(budget.remaining, (left) => left.generations))

/** One draft: the proposer's likeliest answer. */
export const greedy: Generic = { name: "greedy", run: (search) => search.expand({ note: "solved 1-shot" }) }

/**
 * `k - 1` varied drafts at once. The greedy draft counts as one of the `k`. Where an attempt has mended some of a
 * linter's findings, repairs of it take their place. With a `baseline`, drafts go one at a time, and a repair of a near
 * miss takes a draft's place too.
 */
export const bestOfK = ({ k, baseline }: { readonly k: number } & Change): Generic => ({
  name: "best-of-k",
  run: (search) =>
    Effect.gen(function* () {
      for (let round = 1; round < k; round++) {
        const attempts = yield* search.attempts
        const parent = underWay(attempts) ?? (baseline && nearMiss(attempts, baseline))
        const drafts = { note: `solved by best-of-${k}` }
        if (parent === undefined && baseline === undefined) return yield* search.expand({ ...drafts, count: k - round })
        const made = yield* search.expand(
          parent === undefined
            ? drafts
            : { rung: "tree-search", parent, note: `solved by refine@${repairs(attempts) + 1}` }
        )
        if (made.length === 0) break
      }
      return []
    })
})

/**
 * Up to `depth` repairs, each of the most promising attempt so far. A branch whose repair passes no more tests, or
 * repeats a candidate, gives way to another. With no candidate to repair, it drafts one. With a `baseline`, a near
 * miss goes first.
 */
export const treeSearch = ({ depth, baseline }: { readonly depth: number } & Change): Generic => ({
  name: "tree-search",
  run: (search) =>
    Effect.gen(function* () {
      for (let round = 1; round <= depth; round++) {
        const attempts = yield* search.attempts
        const parent = (baseline && nearMiss(attempts, baseline)) ?? mostPromising(attempts)
        const made = yield* search.expand({
          parent,
          note: `solved by refine@${baseline === undefined ? round : repairs(attempts) + 1}`
        })
        if (made.length === 0) return
      }
    })
})

/**
 * In the place of {@link treeSearch}, for a proposer that learns little from a failed assertion: `count` more drafts, or
 * as many as the budget has. A draft that crashes or does not compile is repaired once.
 */
export const redraw = ({
  count = Infinity,
  baseline
}: { readonly count?: number | undefined } & Change = {}): Generic => ({
  name: "tree-search",
  run: (search) =>
    Effect.gen(function* () {
      for (let round = 1; round <= count; round++) {
        const attempts = yield* search.attempts
        const parent = underWay(attempts) ?? newCrash(attempts, baseline)
        const made = yield* search.expand(
          parent === undefined
            ? { rung: "best-of-k", note: `solved by best-of-${attempts.length - repairs(attempts) + 1}` }
            : { rung: "tree-search", note: `solved by refine@${repairs(attempts) + 1}`, parent }
        )
        if (made.length === 0) return
      }
    })
})

/** Up to `k` generations from a richer proposer, which is shown the best attempts and their failures. */
export const fusion = <C, R = never>(options: {
  readonly proposer: Proposer<C, R>
  readonly k: number
}): Rung<C, R> => ({
  name: "fusion",
  run: (search) =>
    Effect.gen(function* () {
      const count = Math.min(options.k, yield* generationsLeft)
      const references = distinct(yield* search.attempts).slice(0, FUSION_REFERENCES)
      yield* search.expand({ proposer: options.proposer, count, references, note: `solved by fusion (k=${count})` })
    })
})

/**
 * One generation at a time until only `keep` are left in the budget: a near miss is repaired at once, and anything
 * else is followed by a fresh draft, which is told where the best attempt failed. Attempts are recorded as
 * `tree-search` or `best-of-k`.
 *
 * @example [Rung.greedy, Rung.adaptive({ keep: 2 }), Rung.fusion({ proposer: rich, k: 2 }), Rung.adaptive()]
 */
export const adaptive = ({ keep = 0, baseline }: { readonly keep?: number | undefined } & Change = {}): Generic => ({
  name: "adaptive",
  run: (search) =>
    Effect.gen(function* () {
      while ((yield* generationsLeft) > keep) {
        const attempts = yield* search.attempts
        const parent = underWay(attempts) ?? nearMiss(attempts, baseline)
        const failures = distinct(attempts)[0]?.verdict.failures
        const made = yield* search.expand(
          parent === undefined
            ? { rung: "best-of-k", note: `solved by best-of-${attempts.length - repairs(attempts) + 1}`, failures }
            : { rung: "tree-search", note: `solved by refine@${repairs(attempts) + 1}`, parent }
        )
        if (made.length === 0) return
      }
    })
})
