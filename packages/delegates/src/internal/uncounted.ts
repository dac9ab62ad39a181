/** What becomes of a cap when nobody can say what a run spent. */
import { Budget } from "@coder/ladder/Budget"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"

/**
 * Such a run may have spent any amount, so it is charged all that is left under each cap that could not count it, and
 * nothing more starts. `cure` says how to have the next one counted.
 */
export const forfeit = (
  name: string,
  counted: { readonly tokens: boolean; readonly cost: boolean },
  cure: string
): Effect.Effect<void> =>
  Effect.gen(function* () {
    const budget = Option.getOrUndefined(yield* Effect.serviceOption(Budget))
    if (budget === undefined) return
    const left = yield* budget.remaining
    const tokens = !counted.tokens && left.tokens < Infinity
    const cost = !counted.cost && left.costUsd < Infinity
    if (!tokens && !cost) return
    yield* budget.charge({ inputTokens: tokens ? left.tokens : 0, costUsd: cost ? left.costUsd : 0, estimated: true })
    const cap = tokens ? "tokens" : "money"
    yield* Effect.logWarning(`the cap on ${cap} cannot count what ${name} spent, so nothing more is started. ${cure}`)
  })

export const CAP_OTHERWISE = "Cap generations or seconds instead."
