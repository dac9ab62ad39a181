/** Asks for tests, one draft at a time, until some are usable; then has them accepted. The same for a module and a patch. */
import { option } from "@coder/host/Spelling"
import { isJudged, type Judged } from "@coder/ladder/Attempt"
import { Budget } from "@coder/ladder/Budget"
import type * as Ladder from "@coder/ladder/Ladder"
import { Progress } from "@coder/ladder/Progress"
import type { Proposer } from "@coder/ladder/Proposer"
import type { Rung } from "@coder/ladder/Rung"
import type { Verdict } from "@coder/verifier/Verdict"
import { type Verifier, VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { type Draft, Reviewer } from "../../Review.js"
import { solve } from "../replay/search.js"
import type { Candidate } from "../replay/step.js"

type Step<A> = Effect.Effect<A, VerifierError, FileSystem>

/** What differs between the kinds of draft. */
export interface Subject<C> {
  readonly task: string
  readonly proposer: Proposer<C, FileSystem>
  /** A draft passes when it is usable. */
  readonly verifier: Verifier<C, FileSystem>
  readonly show: (draft: C) => Step<Draft>
  readonly edited: (draft: C, files: Draft["files"]) => Step<C>
}

export interface Frozen<C> {
  readonly tests: C
  readonly accepted: boolean
}

export interface Drafting<C> {
  /** One, and another for each time that the user asked again. */
  readonly searches: ReadonlyArray<Ladder.Result<C>>
  /** Absent if no draft was usable. */
  readonly frozen: Frozen<C> | undefined
}

/** The verdict on a draft. One that is refused is shown to the model, and the next starts afresh. */
export const verdictOn = (problem: string | undefined): Verdict => ({
  passed: problem === undefined,
  tests: { passed: 0, failed: 0, skipped: 0 },
  failures: problem === undefined ? [] : [{ id: "draft", kind: "guard", message: problem, refused: true }]
})

/** Numbers the attempts that `effect` reports on from those of earlier searches, as the result does. */
export const after =
  (earlier: ReadonlyArray<Ladder.Result<unknown>>) =>
  <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> => {
    const offset = earlier.reduce((sum, { attempts }) => sum + (attempts.at(-1)?.id ?? 0), 0)
    return Effect.flatMap(Progress, ({ report }) =>
      Effect.provideService(effect, Progress, {
        report: ({ attempt, ...event }) => {
          const parent = attempt.parent === null ? null : attempt.parent + offset
          return report({ ...event, attempt: { ...attempt, id: attempt.id + offset, parent } })
        }
      })
    )
  }

/** The searches, with an error that came after the last. Its reason is not `config`, which promises that nothing was spent. */
export const brokenOff = <C>(
  searches: ReadonlyArray<Ladder.Result<C>>,
  cause: VerifierError
): ReadonlyArray<Ladder.Result<C>> => {
  const error = new VerifierError({ reason: "runner", message: cause.message, cause })
  return searches.map((search) => (search === searches.at(-1) ? { ...search, passed: false, error } : search))
}

const oneAtATime = <C>(): Rung<C> => ({
  name: "draft",
  run: (search) =>
    Effect.gen(function* () {
      let parent: Judged<C> | undefined
      for (;;) {
        const [made] = yield* search.expand({ parent })
        // A delegate that does not answer would use up the whole budget.
        if (made === undefined || made.error?.reason === "unavailable") return
        if (isJudged(made)) parent = made
      }
    })
})

/** `declined` is the draft that the user asked to have replaced. */
const firstUsable = <C extends Candidate>(
  subject: Subject<C>,
  earlier: ReadonlyArray<Ladder.Result<C>>,
  declined?: Judged<C>
) => {
  const { task, proposer, verifier } = subject
  const spent = earlier.reduce((sum, { gensSpent }) => sum + gensSpent, 0)
  const propose: Proposer<C, FileSystem>["propose"] = (request) =>
    proposer.propose({ ...request, parent: request.parent ?? declined, variation: spent + request.id - 1 })
  const rungs = [oneAtATime<C>()]
  return solve<C, FileSystem, FileSystem>("tests", ({ proposing }) => ({
    task,
    proposer: proposing({ ...proposer, propose }),
    verifier,
    rungs,
    concurrency: 1
  })).pipe(after(earlier))
}

/** Left is the user's reason to ask again. */
const review = <C>(subject: Subject<C>, first: C, accepted: boolean) =>
  Effect.gen(function* () {
    const ask = yield* Reviewer
    if (accepted || ask === undefined) {
      yield* Effect.logInfo(`The drafted tests:\n${(yield* subject.show(first)).text.trimEnd()}`)
      return Either.right({ tests: first, accepted })
    }
    let [usable, shown] = [first, first]
    let problem: string | undefined
    for (;;) {
      const answer = yield* ask({ ...(yield* subject.show(shown)), problem })
      if (answer.kind === "edit") {
        shown = yield* subject.edited(shown, answer.files)
        problem = (yield* subject.verifier.verify(shown)).failures[0]?.message
        if (problem === undefined) usable = shown
      } else if (answer.kind !== "again") {
        return Either.right({ tests: usable, accepted: answer.kind === "accept" && problem === undefined })
      } else if ((yield* (yield* Budget).remaining).generations >= 2) return Either.left(answer.hint)
      else
        yield* Effect.logWarning(
          `The budget has no room for another draft and then the code. Raise ${option("budget")}.`
        )
    }
  })

/** Spends from the budget in force. `accepted`: the user accepted beforehand whatever is usable. */
export const draftTests = <C extends Candidate>(
  subject: Subject<C>,
  accepted: boolean
): Effect.Effect<Drafting<C>, VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const searches: Array<Ladder.Result<C>> = []
    let declined: Judged<C> | undefined
    for (;;) {
      const search = yield* firstUsable(subject, searches, declined)
      searches.push(search)
      const usable = search.attempts.filter(isJudged).find(({ verdict }) => verdict.passed)
      if (usable === undefined) return { searches, frozen: undefined }
      const outcome = yield* Effect.either(review<C>(subject, usable.candidate, accepted))
      if (Either.isLeft(outcome)) return { searches: brokenOff(searches, outcome.left), frozen: undefined }
      if (Either.isRight(outcome.right)) return { searches, frozen: outcome.right.right }
      declined = {
        ...usable,
        verdict: verdictOn(`The user wants other tests than these. ${outcome.right.left}`.trim())
      }
    }
  })
