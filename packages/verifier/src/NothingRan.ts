/** Checks that are green only because their runners ran no test. */
import type { Result } from "./Check.js"
import { item } from "./Doubts.js"
import type { ReviewItem } from "./Verdict.js"

/** A linter or a script reports no tests, and is judged by its exit code. */
export const nothingRan = (results: ReadonlyArray<Result>): ReadonlyArray<ReviewItem> => {
  const tests = results.flatMap((result) => result.tests ?? [])
  const hasRunner = results.some((result) => result.tests !== null || result.breakage === "no-tests")
  if (!hasRunner || tests.some(({ status }) => status === "passed")) return []
  const message = tests.length === 0 ? "The checks found no test to run." : `No test ran: ${tests.length} skipped.`
  return [item({ kind: "nothing-ran", file: "", line: 0, message }, JSON.stringify(results.map(({ argv }) => argv)))]
}
