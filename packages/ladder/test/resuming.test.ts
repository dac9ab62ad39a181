import type { Verdict } from "@coder/verifier/Verdict"
import { expect, it } from "@effect/vitest"
import * as Chunk from "effect/Chunk"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import * as Tracer from "effect/Tracer"
import { type Attempt, Budget, Ladder, Progress } from "../src/index.js"

const scoring = (passed: number): Verdict => ({
  passed: passed === 10,
  tests: { passed, failed: 10 - passed, skipped: 0 },
  failures: passed === 10 ? [] : [{ id: "t", kind: "assertion", message: "" }]
})

/** A candidate is the number of tests that it passes, of ten. */
const search = (candidates: Array<number>, options: Partial<Ladder.Options<number>> = {}) => {
  const propose = () =>
    Effect.flatMap(Budget.Budget, ({ charge }) => Effect.as(charge({ inputTokens: 7 }), candidates.shift() ?? 0))
  const verifier = { verify: (candidate: number) => Effect.succeed(scoring(candidate)) }
  return Ladder.solve({ task: "", proposer: { name: "new", propose }, verifier, concurrency: 1, ...options }).pipe(
    Effect.provide(Budget.layer({ generations: 6 }))
  )
}

const paid = (id: number, candidate: number): Attempt.Earlier<number> => ({
  id,
  rung: id === 1 ? "greedy" : "best-of-k",
  parent: null,
  delegate: "old",
  charges: [{ inputTokens: 100 }],
  outcome: { candidate }
})

it.effect("a search goes on from earlier attempts, and counts what they cost", () =>
  Effect.map(search([10], { earlier: [paid(1, 2), paid(2, 3)] }), (result) => {
    expect(result.attempts.map(({ delegate, status }) => `${delegate} ${status}`)).toEqual([
      "old failed",
      "old failed",
      "new passed"
    ])
    expect(result.usage.inputTokens).toBe(207)
  })
)

it.effect("an earlier candidate that now passes ends the search, and those after it still count", () =>
  Effect.map(search([], { earlier: [paid(1, 10), paid(2, 3)] }), (result) =>
    expect(result).toMatchObject({ candidate: 10, gensSpent: 2, usage: { inputTokens: 200 } })
  )
)

it.effect("the best partial is chosen by its full verdict", () =>
  Effect.gen(function* () {
    const asked: Array<number> = []
    const recheck = (candidate: number) =>
      Effect.sync(() => (asked.push(candidate), scoring(candidate === 9 ? 1 : candidate)))
    const result = yield* search([9, 5, 2], { verifier: { verify: (one) => Effect.succeed(scoring(one)), recheck } })
    expect([asked, result.candidate, result.note]).toEqual([
      [9, 5],
      5,
      "no candidate passed; the best partial has 5/10 failing"
    ])
  })
)

it.effect("progress is a stream that ends with the result", () =>
  Effect.map(Stream.runCollect(Progress.stream(search([10]))), (events) =>
    expect(Chunk.toArray(events)).toMatchObject([
      { kind: "generating" },
      { kind: "verifying" },
      { kind: "finished" },
      { kind: "done", result: { passed: true } }
    ])
  )
)

it.effect("spans nest, and carry tokens and the verdict", () =>
  Effect.gen(function* () {
    const native = yield* Effect.tracer
    const spans: Array<Tracer.Span> = []
    const span: Tracer.Tracer["span"] = (...args) => spans[spans.push(native.span(...args)) - 1] as Tracer.Span
    yield* Effect.withTracer(search([10]), Tracer.make({ ...native, span, context: (run) => run() }))
    expect(spans.map(({ name }) => name)).toEqual(["coder.search", "coder.rung", "coder.generation", "coder.verdict"])
    expect(spans.slice(1).map(({ parent }) => Option.getOrNull(parent))).toEqual(spans.slice(0, -1))
    expect(spans[2]?.attributes.get("gen_ai.usage.input_tokens")).toBe(7)
    expect(spans[3]?.attributes.get("coder.passed")).toBe(true)
  })
)
