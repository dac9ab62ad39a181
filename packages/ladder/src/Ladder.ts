/** The search: spend a budget, cheapest rung first, until a candidate passes. */
import { isGreen } from "@coder/verifier/Verdict"
import type { Verifier, VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { type Earlier, isJudged } from "./Attempt.js"
import { Budget, spanAttributes } from "./Budget.js"
import { choose, conclude, type Result } from "./internal/conclusion.js"
import * as Expander from "./internal/expander.js"
import type { Journal } from "./internal/journal.js"
import * as Verdicts from "./internal/verdicts.js"
import type { Proposer } from "./Proposer.js"
import * as Rung from "./Rung.js"

export { type Result } from "./internal/conclusion.js"

/** Options of {@link solve}. */
export interface Options<C, RP = never, RV = never, RR = never> {
  readonly task: string
  readonly proposer: Proposer<C, RP>
  /** Without one there is a single generation, and the result is unverified. */
  readonly verifier?: Verifier<NoInfer<C>, RV> | undefined
  /** Default: greedy, best-of-3, then two repairs. */
  readonly rungs?: ReadonlyArray<Rung.Rung<NoInfer<C>, RR>> | undefined
  /** Generations at once. With 1, the order is deterministic. Default: 4. */
  readonly concurrency?: number | undefined
  /** The generations of a search that was cut short, in order. They take their places again, and no proposer is asked. */
  readonly earlier?: ReadonlyArray<Earlier<NoInfer<C>>> | undefined
}

const DEFAULT_RUNGS = [Rung.greedy, Rung.bestOfK({ k: 3 }), Rung.treeSearch({ depth: 2 })]

/** Gives the best partial its full verdict, which may be a pass. If it then ranks lower, the new best gets its turn. */
const rechecked = <C, R>(verifier: Verifier<C, R> | undefined, journal: Journal<C>) =>
  Effect.gen(function* () {
    let entries = journal
    for (const done = new Set<number>(); ;) {
      const best = choose(entries)
      if (verifier?.recheck === undefined || best === undefined || !isJudged(best)) return entries
      if (isGreen(best.verdict) || done.has(best.id)) return entries
      done.add(best.id)
      const verdict = yield* Effect.orElseSucceed(Verdicts.traced(verifier.recheck(best.candidate)), () => best.verdict)
      const attempt = { ...best, verdict, status: isGreen(verdict) ? Verdicts.statusOf(verdict) : best.status }
      entries = entries.map((entry) => (entry.attempt === best ? { ...entry, attempt } : entry))
    }
  })

const climb = <C, RP, RV, RR>(options: Options<C, RP, RV, RR>) =>
  Effect.gen(function* () {
    const { task, proposer, verifier, concurrency = 4, earlier = [] } = options
    const rungs: ReadonlyArray<Rung.Rung<C, RR>> =
      verifier === undefined ? [Rung.greedy] : (options.rungs ?? DEFAULT_RUNGS)
    const budget = yield* Budget
    const judge = verifier === undefined ? undefined : yield* Verdicts.make(verifier)
    const expander = yield* Expander.make({
      task,
      proposer,
      judge,
      earlier,
      concurrency: Math.max(1, Math.floor(concurrency))
    })

    const finished = yield* Effect.gen(function* () {
      yield* verifier?.preflight ?? Effect.void
      for (const rung of rungs) {
        yield* rung
          .run(expander.search(rung.name))
          .pipe(Effect.withSpan("coder.rung", { attributes: { "coder.rung": rung.name } }))
      }
    }).pipe(Effect.raceFirst(expander.passed), Effect.timeoutOption((yield* budget.remaining).time), Effect.scoped)

    const [journal, outOfTime] = [yield* expander.close, Option.isNone(finished)]
    const settled = outOfTime ? journal : yield* rechecked(verifier, journal)
    const conclusion = conclude(settled, { tested: verifier !== undefined, outOfTime })
    const usage = yield* budget.usage
    yield* Effect.annotateCurrentSpan({ ...spanAttributes(usage), "coder.passed": conclusion.passed === true })
    return { ...conclusion, usage }
  })

/**
 * Searches for a candidate that passes. It fails only if the verifier's preflight does, when nothing has been spent;
 * after that, trouble is reported in the result, beside the best partial.
 *
 * @example
 * Ladder.solve({ task, proposer, verifier: Pytest.verifier({ tests }) }).pipe(
 *   Effect.provide(Budget.layer({ generations: 6 }))
 * )
 */
export const solve = <C, RP = never, RV = never, RR = never>(
  options: Options<C, RP, RV, RR>
): Effect.Effect<Result<C>, VerifierError, Budget | RP | RV | RR> =>
  climb(options).pipe(
    // A budget of its own keeps this search's usage apart from that of others under the same cap.
    Effect.provideServiceEffect(
      Budget,
      Effect.flatMap(Budget, (budget) => budget.nest({}))
    ),
    Effect.timed,
    Effect.map(([elapsed, result]) => ({ ...result, elapsed })),
    Effect.withSpan("coder.search")
  )
