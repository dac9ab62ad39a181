/** The faults that tests can have in any language, each worded once. */
import type { Verdict } from "../../Verdict.js"

export const noTests = (file: string, example: string): string => `${file} holds no test. Add one, such as ${example}.`

export const allSkipped = (file: string): string =>
  `${file} runs no test: it has none, or all are skipped. Enable at least one.`

export const noAssertion = (file: string): string =>
  `${file} checks nothing: no test in it can fail. Assert on what the solution returns.`

export const unusedSolution = (file: string, cure: string): string => `${file} never uses the solution. ${cure}`

export const doesNotLoad = (file: string, detail: string): string =>
  `${file} cannot load, whatever the solution. Mend this first:\n${detail}`

/** What is wrong with tests that loaded beside a solution that implements nothing, if anything. */
export const ofStubRun = (file: string, verdict: Verdict): string | undefined => {
  if (!verdict.passed) return undefined
  return verdict.tests.passed === 0
    ? allSkipped(file)
    : `${file} passes with an empty solution, so it checks nothing. Assert on what the solution returns.`
}
