/** The ways in which a run of units ends. Pure. */
import * as Baseline from "@coder/referee/Baseline"
import * as Runs from "@coder/referee/Runs"
import type { Result as CheckResult } from "@coder/verifier/Check"
import type { Failure, Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Status } from "../UnitResult.js"

/** Why checks that are green do not show that the task is done. */
export type Unverified =
  "no-commands" | "no-tests" | "no-evidence" | "own-tests-only" | "drafts-not-accepted" | "needs-review"

export interface Outcome {
  readonly status: Status
  readonly unverified?: Unverified | undefined
  /** The checks could no longer be run, after `apply` had been asked. The patch is then unconfirmed. */
  readonly error?: VerifierError | undefined
  /** One line that says why. */
  readonly note: string
  /** The last run of commands. */
  readonly results: ReadonlyArray<CheckResult>
  /** The existing tests, or commands, that went from red to green, and changed tests that the old code fails. */
  readonly evidence: ReadonlyArray<string>
}

export interface Ending extends Outcome {
  readonly failures: ReadonlyArray<Failure>
  /** The verdict that it ended on, which holds any open review items. */
  readonly last?: Verdict | undefined
}

export const failed = (note: string, failures: ReadonlyArray<Failure>, results: Ending["results"] = []): Ending => ({
  status: "failed",
  note,
  failures,
  results,
  evidence: []
})

/** Whether there are test runners among the commands, and yet no test passed. */
export const showsNoTests = (results: Ending["results"]): boolean =>
  results.some(({ tests, breakage }) => tests !== null || breakage === "no-tests") &&
  !Runs.testsOf(results).some(({ status }) => status === "passed")

/** Some runners exit with an error when they find no test. */
export const hasNothingRed = (baseline: Baseline.Baseline): boolean =>
  Baseline.failures({ ...baseline, results: baseline.results.filter(({ breakage }) => breakage !== "no-tests") })
    .length === 0

export const inDoubt = (what: string, judged: Pick<Ending, "results" | "evidence">, last: Verdict): Ending => ({
  ...failed(`the checks pass, but ${what} needs review`, last.failures, judged.results),
  status: "unverified",
  unverified: "needs-review",
  evidence: judged.evidence,
  last
})

/** How a run ends in which nothing fails. */
export const green = (
  { results, evidence }: Pick<Ending, "results" | "evidence">,
  needsNoEvidence: boolean
): Ending => {
  const passed = (note: string): Ending => ({ status: "passed", note, results, evidence, failures: [] })
  const unverified = (why: Unverified, note: string): Ending => ({
    ...passed(note),
    status: "unverified",
    unverified: why
  })
  if (evidence.length > 0)
    return passed(`${evidence.length} ${evidence.length === 1 ? "check" : "checks"} went from red to green`)
  if (results.length === 0) return unverified("no-commands", "no command was run")
  if (showsNoTests(results))
    return unverified("no-tests", Runs.testsOf(results).length === 0 ? "there were no tests" : "every test was skipped")
  return needsNoEvidence
    ? passed("the checks stayed green")
    : unverified("no-evidence", "no existing check went from red to green")
}
