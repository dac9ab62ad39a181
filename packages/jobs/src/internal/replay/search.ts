/** The ladder under a replay. Every search of every job starts here. */
import type { Earlier } from "@coder/ladder/Attempt"
import * as Budget from "@coder/ladder/Budget"
import * as Ladder from "@coder/ladder/Ladder"
import { Progress } from "@coder/ladder/Progress"
import { type Proposer, ProposerError } from "@coder/ladder/Proposer"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import { identity } from "effect/Function"
import * as Schema from "effect/Schema"
import { generate } from "./proposer.js"
import { Current } from "./session.js"
import { CANCELLED, type Candidate, type Generation, generations } from "./step.js"

/** `proposing` has each of a search's proposers report what it pays for. */
type Plan<C, RP, RV> = (helpers: {
  readonly proposing: (proposer: Proposer<C, RP>) => Proposer<C, RP>
  /** Whether the search is to go on past its last rung. */
  readonly goOn: boolean
}) => Ladder.Options<C, RP, RV, RP>

/** What ended the search once, or retired a delegate, must not end the one that goes on from it. */
const outcomeOf = <C>({ outcome }: Generation, goOn: boolean): Earlier<C>["outcome"] => {
  if (outcome === undefined) return undefined
  // The steps are those of the same job, whose candidates are all of one type.
  if ("candidate" in outcome) return { candidate: outcome.candidate as C }
  if (outcome.reason === CANCELLED) return CANCELLED
  const reason = !goOn && Schema.is(ProposerError.fields.reason)(outcome.reason) ? outcome.reason : "unusable"
  return { error: new ProposerError({ reason, message: outcome.message }) }
}

/** `Ladder.solve`, with whatever replay is in force. `subject` is what the search is for. */
export const solve = <C extends Candidate, RP, RV>(
  subject: "code" | "tests",
  plan: Plan<C, RP, RV>
): Effect.Effect<Ladder.Result<C>, VerifierError, Budget.Budget | RP | RV> =>
  Effect.gen(function* () {
    const session = yield* Current
    if (session === undefined) return yield* Ladder.solve(plan({ proposing: identity, goOn: false }))
    const { paid, begun, onPaid, onAttempt, goOn = false } = session
    const name = `${subject} ${begun.filter((other) => other.startsWith(subject)).length + 1}`
    begun.push(name)

    const { report } = yield* Progress
    const known = generations(paid, name)
    const earlier = [...known.values()]
      .map((generation) => ({ ...generation, id: generation.attempt, outcome: outcomeOf<C>(generation, goOn) }))
      .sort((a, b) => a.id - b.id)
    const proposing = (proposer: Proposer<C, RP>): Proposer<C, RP> => ({
      ...proposer,
      propose: (request) => generate(proposer, request, { session, search: name, known: known.get(request.id) })
    })
    const result = yield* Ladder.solve({ ...plan({ proposing, goOn }), earlier }).pipe(
      Effect.provideService(Progress, {
        report: (event) =>
          Effect.zipRight(
            (event.kind === "finished" ? onAttempt?.(name, event.attempt) : undefined) ?? Effect.void,
            report(event)
          )
      })
    )
    const isNew = result.passed === true && !paid.some(({ kind, search }) => kind === "passed" && search === name)
    if (isNew) yield* onPaid?.({ kind: "passed", search: name }) ?? Effect.void
    return result
  })
