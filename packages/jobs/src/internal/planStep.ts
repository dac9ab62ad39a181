/** What keeps a unit of a plan from spending the budget of the others. */
import { type Proposer, ProposerError } from "@coder/ladder/Proposer"
import { type Briefing, mayBeDone } from "@coder/patch-units/Briefing"
import * as Policy from "@coder/patch-units/Policy"
import * as Patch from "@coder/verifier/Patch"
import * as Effect from "effect/Effect"

/**
 * A first answer that changes nothing says that the unit is done, if none of its checks is red. An author who is refused
 * a file, and changes it again, is not asked a third time: only the user can allow it.
 */
export const asStep = <R>(proposer: Proposer<Patch.Patch, R>, briefing: Briefing): Proposer<Patch.Patch, R> => {
  const { unit } = briefing
  if (unit.kind === undefined) return proposer
  const wanted: Array<string> = []
  const propose: Proposer<Patch.Patch, R>["propose"] = (request) =>
    Effect.suspend(() => {
      const needed = wanted.find((path, index) => wanted.indexOf(path) < index)
      if (needed !== undefined) return new ProposerError({ reason: "exhausted", message: `it needs ${needed}` })
      const isFirstAnswer = request.id === 1 + (request.rejected?.length ?? 0)
      return proposer.propose(request).pipe(
        Effect.tap(
          ({ changes }) =>
            void wanted.push(...changes.map(({ path }) => path).filter((path) => Policy.isUnlisted(unit, path)))
        ),
        Effect.catchIf(
          ({ unchanged }) => unchanged === true && isFirstAnswer && mayBeDone(briefing),
          () => Effect.succeed(Patch.empty)
        )
      )
    })
  return { ...proposer, propose }
}
