/** The one rule for which checks a change turned green. */
import * as Check from "@coder/verifier/Check"
import * as Arr from "effect/Array"
import { aligned } from "./ChangingIds.js"
import { isWithin } from "./Comparison.js"
import * as Targets from "./Targets.js"

type Results = ReadonlyArray<Check.Result>

interface Options {
  /** Only these tests count, if there are any. */
  readonly targets?: ReadonlyArray<string> | undefined
  /** Where `before` ran with new tests: the commands without them. */
  readonly base?: Results | undefined
}

const statuses = (result: Check.Result | undefined, now: Check.Result): ReadonlyMap<string, string> =>
  new Map(result && aligned(result, now).tests?.map(({ id, status }) => [id, status]))

/**
 * The tests that pass `after`, and that `before` failed or could not load. A command that went from red to green through
 * no such test, as a linter does, stands for itself.
 */
export const redToGreen = (
  before: Results,
  after: Results,
  { targets = [], base }: Options = {}
): ReadonlyArray<string> => {
  const isTarget = Targets.anyOf(targets)
  const turned = Arr.zipWith(before, after, (old, now) => ({ old, now })).flatMap(({ old, now }, index) => {
    const [earlier, atBase] = [statuses(old, now), statuses(base?.[index], now)]
    const unloaded = (old.tests ?? []).filter(({ status }) => status === "load-error")
    const wasRed = old.exitCode !== 0 && old.broken === null
    const ranNothing = wasRed && earlier.size === unloaded.length
    const failed = (test: Check.TestResult): boolean => {
      // A new test that stops its file from loading does not make its neighbours red.
      const status = earlier.get(test.id) ?? atBase.get(test.id)
      return status === undefined ? ranNothing || unloaded.some((error) => isWithin(test, error)) : status === "failed"
    }
    const passing = (now.tests ?? []).filter(({ status }) => status === "passed")
    const mended = passing.filter((test) => failed(test) && (targets.length === 0 || isTarget(test.id)))
    if (mended.length > 0) return mended.map(({ id }) => id)
    return wasRed && now.exitCode === 0 && (now.tests === null || passing.length > 0) ? [Check.display(now.argv)] : []
  })
  return [...new Set(turned)]
}
