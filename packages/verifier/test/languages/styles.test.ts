import { expect, it } from "vitest"
import * as Language from "../../src/Language.js"
import { doubts, styles } from "./styles.js"
import { need, run } from "./subjects.js"

for (const { name, program, suite, right, wrong } of styles) {
  it(`judges ${name}`, async (context) => {
    need(context, program)
    const { verify } = Language.verifier(suite)
    const verdict = await run(verify(right))
    expect([...verdict.failures, ...(verdict.concerns ?? [])]).toEqual([])
    for (const candidate of wrong) expect((await run(verify(candidate))).passed, candidate).toBe(false)
  })
}

it.each(doubts)("tells which assertions had no say: %s", async (_, suite, solution, expected) => {
  const { passed, needsReview = false, concerns = [] } = await run(Language.verifier(suite).verify(solution))
  expect([passed, needsReview]).toEqual([expected.length === 0, expected.length > 0])
  expect(concerns.filter(({ file }) => file === suite.testsFile).map(({ kind, line }) => `${kind}:${line}`)).toEqual(
    expected
  )
})
