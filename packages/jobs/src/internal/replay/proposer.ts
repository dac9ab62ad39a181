/** One unfinished generation under a replay: its replies are served as far as they go, and reported from there on. */
import { Interceptor, type Service as Interception } from "@coder/delegates/Interceptor"
import type { Model } from "@coder/delegates/Model"
import { Budget, type Charge, type Service } from "@coder/ladder/Budget"
import { type Proposer, ProposerError, type Request } from "@coder/ladder/Proposer"
import { isSecret } from "@coder/patch-units/Policy"
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type { Session } from "./session.js"
import { type Answered, CANCELLED, type Candidate, type Generation, type Outcome, type Place } from "./step.js"

const watched = (budget: Service, charges: Array<Charge>): Service => ({
  ...budget,
  charge: (charge) => Effect.suspend(() => (charges.push(charge), budget.charge(charge))),
  nest: (limits) => Effect.map(budget.nest(limits), (inner) => watched(inner, charges))
})

const outcomeOf = (exit: Exit.Exit<Candidate, ProposerError>): Outcome => {
  if (Exit.isSuccess(exit)) {
    // The diff quotes the file, and no such patch can pass.
    const secret = typeof exit.value === "string" ? undefined : exit.value.changes.find(({ path }) => isSecret(path))
    return secret === undefined
      ? { candidate: exit.value }
      : { reason: "unusable", message: `${secret.path} is forbidden: it looks like a secret` }
  }
  const error = Option.getOrUndefined(Cause.failureOption(exit.cause))
  if (error !== undefined) return { reason: error.reason, message: error.message }
  return Cause.isInterrupted(exit.cause)
    ? { reason: CANCELLED, message: "it was cancelled" }
    : { reason: "unavailable", message: String(Cause.squash(exit.cause)) }
}

const next =
  (script: NonNullable<Session["script"]>): Model["complete"] =>
  () =>
    Effect.mapError(
      Effect.suspend(() => Effect.fromNullable(script.shift())),
      () => new ProposerError({ reason: "exhausted", message: "no scripted reply is left" })
    )

/** What a step says that its generation has spent. */
type Spent = Effect.Effect<Pick<Answered, "charges" | "usage">>

const interception = (
  session: Session,
  place: Place,
  recorded: ReadonlyArray<Answered>,
  spent: Spent
): Interception => {
  let replies = recorded
  let turn = 0
  return {
    remark: (remark) => session.onSaid?.(place, [remark]) ?? Effect.void,
    call: (request, send) =>
      Effect.gen(function* () {
        const { messages } = request
        const tools = (request.tools ?? []).length > 0
        const known = replies[turn]
        if (known?.tools === tools && known.masked !== true) return (turn++, known.reply)
        replies = []
        const heard = turn === 0 ? 0 : messages.findLastIndex(({ role }) => role === "assistant") + 1
        yield* session.onSaid?.(place, messages.slice(heard)) ?? Effect.void
        return yield* Effect.onExit(send(session.script && next(session.script)), (exit) => {
          if (Exit.isFailure(exit)) return Effect.void
          const step = { kind: "reply", ...place, turn: turn++, tools, reply: exit.value } as const
          return Effect.flatMap(spent, (paid) => session.onPaid?.({ ...step, ...paid }) ?? Effect.void)
        })
      })
  }
}

export const generate = <C extends Candidate, R>(
  proposer: Proposer<C, R>,
  request: Request<C>,
  { session, search, known }: { session: Session; search: string; known: Generation | undefined }
): Effect.Effect<C, ProposerError, R | Budget> =>
  Effect.gen(function* () {
    const budget = yield* Budget
    const { id: attempt, rung } = request
    const place = { search, attempt, rung, parent: request.parent?.id ?? null, delegate: proposer.name }
    const replies = known?.delegate === place.delegate && known.parent === place.parent ? known.replies : []
    const charges: Array<Charge> = []
    const spent: Spent = Effect.map(budget.usage, (usage) => ({ charges: charges.splice(0), usage }))
    return yield* Effect.suspend(() => proposer.propose(request)).pipe(
      Effect.provideService(Budget, watched(budget, charges)),
      Effect.provideService(Interceptor, interception(session, place, replies, spent)),
      Effect.onExit((exit) => {
        const outcome = outcomeOf(exit)
        if ("reason" in outcome && outcome.reason === "exhausted" && charges.length === 0) return Effect.void
        return Effect.flatMap(
          spent,
          (paid) => session.onPaid?.({ kind: "end", ...place, ...paid, outcome }) ?? Effect.void
        )
      })
    )
  })
