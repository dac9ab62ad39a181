import { VerifierError } from "@coder/verifier/Verifier"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import { Budget, Ladder, Progress, Rung } from "../src/index.js"
import { fault, type Guess, guess, judge, player, verdictOf } from "./game.js"

const solve = (
  options: Omit<Ladder.Options<Guess, never, never, Budget.Budget>, "task">,
  limits: Budget.Limits = { generations: 6 }
) =>
  Ladder.solve({ task: "win", verifier: judge(), concurrency: 1, ...options }).pipe(
    Effect.provide(Budget.layer(limits))
  )

const contract = [Rung.greedy, Rung.bestOfK({ k: 3 }), Rung.treeSearch({ depth: 2 })]
const parents = (result: Ladder.Result<Guess>) => result.attempts.map((attempt) => attempt.parent)
const statuses = (result: Ladder.Result<Guess>) => result.attempts.map((attempt) => attempt.status)

describe("the rungs", () => {
  it.effect.each([
    { scores: [10], rung: "greedy", note: "solved 1-shot" },
    { scores: [1, 10], rung: "best-of-k", note: "solved by best-of-3" },
    { scores: [1, 2, 3, 10], rung: "tree-search", note: "solved by refine@1" },
    { scores: [1, 2, 3, 4, 10], rung: "tree-search", note: "solved by refine@2" }
  ])("$note", ({ scores, rung, note }) =>
    Effect.gen(function* () {
      const proposer = player([...scores, 0].map((score) => guess(score)))
      const result = yield* solve({ proposer })
      expect(result).toMatchObject({ passed: true, rung, note, gensSpent: scores.length, failing: [] })
      expect(proposer.requests).toHaveLength(scores.length)
    })
  )

  it.effect("a candidate that needs review goes on, and outranks every one that fails", () =>
    Effect.gen(function* () {
      // A score below 3 is the number of items of a green candidate.
      const verify = ({ score }: Guess) => {
        const item = { id: "a", kind: "special-case", file: "a.py", line: 1, message: "odd" }
        const doubted = { needsReview: true, review: Array.from({ length: score }, () => item) }
        const tests = { passed: score, failed: 0, skipped: 0 }
        return Effect.succeed({ passed: false, tests, failures: [item], ...(score < 3 && doubted) })
      }
      const proposer = player([2, 9, 1, 8, 7].map((score) => guess(score)))
      const result = yield* solve({ proposer, verifier: { verify } })
      expect(result).toMatchObject({ passed: null, candidate: { score: 1 }, failing: [], gensSpent: 5 })
      expect(statuses(result)).toEqual(["needs-review", "failed", "needs-review", "failed", "failed"])
    })
  )

  it.effect("repairs follow the attempt with the fewest findings, which is the best partial", () =>
    Effect.gen(function* () {
      const verify = ({ score }: Guess) =>
        Effect.succeed({
          passed: false,
          tests: { passed: 0, failed: score, skipped: 0 },
          failures: [{ id: "a.py: unused", kind: "finding", message: "a.py:1: unused" }],
          findings: { before: 27, after: score }
        })
      const proposer = player([30, 20, 25, 9, 12, 40].map((score) => guess(score)))
      const result = yield* solve({ proposer, verifier: { ...judge(), verify }, rungs: [Rung.greedy, Rung.adaptive()] })
      const ids = result.attempts.map(({ id }) => id)
      expect(parents(result)).toEqual([null, null, ids[1], ids[1], ids[3], ids[3]])
      expect(result.candidate?.score).toBe(9)
      const batches = player([20, 15, 10, 5, 1].map((score) => guess(score)))
      const climbed = yield* solve({ proposer: batches, verifier: { ...judge(), verify }, rungs: contract })
      expect(parents(climbed)).toEqual([null, ...ids.slice(0, 4)])
    })
  )

  it.effect("fusion gets what the budget has left, and sees the best attempts", () =>
    Effect.gen(function* () {
      const rich = player([guess(10)], "rich")
      const result = yield* solve({
        proposer: player([1, 5, 3, 2, 4].map((score) => guess(score))),
        rungs: [...contract, Rung.fusion({ proposer: rich, k: 2 })]
      })
      expect(result).toMatchObject({ rung: "fusion", note: "solved by fusion (k=1)", gensSpent: 6 })
      expect(rich.requests[0]?.references.map((attempt) => attempt.candidate.score)).toEqual([5, 4, 3])
    })
  )

  it.effect("drafts are numbered, so that a proposer can vary them", () =>
    Effect.gen(function* () {
      const proposer = player([1, 2, 3, 4, 5].map((score) => guess(score)))
      yield* solve({ proposer })
      expect(proposer.requests.map((request) => request.variation)).toEqual([0, 1, 2, 0, 0])
    })
  )

  it.effect("a custom rung is stopped at the first pass", () =>
    Effect.gen(function* () {
      let rounds = 0
      const forever: Rung.Rung<Guess> = {
        name: "forever",
        run: (search) => Effect.forever(Effect.map(search.expand(), () => rounds++))
      }
      const result = yield* solve({ proposer: player([guess(1), guess(10)]), rungs: [forever] })
      expect([result.note, rounds]).toEqual(["solved by forever", 1])
    })
  )
})

