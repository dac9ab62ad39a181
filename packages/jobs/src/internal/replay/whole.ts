/** Makes the result of a replayed search tell of the whole run. */
import type { Attempt } from "@coder/ladder/Attempt"
import { Budget } from "@coder/ladder/Budget"
import type * as Ladder from "@coder/ladder/Ladder"
import * as Effect from "effect/Effect"
import { CANCELLED, type Generation } from "./step.js"

/** A generation that was paid for though the search ended before it this time, under a looser target, say. */
const unreached = ({
  attempt: id,
  rung,
  parent,
  delegate,
  charges
}: Generation): Effect.Effect<Attempt<never>, never, Budget> =>
  Effect.gen(function* () {
    const own = yield* (yield* Budget).nest({})
    yield* own.reserve(1)
    yield* Effect.forEach(charges, own.charge, { discard: true })
    return { id, rung, parent, delegate, status: CANCELLED, usage: yield* own.usage }
  })

/** The budget in force must be this search's alone. */
export const whole = <C>(
  result: Ladder.Result<C>,
  known: ReadonlyMap<number, Generation>,
  started: number
): Effect.Effect<Ladder.Result<C>, never, Budget> =>
  Effect.gen(function* () {
    const reached = result.attempts.map((attempt): Attempt<C> => {
      const generation = known.get(attempt.id)
      if (generation?.outcome === undefined) return attempt
      // A proposer can only fail, so a cancellation was replayed as an error.
      const cancelled = attempt.error?.reason === CANCELLED && { status: CANCELLED, error: undefined }
      return { ...attempt, delegate: generation.delegate, ...cancelled }
    })
    const rest = [...known.values()]
      .filter(({ attempt, outcome, charges }) => attempt > started && (outcome !== undefined || charges.length > 0))
      .sort((a, b) => a.attempt - b.attempt)
    const attempts = [...reached, ...(yield* Effect.forEach(rest, unreached))]
    return { ...result, attempts, gensSpent: attempts.length, usage: yield* (yield* Budget).usage }
  })
