import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as TestClock from "effect/TestClock"
import { Budget } from "../src/index.js"

const open = (limits: Budget.Limits) => Effect.provide(Budget.Budget, Budget.layer(limits))

it.effect("a nested budget is capped by, and debits, its parent", () =>
  Effect.gen(function* () {
    const parent = yield* open({ generations: 5 })
    const [first, second] = yield* Effect.all([parent.nest({ generations: 3 }), parent.nest({ generations: 3 })])
    expect(yield* Effect.all([first.reserve(9), second.reserve(9), parent.reserve(1)])).toEqual([3, 2, 0])
  })
)

it.effect("nothing is granted once time or tokens are gone", () =>
  Effect.gen(function* () {
    const [timed, counted] = yield* Effect.all([open({ time: "1 second" }), open({ tokens: 10 })])
    expect(yield* Effect.all([timed.reserve(1), counted.reserve(1)])).toEqual([1, 1])
    yield* TestClock.adjust("1 second")
    yield* counted.charge({ inputTokens: 6, outputTokens: 4 })
    expect(yield* Effect.all([timed.reserve(1), counted.reserve(1)])).toEqual([0, 0])
  })
)

it.effect("a guess debits the cap but is not reported as usage", () =>
  Effect.gen(function* () {
    const budget = yield* open({ tokens: 100 })
    yield* budget.charge({ inputTokens: 30, outputTokens: 10, estimated: true })
    expect((yield* budget.remaining).tokens).toBe(60)
    expect(yield* budget.usage).toEqual({ inputTokens: null, outputTokens: null, costUsd: null })
  })
)

it.effect("a call waits for one under way rather than be cut short by it", () =>
  Effect.gen(function* () {
    const budget = yield* open({ tokens: 1000 })
    const call = { inputTokens: 100, outputTokens: 800 }
    const second = yield* Effect.scoped(
      Effect.gen(function* () {
        expect(yield* budget.hold(call)).toBe(800)
        const waiting = yield* Effect.fork(Effect.scoped(budget.hold(call)))
        yield* Effect.yieldNow()
        yield* budget.charge({ inputTokens: 100, outputTokens: 50 })
        return waiting
      })
    )
    expect(yield* Fiber.join(second)).toBe(750)
  })
)

it.effect.each([
  [{ input: 10, output: 20 }, undefined, 12],
  [{ input: 10, output: 20, cached: 1 }, undefined, 7.5],
  [{ input: 10, output: 20, cached: 1 }, 3, 3]
] as const)("cached input at %j, with a stated cost of %s, costs %d", ([price, costUsd, expected]) =>
  Effect.gen(function* () {
    const budget = yield* open({ costUsd: 20 })
    yield* budget.charge({ inputTokens: 1e6, cachedTokens: 5e5, outputTokens: 1e5, price, costUsd })
    expect([(yield* budget.usage).costUsd, (yield* budget.remaining).costUsd]).toEqual([expected, 20 - expected])
  })
)