describe("tree search", () => {
  const drafts = [guess(2), guess(7), guess(5)]

  it.effect.each([
    { after: "an improvement it stays on the branch", repair: guess(8), next: 4 },
    { after: "a stall it leaves the branch", repair: guess(7, "other"), next: 3 },
    { after: "a repeat it leaves the branch", repair: guess(7), next: 3 },
    { after: "an unusable reply it tries again", repair: fault("unusable"), next: 2 }
  ])("after $after", ({ repair, next }) =>
    Effect.gen(function* () {
      const result = yield* solve({ proposer: player([...drafts, repair, guess(0)]) })
      expect(parents(result)).toEqual([null, null, null, 2, next])
    })
  )

  it.effect("drafts when there is nothing to repair, and says why the replies were unusable", () =>
    Effect.gen(function* () {
      const proposer = player([fault("unusable"), fault("unavailable"), fault("unusable"), guess(10)])
      const result = yield* solve({ proposer })
      expect(result).toMatchObject({ passed: true, gensSpent: 4, candidatesTried: 1 })
      expect(proposer.requests[3]).toMatchObject({
        parent: undefined,
        rejected: ["it was unusable", "it was unusable"]
      })
    })
  )
})

describe("adaptive", () => {
  it.effect("repairs a near miss at once, and drafts after a far miss, a stall or a repeat", () =>
    Effect.gen(function* () {
      const moves = [guess(1), guess(6), guess(8), guess(8, "other"), guess(8), guess(10)]
      const result = yield* solve({ proposer: player(moves), rungs: [Rung.greedy, Rung.adaptive()] })
      expect(parents(result)).toEqual([null, null, 2, 3, null, null])
      expect(result.note).toBe("solved by best-of-4")
    })
  )

  it.effect("tells a fresh draft where the best attempt failed, but not what it was", () =>
    Effect.gen(function* () {
      const proposer = player([guess(2), guess(1), guess(10)])
      yield* solve({ proposer, rungs: [Rung.greedy, Rung.adaptive()] })
      const { failures } = verdictOf(guess(2))
      expect(proposer.requests[2]).toMatchObject({ parent: undefined, references: [], failures })
    })
  )

  it.effect("keeps budget for the richer proposer, and spends what that one leaves", () =>
    Effect.gen(function* () {
      const rich = player([fault("rejected")], "rich")
      const result = yield* solve({
        proposer: player([0, 1, 2, 3, 4, 5].map((score) => guess(score))),
        rungs: [Rung.greedy, Rung.adaptive({ keep: 2 }), Rung.fusion({ proposer: rich, k: 2 }), Rung.adaptive()]
      })
      expect(result.attempts.map((attempt) => attempt.delegate).join(" ")).toBe("cheap cheap cheap cheap rich cheap")
    })
  )
})

