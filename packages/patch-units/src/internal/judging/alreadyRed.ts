/** Tests that were red before a patch and that it leaves as they were, while it mends others. */
import { option } from "@coder/host/Spelling"
import { listed } from "@coder/host/Text"
import type { Baseline } from "@coder/referee/Baseline"
import { isWithin } from "@coder/referee/Comparison"
import { failsAlike } from "@coder/referee/FailureText"
import * as Runs from "@coder/referee/Runs"
import type * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"

type Tests = ReadonlyArray<Check.TestResult>

export interface Split {
  readonly mended: Tests
  /** As the baseline reported them. */
  readonly left: Tests
  /** Whether each of `left` fails just as it did. */
  readonly isUnmoved: boolean
}

/** Undefined unless something went green, and all that is red was red before. */
export const split = (baseline: Baseline, results: ReadonlyArray<Check.Result>): Split | undefined => {
  const [red, now] = [Runs.testsOf(baseline.results).filter(isRed), Runs.testsOf(results)]
  const stillRed = new Map(now.filter(isRed).map((test) => [test.id, test]))
  const left = red.filter(({ id }) => stillRed.has(id))
  const [ids, unloaded] = [new Set(red.map(({ id }) => id)), red.filter(({ status }) => status === "load-error")]
  const mended = now.filter(
    (test) => test.status === "passed" && (ids.has(test.id) || unloaded.some((error) => isWithin(test, error)))
  )
  if (baseline.targets.length > 0 || mended.length === 0 || left.length === 0 || left.length < stillRed.size) return
  return { mended, left, isUnmoved: left.every((test) => failsAlike(test, stillRed.get(test.id))) }
}

export const warning = ({ mended, left }: Split): string => {
  const [green, red] = [mended, left].map((tests) =>
    listed(
      tests.map(({ id }) => id),
      5
    )
  )
  return (
    `The patch turned ${green} green. Still failing, and already red before it: ${red}. ` +
    `If that is not part of the task, name the tests that are with ${option("targets")}.`
  )
}
