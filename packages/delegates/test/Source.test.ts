import type { Judged } from "@coder/ladder/Attempt"
import * as Budget from "@coder/ladder/Budget"
import type { Request } from "@coder/ladder/Proposer"
import type { Failure } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { expect, it } from "vitest"
import { estimateTokens } from "../src/internal/ask.js"
import type { Model } from "../src/Model.js"
import * as Scripted from "../src/Scripted.js"
import * as Source from "../src/Source.js"

const TESTS = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
const ADD = "def add(a, b):\n    return a + b\n"
const FAILURE = { id: "test_solution.py::test_add", kind: "assertion", message: "assert -1 == 5" }

const failed = (candidate: string, failures: ReadonlyArray<Failure> = [FAILURE]): Judged<string> => ({
  id: 1,
  rung: "greedy",
  parent: null,
  delegate: "scripted",
  status: "failed",
  candidate,
  verdict: { passed: false, tests: { passed: 0, failed: failures.length, skipped: 0 }, failures },
  usage: { inputTokens: null, outputTokens: null, costUsd: null }
})

interface Setup extends Partial<Request<string>> {
  readonly reply?: string
  readonly settings?: Partial<Model>
  readonly options?: Partial<Source.Options>
}

const propose = ({ reply = ADD, settings, options, ...request }: Setup = {}) =>
  Effect.gen(function* () {
    const model = yield* Scripted.model({ replies: [reply] })
    const result = yield* Source.proposer({ model: { ...model, ...settings }, tests: TESTS, ...options })
      .propose({ task: "Add two numbers.", id: 1, rung: "greedy", variation: 0, references: [], ...request })
      .pipe(Effect.either)
    const [asked] = yield* model.requests
    return {
      result,
      temperature: asked?.temperature,
      prompt: asked?.messages.map(({ content }) => content).join("\n") ?? ""
    }
  }).pipe(Effect.provide(Budget.layer({ generations: 1 })), Effect.runPromise)

it("drafts greedily from the task, the tests and the support files", async () => {
  const support = [{ path: "conftest.py", content: "LIMIT = 7\n" }]
  const { result, temperature, prompt } = await propose({
    reply: "Sure!\n```python\n" + ADD + "```",
    options: { support }
  })
  expect(result).toEqual(Either.right(ADD))
  expect(temperature).toBe(0)
  for (const part of ["Add two numbers.", TESTS, "conftest.py", "LIMIT = 7", "solution.py"])
    expect(prompt).toContain(part)
  expect((await propose({ settings: { temperature: 0.3 } })).temperature).toBe(0.3)
})

it("varies temperature and approach after a shared prefix", async () => {
  const drafts = await Promise.all([0, 1, 2, 3].map((variation) => propose({ variation })))
  expect(new Set(drafts.map(({ temperature }) => temperature)).size).toBe(4)
  expect(new Set(drafts.map(({ prompt }) => prompt)).size).toBe(4)
  for (const { prompt } of drafts) expect(prompt.startsWith(drafts[0]?.prompt ?? "?")).toBe(true)
})

it("shows a repair its parent, and a fusion its references, in fences that they cannot close", async () => {
  const repair = await propose({ parent: failed('x = """\n```\n"""\n'), rejected: ["older", "the reply was empty"] })
  expect(repair.prompt).toContain('````python\nx = """\n```\n"""\n````')
  expect(repair.prompt).toContain("assert -1 == 5")
  expect(repair.temperature).toBeGreaterThan(0)
  expect(repair.prompt).toContain("the reply was empty")
  expect(repair.prompt).not.toContain("older")
  const fusion = await propose({ references: [failed("first = 1"), failed("second = 2")] })
  expect(fusion.prompt).toMatch(/first = 1[^]*assert -1 == 5[^]*second = 2/)
})

it("asks for another method in place of short code, and has long code mended", async () => {
  const asked = async (lines: number) => (await propose({ parent: failed("x = 1\n".repeat(lines)) })).prompt
  expect(await asked(40)).toContain("other method")
  expect(await asked(41)).not.toContain("other method")
  expect(await asked(41)).toContain("Keep what works")
})

it("shows a fresh draft one case that failed, unless the code never ran", async () => {
  const guard = { id: "solution.py", kind: "guard", message: "it skipped a test" }
  const other = { ...FAILURE, message: "assert 0 == 7" }
  const { prompt, temperature } = await propose({ variation: 1, failures: [guard, FAILURE, other] })
  expect([guard, FAILURE, other].map(({ message }) => prompt.includes(message))).toEqual([false, true, false])
  expect(temperature).toBe(1)
  const unloaded = await propose({ variation: 1, failures: [{ ...guard, kind: "load" }] })
  expect(unloaded.prompt).toBe((await propose({ variation: 1 })).prompt)
})

it("fits thousands of tests and failures into a small context, keeping what fails", async () => {
  const numbers = Array.from({ length: 5000 }, (_, n) => n)
  const tests = `from solution import add\n${numbers.map((n) => `def test_${n}():\n    assert add(${n}, 0) == ${n}\n`).join("")}`
  const failures = numbers.slice(3000).map((n) => ({
    id: `test_solution.py::test_${n}`,
    kind: "assertion",
    message: n === 4999 ? "OverflowError" : `assert 0 == ${n}`
  }))
  const { prompt } = await propose({
    parent: failed(ADD, failures),
    options: { tests },
    settings: { contextTokens: 4096 }
  })
  expect(estimateTokens(prompt)).toBeLessThan(3072)
  for (const part of ["from solution import add", "add(3000, 0)", "OverflowError", "2000 in all", ADD]) {
    expect(prompt).toContain(part)
  }
})

it("fails as unusable when the reply has no code", async () => {
  const { result } = await propose({ reply: "I cannot help with that." })
  expect(Either.getOrThrow(Either.flip(result))).toMatchObject({
    reason: "unusable",
    message: expect.stringContaining("refused")
  })
})
