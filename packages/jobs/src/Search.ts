/** The ladder that the settings describe. */
import * as Budget from "@coder/ladder/Budget"
import type * as Ladder from "@coder/ladder/Ladder"
import type { Proposer } from "@coder/ladder/Proposer"
import * as Rung from "@coder/ladder/Rung"
import type { Verifier, VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { STRATEGIES } from "./Constants.js"
import { type Delegate, type Delegates, isModel } from "./internal/agent.js"
import { solve } from "./internal/replay/search.js"
import type { Candidate } from "./internal/replay/step.js"
import { Amount, count, oneOf, seconds } from "./Values.js"

const countOr = (usual: number, least: number) => Schema.optionalWith(count(least), { default: () => usual })

const USUAL = { k: 3, treeDepth: 2 }

export const Settings = Schema.Struct({
  strategy: Schema.optionalWith(oneOf(...STRATEGIES), { default: () => "ladder" as const }),
  /** The most generations to spend. */
  budget: countOr(6, 0),
  maxTokens: Schema.optional(count(1)),
  /** Counts only the calls of a delegate that has a price, or that states its cost. */
  maxCostUsd: Schema.optional(Amount),
  maxSeconds: Schema.optional(Amount),
  k: countOr(USUAL.k, 1),
  treeDepth: countOr(USUAL.treeDepth, 0),
  fusionK: countOr(2, 0),
  concurrency: countOr(4, 1)
})
export type Settings = typeof Settings.Type

/** The `search` of a job's input. */
export const field = Schema.optionalWith(Settings, { default: () => Settings.make({}) })

/** One job's budget. It also debits any budget around it. */
export const budget = (settings: Settings): Layer.Layer<Budget.Budget> =>
  Budget.layer({
    generations: settings.budget,
    tokens: settings.maxTokens,
    costUsd: settings.maxCostUsd,
    time: seconds(settings.maxSeconds)
  })

/** The fusion delegates, in the order that they are tried. */
export const stronger = ({ fusion = [] }: Delegates): ReadonlyArray<Delegate> => [fusion].flat()

/** A ladder whose shape the user has set ends at its last rung. */
const spendsAll = ({ strategy, k, treeDepth }: Settings): boolean =>
  strategy === "adaptive" || (k === USUAL.k && treeDepth === USUAL.treeDepth)

/** These rungs, round after round, while the budget lasts. */
const inRounds = <C, R>(round: ReadonlyArray<Rung.Rung<C, R>>, note: string): Rung.Rung<C, R> => ({
  name: "best-of-k",
  run: (search) =>
    Effect.gen(function* () {
      for (let before = -1; ;) {
        const attempts = yield* search.attempts
        if (attempts.length === before) return
        before = attempts.length
        for (const { name, run } of round) {
          yield* run({ ...search, expand: (more) => search.expand({ rung: name, ...more, note }) })
        }
      }
    })
})

interface Climb<C, R> extends Rung.Change {
  readonly main: Proposer<C, R>
  readonly richer: ReadonlyArray<Proposer<C, R>>
  /** It resumes an earlier run, and so goes on past the last rung. */
  readonly goOn: boolean
}

const rungs = <C, R>(
  settings: Settings,
  { main, richer, baseline, goOn }: Climb<C, R>
): ReadonlyArray<Rung.Rung<C, R>> => {
  const { strategy, k, treeDepth: depth, fusionK } = settings
  const fusion = richer.map((proposer) => Rung.fusion<C, R>({ proposer, k: fusionK }))
  if (strategy === "adaptive") {
    const keep = fusion.length * fusionK
    return [Rung.greedy, Rung.adaptive({ keep, baseline }), ...fusion, Rung.adaptive({ baseline })]
  }
  const isSmall = main.drawsAgain === true
  // A depth of 0 asks for drafts alone.
  const drafts = Rung.bestOfK({ k, baseline: depth === 0 || isSmall ? undefined : baseline })
  const repairs = isSmall ? Rung.redraw({ count: depth, baseline }) : Rung.treeSearch({ depth, baseline })
  const ladder = [Rung.greedy, drafts, repairs, ...fusion]
  const draft = Rung.bestOfK({ k: 2 })
  if (goOn) return [...ladder, inRounds([repairs, ...fusion, draft], "solved on resuming")]
  // After two repairs, a fresh draft passes more often than a third.
  return spendsAll(settings)
    ? [...ladder, inRounds([draft, repairs, ...fusion], "solved with the rest of the budget")]
    : ladder
}

/** The least budget in which the main delegate and so many fusion delegates each have their whole turn. */
export const budgetFor = ({ strategy, k, treeDepth, fusionK }: Settings, fusionDelegates: number): number =>
  (strategy === "adaptive" ? 1 : k + treeDepth) + fusionDelegates * fusionK

/** The generations that a search takes when nothing passes and nothing cuts it short. */
export const mostGenerations = (settings: Settings, delegates: Delegates): number =>
  spendsAll(settings) ? settings.budget : Math.min(settings.budget, budgetFor(settings, stronger(delegates).length))

export interface Problem<C, RP, RV> extends Rung.Change {
  readonly task: string
  /** How a delegate proposes this kind of candidate. */
  readonly proposer: (delegate: Delegate) => Proposer<C, RP>
  readonly verifier: Verifier<C, RV> | undefined
}

const warned = new WeakSet<Delegate>()

/**
 * Nothing can be set aside for an outside agent's run, so a cap on tokens or money cannot hold it. The user hears that
 * before anything is spent, and its runs go one at a time, so that only one can overrun.
 */
const underCap = <C, R>(
  delegate: Delegate,
  proposer: Proposer<C, R>
): Effect.Effect<Proposer<C, R>, never, Budget.Budget> =>
  Effect.gen(function* () {
    const { tokens, costUsd } = yield* (yield* Budget.Budget).remaining
    if (isModel(delegate) || Math.min(tokens, costUsd) === Infinity) return proposer
    if (!warned.has(delegate)) {
      warned.add(delegate)
      yield* Effect.logWarning(
        `a cap on tokens or money cannot hold the agent ${proposer.name}, which reports what it spent afterwards or never, so one run may overrun it. Caps on generations and seconds do hold.`
      )
    }
    return { ...proposer, concurrency: 1 }
  })

/** How a job's search ended. */
export interface Result<C> extends Ladder.Result<C> {
  /** The generations that were left when the ladder had climbed its last rung without a pass. */
  readonly unspent?: number | undefined
}

/** Runs one search under the budget in force. */
export const search = <C extends Candidate, RP, RV>(
  problem: Problem<C, RP, RV>,
  settings: Settings,
  delegates: Delegates
): Effect.Effect<Result<C>, VerifierError, Budget.Budget | RP | RV> =>
  Effect.gen(function* () {
    const proposerOf = (delegate: Delegate) => underCap(delegate, problem.proposer(delegate))
    const fusion = yield* Effect.forEach(stronger(delegates), proposerOf)
    const main = yield* proposerOf(delegates.model)
    // A change has a long prompt. In turn, each generation hears how the last failed, and none is paid for beside a pass.
    const concurrency = problem.baseline === undefined ? settings.concurrency : 1
    const result = yield* solve<C, RP, RV>("code", ({ proposing, goOn }) => {
      const all = rungs(settings, { main, richer: fusion.map(proposing), baseline: problem.baseline, goOn })
      return { ...problem, proposer: proposing(main), rungs: all, concurrency }
    })
    const climbed = !spendsAll(settings) && result.gensSpent >= budgetFor(settings, fusion.length)
    if (result.passed !== false || result.error !== undefined || !climbed) return result
    return { ...result, unspent: (yield* (yield* Budget.Budget).remaining).generations }
  })
