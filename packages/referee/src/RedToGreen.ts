/** Which tests a change turned green. */
import * as Check from "@coder/verifier/Check"
import { aligned } from "./ChangingIds.js"
import { isWithin } from "./Comparison.js"

interface Runs {
  /** The base as it was. */
  readonly base: ReadonlyArray<Check.Result>
  /** The base's code with the change's tests. */
  readonly oldCode: ReadonlyArray<Check.Result>
  readonly changed: ReadonlyArray<Check.Result>
}

const statuses = (
  result: Check.Result | undefined,
  now: Check.Result
): ReadonlyMap<string, Check.TestResult["status"]> =>
  new Map(result && aligned(result, now).tests?.map(({ id, status }) => [id, status]))

/** The tests that pass now and fail on the base's code. A command that names no tests stands for its own. */
export const redToGreen = ({ base, oldCode, changed }: Runs): ReadonlyArray<string> => {
  const ids = changed.flatMap((now, index) => {
    const before = oldCode[index]
    if (before === undefined) return []
    if (now.tests === null) return before.exitCode === 0 ? [] : [Check.display(now.argv)]
    const [asItWas, onOldCode] = [statuses(base[index], now), statuses(before, now)]
    const unloaded = (before.tests ?? []).filter(({ status }) => status === "load-error")
    const ranNothing = before.exitCode !== 0 && onOldCode.size === unloaded.length
    const wasRed = (test: Check.TestResult): boolean => {
      if (onOldCode.has(test.id)) return onOldCode.get(test.id) === "failed"
      // A new test that stops its file from loading does not make its neighbours evidence.
      if (asItWas.has(test.id)) return asItWas.get(test.id) === "failed"
      return ranNothing || unloaded.some((error) => isWithin(test, error))
    }
    return now.tests.filter((test) => test.status === "passed" && wasRed(test)).map(({ id }) => id)
  })
  return [...new Set(ids)]
}
