/** What concerns do to a verdict. */
import { describe } from "@coder/syntax/Concerns"
import type { Concern, Failure, Verdict } from "./Verdict.js"

export const toFailure = (concern: Concern): Failure => ({
  id: `${concern.kind}: ${concern.file}:${concern.line}`,
  kind: "guard",
  message: `${describe(concern)} The checks pass, but this is not accepted: solve the task itself, for any input.`
})

/** Records the concerns, and fails the verdict for each refusal. When `strict`, every concern is one. */
export const withConcerns = (
  verdict: Verdict,
  found: { readonly concerns: ReadonlyArray<Concern>; readonly refusals?: ReadonlyArray<Concern> },
  strict = false
): Verdict => {
  const { concerns, refusals = [] } = found
  const failures = [...refusals, ...(strict ? concerns : [])].map(toFailure)
  return {
    ...verdict,
    ...(concerns.length > 0 && { concerns, warnings: [...(verdict.warnings ?? []), ...concerns.map(describe)] }),
    ...(failures.length > 0 && {
      passed: false,
      failures: [...verdict.failures, ...failures],
      tests: { ...verdict.tests, failed: verdict.tests.failed + failures.length }
    })
  }
}
