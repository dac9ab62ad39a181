/** From the results of tests to a verdict, whoever ran them. */
import type { TestResult } from "./internal/reports/result.js"
import type { Counts, Failure, Verdict } from "./Verdict.js"

/** A test's result. */
export interface Result extends TestResult {
  /** In what way it failed, where the runner can tell. Default: `assertion`. */
  readonly kind?: Failure["kind"] | undefined
}

/** Whether a test failed, or its file did not load. */
export const isRed = ({ status }: Pick<TestResult, "status">): boolean => status === "failed" || status === "load-error"

export const counts = (results: ReadonlyArray<TestResult>): Counts => ({
  passed: results.filter(({ status }) => status === "passed").length,
  failed: results.filter(isRed).length,
  skipped: results.filter(({ status }) => status === "skipped").length
})

const failureOf = ({ id, status, kind, message = "" }: Result): Failure => ({
  id,
  kind: status === "load-error" ? "load" : (kind ?? "assertion"),
  message
})

/** Passes when no result is red. Whatever else must fail the run, such as an exit code, is given as a red result. */
export const verdictOf = (results: ReadonlyArray<Result>): Verdict => {
  const failures = results.filter(isRed).map(failureOf)
  return { passed: failures.length === 0, tests: counts(results), failures }
}
