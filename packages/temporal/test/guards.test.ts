import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Schema from "effect/Schema"
import * as Leases from "../src/internal/leases.js"
import { SupportFile } from "../src/internal/messages.js"
import * as Meter from "../src/internal/meter.js"
import { admits } from "../src/internal/parcel.js"

it.each([
  ["https://example.com/ours/*", "https://example.com/ours/group/a.git", true],
  ["git@example.com:*/a.git", "git@example.com:ours/a.git", true],
  ["https://example.com/ours/*", "https://example.com/theirs/a", false],
  ["https://example.com/ours/*", "https://example.com/ours/../theirs/a", false],
  ["https://example.com/ours/*", "https://example.com/ours/%2E%2E/theirs/a", false],
  ["https://*.example.com/*", "https://example.org/.example.com/a", false],
  ["*", "/home/worker/project", false]
])("--allow-repo %s and %s: %s", (glob, url, isAdmitted) => {
  expect(admits([glob], url)).toBe(isAdmitted)
})

it("a support file's name stays in its folder", () => {
  const names = ["data/.a..b", "../a", "/a", "a/../../b", "a\\b", ""]
  expect(names.filter((name) => Schema.is(SupportFile)({ name, executable: false }))).toEqual(["data/.a..b"])
})

it.effect("a lease that does not fit waits for the others, and is then all that is left", () =>
  Effect.gen(function* () {
    const leases = yield* Leases.make({ tokens: 100 })
    expect(yield* leases.take({ tokens: 70 }, {})).toEqual({ amounts: { tokens: 70 }, isLast: false })
    const waiting = yield* Effect.fork(leases.take({ tokens: 70 }, {}))
    yield* Effect.yieldNow()
    yield* leases.settle({ tokens: 70 }, { tokens: 50, generations: 1 })
    expect(yield* Fiber.join(waiting)).toEqual({ amounts: { tokens: 50 }, isLast: true })
    yield* leases.settle({ tokens: 50 }, { tokens: 50 })
    expect(yield* leases.take({ tokens: 70 }, {})).toBeUndefined()
  })
)

it.scoped("a call is counted before it is sent, and the next worker has that much less", () =>
  Effect.gen(function* () {
    const lease = { amounts: { tokens: 1000, costUsd: 10 }, isLast: true }
    const price = { input: 1000, output: 1000 }
    const saved: Array<object> = []
    const save: Effect.Effect<void> = Effect.suspend(() => Effect.map(first.spent, (spent) => void saved.push(spent)))
    const first: Meter.Meter = yield* Meter.make(lease, { paid: [], spent: {} }, save)
    yield* (yield* first.budget.nest({})).hold({ inputTokens: 100, outputTokens: 400, price })
    expect(saved).toEqual([{ generations: 0, tokens: 500, costUsd: 0.5 }])

    const next = yield* Meter.make(lease, { paid: [], spent: yield* first.spent }, Effect.void)
    expect(next.lost).toEqual({ tokens: 500, costUsd: 0.5 })
    expect(yield* next.budget.remaining).toMatchObject({ tokens: 500, costUsd: 9.5 })
  })
)

it.scoped("a reply is cut short by the task's own cap or the run's, never by a lease that could be larger", () =>
  Effect.gen(function* () {
    const grant = (isLast: boolean, own: number | undefined) =>
      Effect.gen(function* () {
        const meter = yield* Meter.make({ amounts: { tokens: 1000 }, isLast }, { paid: [], spent: {} }, Effect.void)
        const task = yield* meter.budget.nest({ tokens: own })
        return [yield* task.hold({ inputTokens: 100, outputTokens: 5000 }), meter.needed()?.tokens]
      })
    expect(yield* grant(false, 999)).toEqual([899, undefined])
    expect(yield* grant(true, undefined)).toEqual([900, undefined])
    expect(yield* grant(false, undefined)).toEqual([0, 5100])
  })
)
