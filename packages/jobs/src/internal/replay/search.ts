/** The ladder under a replay. Every search of every job starts here. */
import { type Attempt, isJudged } from "@coder/ladder/Attempt"
import * as Budget from "@coder/ladder/Budget"
import * as Ladder from "@coder/ladder/Ladder"
import { Progress } from "@coder/ladder/Progress"
import type { Proposer } from "@coder/ladder/Proposer"
import type { Rung } from "@coder/ladder/Rung"
import type { Expansion, Search } from "@coder/ladder/Search"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import { generate } from "./proposer.js"
import { Current, type Session } from "./session.js"
import { type Candidate, type Generation, generations } from "./step.js"
import { whole } from "./whole.js"

interface Options<C, RP, RV> extends Ladder.Options<C, RP, RV, RP> {
  readonly rungs: ReadonlyArray<Rung<C, RP>>
  /** What follows the rungs in a run that goes on. */
  readonly further?: Rung<C, RP> | undefined
}

const replaying = <C extends Candidate, RP, RV>(session: Session, name: string, options: Options<C, RP, RV>) => {
  const known = generations(session.paid, name)
  const lastFinished = Math.max(0, ...[...known.values()].map(({ attempt, outcome }) => (outcome ? attempt : 0)))
  let started = 0

  // The ladder tells proposers apart by identity, to vary what it asks of each.
  const wrapped = new Map<object, unknown>()
  const wrap = <R>(proposer: Proposer<C, R>): Proposer<C, R> => {
    const propose: Proposer<C, R>["propose"] = (request) => {
      started = Math.max(started, request.id)
      return generate(proposer, request, { session, search: name, known: known.get(request.id) })
    }
    if (!wrapped.has(proposer)) wrapped.set(proposer, { ...proposer, propose })
    return wrapped.get(proposer) as Proposer<C, R>
  }

  /** The generation with this id, if it was made otherwise than `expansion` would make it: under other settings, say. */
  const differing = (id: number, expansion: Expansion<C, unknown>, rung: string): Generation | undefined => {
    const generation = known.get(id)
    if (generation === undefined) return undefined
    const sameDelegate = generation.delegate === (expansion.proposer ?? options.proposer).name
    if (generation.outcome === undefined && !(sameDelegate && generation.replies.length > 0)) return undefined
    const samePlace =
      generation.parent === (expansion.parent?.id ?? null) && generation.rung === (expansion.rung ?? rung)
    return sameDelegate && samePlace ? undefined : generation
  }

  const following = (search: Search<C>, rung: string): Search<C> => ({
    ...search,
    expand: <R = never>(asked: Expansion<C, R> = {}) =>
      Effect.gen(function* () {
        const expansion = { ...asked, proposer: asked.proposer && wrap(asked.proposer) }
        const asRecorded = (generation: Generation) =>
          Effect.flatMap(search.attempts, (attempts) => {
            const parent = attempts.filter(isJudged).find(({ id }) => id === generation.parent)
            const own = generation.delegate === (asked.proposer ?? options.proposer).name
            // A finished generation needs only the name of its delegate.
            const absent = { name: generation.delegate, propose: () => Effect.dieMessage("it was finished") }
            return search.expand({ rung: generation.rung, parent, proposer: own ? expansion.proposer : wrap(absent) })
          })

        const made: Array<Attempt<C>> = []
        for (let count = asked.count ?? 1; count >= 1;) {
          const ahead = [...known.keys()].filter((id) => id > started && id <= started + count)
          const before = started
          if (!ahead.some((id) => differing(id, asked, rung))) {
            // What was paid for may pass, so nothing new is started beside it.
            const batch =
              session.goOn === true && lastFinished > started ? Math.min(count, lastFinished - started) : count
            made.push(...(yield* search.expand({ ...expansion, count: batch })))
            count = started === before ? 0 : count - batch
            continue
          }
          const recorded = differing(started + 1, asked, rung)
          made.push(...(yield* recorded ? asRecorded(recorded) : search.expand({ ...expansion, count: 1 })))
          if (started === before) break
          // A fusion delegate does not lose its turn to what another wrote.
          if (!recorded || !asked.proposer || recorded.delegate === asked.proposer.name) count--
        }
        return made
      })
  })

  /** The finished generations that these rungs do not reach. */
  const rest: Rung<C, RP> = {
    name: "best-of-k",
    run: (search) => Effect.suspend(() => search.expand({ count: lastFinished - started }))
  }
  const rungs = [...options.rungs, ...(session.goOn === true && options.further ? [rest, options.further] : [])]
  return Ladder.solve<C, RP, RV, RP>({
    ...options,
    proposer: wrap(options.proposer),
    rungs: rungs.map((rung) => ({ name: rung.name, run: (search) => rung.run(following(search, rung.name)) }))
  }).pipe(
    Effect.flatMap((result) => whole(result, known, started)),
    Effect.provide(Budget.layer({}))
  )
}

/** `Ladder.solve`, with whatever replay is in force. `subject` is what the search is for. */
export const solve = <C extends Candidate, RP, RV>(
  subject: "code" | "tests",
  options: Options<C, RP, RV>
): Effect.Effect<Ladder.Result<C>, VerifierError, Budget.Budget | RP | RV> =>
  Effect.gen(function* () {
    const session = yield* Current
    if (session === undefined) return yield* Ladder.solve(options)
    const { paid, begun, onPaid, onAttempt } = session
    const name = `${subject} ${begun.filter((other) => other.startsWith(subject)).length + 1}`
    begun.push(name)

    const { report } = yield* Progress
    const result = yield* replaying(session, name, options).pipe(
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