describe("when nothing passes", () => {
  it.effect("the best partial is named with its failing cases", () =>
    Effect.gen(function* () {
      const moves = [guess(0, "hang", "timeout"), guess(8), guess(0, "typo", "load"), guess(3), guess(8, "later")]
      const result = yield* solve({ proposer: player(moves) })
      expect(result).toMatchObject({ passed: false, rung: "best-partial", candidate: guess(8), failing: ["t8", "t9"] })
      expect(result.error).toBeUndefined()
    })
  )

  it.effect("code that runs outranks code that hangs or does not compile", () =>
    Effect.gen(function* () {
      const result = yield* solve({
        proposer: player([guess(0, "a", "load"), guess(0, "b", "timeout"), guess(0, "c")])
      })
      expect(result.candidate?.name).toBe("c")
    })
  )

  it.effect("a repeated candidate is verified once, even when the twins arrive together", () =>
    Effect.gen(function* () {
      const verifier = judge()
      const result = yield* solve({ proposer: player([1, 2, 2, 1, 2].map((n) => guess(n))), verifier, concurrency: 4 })
      expect(verifier.seen).toHaveLength(2)
      expect(statuses(result)).toEqual(["failed", "failed", "repeat", "repeat", "repeat"])
    })
  )

  it.effect("a rejected proposer is retired at once, and the best partial is kept", () =>
    Effect.gen(function* () {
      const result = yield* solve({ proposer: player([guess(4), fault("rejected"), guess(10)]) })
      expect(result).toMatchObject({ rung: "best-partial", gensSpent: 2, error: { reason: "rejected" } })
    })
  )

  it.effect("a proposer that never answers is an error, but one that answers badly is not", () =>
    Effect.gen(function* () {
      const down = yield* solve({ proposer: player([fault("unavailable"), fault("unavailable")]) })
      const empty = yield* solve({ proposer: player([fault("unavailable"), fault("unusable")]) })
      expect(down).toMatchObject({ passed: false, rung: "none", error: { reason: "unavailable" } })
      expect(empty).toMatchObject({ rung: "none", note: "no candidate: it was unusable", error: undefined })
    })
  )

  it.effect("a verifier that breaks ends the spending and loses no candidate", () =>
    Effect.gen(function* () {
      const verifier = { verify: () => new VerifierError({ reason: "runner", message: "gone" }) }
      const result = yield* solve({ proposer: player([guess(10), guess(10)]), verifier })
      expect(result).toMatchObject({ passed: false, gensSpent: 1, candidate: guess(10), error: { reason: "runner" } })
    })
  )

  it.effect("time running out cancels the work and keeps the best partial", () =>
    Effect.gen(function* () {
      const fiber = yield* Effect.fork(solve({ proposer: player([guess(3), Effect.never]) }, { time: "1 minute" }))
      yield* TestClock.adjust("1 minute")
      const result = yield* Fiber.join(fiber)
      expect(statuses(result)).toEqual(["failed", "cancelled"])
      expect(result.note).toMatch(/^time ran out/)
    })
  )
})

it.effect("broken tests spend nothing", () =>
  Effect.gen(function* () {
    const proposer = player([guess(10)])
    const preflight = new VerifierError({ reason: "tests-broken", message: "no tests" })
    const error = yield* Effect.flip(solve({ proposer, verifier: { ...judge(), preflight } }))
    expect([error.reason, proposer.requests]).toEqual(["tests-broken", []])
  })
)

it.effect("with no verifier there is one unverified generation", () =>
  Effect.gen(function* () {
    const result = yield* solve({ proposer: player([guess(1), guess(2)]), verifier: undefined })
    expect(result).toMatchObject({ passed: null, rung: "greedy", gensSpent: 1, candidate: guess(1) })
  })
)

it.effect("the first pass cancels a slow sibling, and survives one that throws", () =>
  Effect.gen(function* () {
    const result = yield* solve({
      proposer: player([Effect.never, Effect.die("boom"), guess(10)]),
      rungs: [Rung.bestOfK({ k: 4 })],
      concurrency: 3
    })
    expect(statuses(result)).toEqual(["cancelled", "error", "passed"])
  })
)

it.effect("usage is summed by attempt and by search, and events tell each step", () =>
  Effect.gen(function* () {
    const events: Array<string> = []
    const charge = { inputTokens: 100, outputTokens: 10, price: { input: 1, output: 10 } }
    const result = yield* Ladder.solve({
      task: "win",
      proposer: {
        name: "paid",
        propose: ({ id }: { id: number }) =>
          Effect.flatMap(Budget.Budget, (own) => Effect.as(own.charge(charge), guess(id * 5)))
      },
      verifier: { verify: (candidate: Guess) => Effect.succeed(verdictOf(candidate)) },
      concurrency: 1
    }).pipe(
      Effect.provide([
        Budget.layer({ generations: 6 }),
        Progress.layer(({ kind, remaining }) => Effect.sync(() => void events.push(`${kind} ${remaining.generations}`)))
      ])
    )
    expect(result.attempts[1]?.usage).toEqual({ inputTokens: 100, outputTokens: 10, costUsd: 0.0002 })
    expect(result.usage).toEqual({ inputTokens: 200, outputTokens: 20, costUsd: 0.0004 })
    expect(events).toEqual(["generating 5", "verifying 5", "finished 5", "generating 4", "verifying 4", "finished 4"])
  })
)
