/** What failing generations cost at providers that cache by breakpoints. */
import * as NodeContext from "@effect/platform-node/NodeContext"
import { FileSystem } from "@effect/platform/FileSystem"
import { expect, layer } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import { join } from "node:path"
import { serve } from "../../delegates/test/loopback.js"
import { Delegate, Fix, Solve } from "../src/index.js"
import { PRICE, provider } from "./billing.js"

const DELEGATES = {
  Anthropic: { type: "anthropic", model: "claude-opus-4-6" },
  "OpenAI's chat": { type: "openai", model: "gpt-5.6" },
  "OpenAI's responses": { type: "openai", model: "gpt-5.6", api: "responses" }
} as const
type Name = keyof typeof DELEGATES
const NAMES = Object.keys(DELEGATES) as Array<Name>

const open = (name: Name, reply: (call: number) => string) =>
  Effect.gen(function* () {
    const billing = provider(reply)
    const { origin } = yield* serve(billing.handler)
    return { ...billing, model: yield* Delegate.open({ name, url: origin, price: PRICE, ...DELEGATES[name] }) }
  })

const rate = (at: number) => `def rate_${at}(amount):\n    return round(amount * ${at} / 100, 2)\n\n\n`
const TESTS = `from rates import *

def test_small():
    assert rate_3(100) == 4

def test_large():
    assert rate_7(100) == 8
`

/** A project whose one module fills a prompt of about so many tokens, and has two red tests. */
const project = (tokens: number) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const directory = yield* fs.makeTempDirectoryScoped()
    const source = Array.from({ length: Math.round((tokens - 700) / 16.4) }, (_, at) => rate(at)).join("")
    yield* fs.writeFileString(join(directory, "rates.py"), source)
    yield* fs.writeFileString(join(directory, "test_rates.py"), TESTS)
    const task = "Make the rates in rates.py one point higher"
    return { directory, task, commands: ["python3 -m pytest -q"], contextBytes: 400_000, search: { budget: 5 } }
  })

/** Puts `n` lines of remarks and a new result at the top of a function. */
const edit = (at: number, result: string, n = 6) =>
  `rates.py\n<<<<<<< SEARCH\ndef rate_${at}(amount):\n=======\ndef rate_${at}(amount):\n` +
  `    # The rate is a percentage of the amount, rounded to cents.\n`.repeat(n) +
  `    return ${result}\n>>>>>>> REPLACE`

layer(Layer.merge(NodeContext.layer, Logger.minimumLogLevel(LogLevel.Warning)), { excludeTestServices: true })((it) => {
  it.scoped.each(NAMES.flatMap((name) => [8000, 20_000].map((tokens) => ({ name, tokens }))))(
    "five generations of $tokens tokens cost at most 0.4 of their list price at $name",
    ({ name, tokens }) =>
      Effect.gen(function* () {
        const { model, calls, bill } = yield* open(name, (call) => edit(3, `amount * 0.5${call}`))
        const report = yield* Fix.run(yield* project(tokens), { model })
        expect(calls).toHaveLength(5)
        expect((calls[0]?.tokens ?? 0) / tokens).toBeCloseTo(1, 0.7)
        expect(bill().ofListPrice).toBeLessThanOrEqual(0.4)
        expect(report.usage).toMatchObject({ input_tokens: bill().tokens, cost_usd: expect.closeTo(bill().usd, 6) })
        expect(calls[2]?.prompt).toMatch(/Already tried[^]*\+ +return amount \* 0.50[^]*assert 50.0 == 4[^]*0.51/)
        expect(calls[3]?.prompt).toMatch(/The files now[^]*\n {4}return amount \* 0.50/)
      }),
    120_000
  )

  it.scoped(
    "a patch that mends one of two red tests is repaired next, through a round of requests",
    () =>
      Effect.gen(function* () {
        const replies = [edit(3, "amount * 4 / 100", 0), "FIND rate_7", edit(7, "amount * 8 / 100", 0)]
        const { model, bill } = yield* open("Anthropic", (call) => replies[call] ?? "")
        expect(yield* Fix.run(yield* project(8000), { model })).toMatchObject({ rung: "tree-search", gens_spent: 2 })
        expect(bill().ofListPrice).toBeLessThan(0.6)
      }),
    120_000
  )

  it.scoped.each(NAMES)(
    "each turn of an agent reads the one before from the cache of %s",
    (name) =>
      Effect.gen(function* () {
        const read = (call: number) => JSON.stringify({ name: "grep", arguments: { pattern: `rate_${call + 1}` } })
        const { model, calls } = yield* open(name, read)
        yield* Fix.run({ ...(yield* project(8000)), agent: { maxTurns: 6 }, search: { budget: 1 } }, { model })
        expect(calls).toHaveLength(6)
        for (const [at, { tokens, inputUsd }] of calls.slice(1).entries()) {
          const before = calls[at]?.tokens ?? 0
          expect(inputUsd * 1e6).toBeCloseTo(before * PRICE.cached + (tokens - before) * PRICE.cache_write)
        }
      }),
    120_000
  )

  it.scoped(
    "the generations of solve share the task and the tests",
    () =>
      Effect.gen(function* () {
        const { model, bill } = yield* open(
          "Anthropic",
          (call) => `\`\`\`python\ndef add(a, b):\n    return -${call}\n\`\`\``
        )
        const tests = `from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n${"# a note on sums\n".repeat(1800)}`
        expect(yield* Solve.run({ task: "Implement add.", tests }, { model })).toMatchObject({ gens_spent: 6 })
        expect(bill().ofListPrice).toBeLessThanOrEqual(0.4)
      }),
    120_000
  )
})
