/** What becomes of one task of an eval, whether it asks for a module or a patch. */
import type { Attempt } from "@coder/ladder/Attempt"
import type * as Ladder from "@coder/ladder/Ladder"
import * as Schema from "effect/Schema"
import type { ErrorReport } from "../../Errors.js"
import { AttemptReport, attemptReport, failureReport, NO_USAGE, VerdictReport } from "../../Reports.js"
import { FixReport } from "../fixReport.js"
import { SolveReport } from "../solve.js"

const own = {
  holdout: SolveReport.fields.holdout,
  attempts: Schema.Array(
    Schema.Struct({
      ...AttemptReport.fields,
      candidate: Schema.optional(Schema.String),
      failures: Schema.optional(VerdictReport.fields.failures)
    })
  )
}

export const Outcome = Schema.Union(
  Schema.Struct({ ...SolveReport.fields, ...own }),
  Schema.Struct({ ...FixReport.fields, ...own })
)
export type Outcome = typeof Outcome.Type

export interface Tried {
  readonly outcome: Outcome
  /** Absent if the task never got as far as a search. */
  readonly search?: Ladder.Result<unknown> | undefined
}

/** The failures kept for each attempt, for the HTML report. */
const FAILURES_KEPT = 5

export const withCandidates = <C>(attempts: ReadonlyArray<Attempt<C>>, text: (candidate: C) => string) =>
  attempts.map((attempt) => ({
    ...attemptReport(attempt),
    candidate: attempt.candidate === undefined ? undefined : text(attempt.candidate),
    failures: attempt.verdict?.failures.slice(0, FAILURES_KEPT)
  }))

export const unscored = (error: ErrorReport): Outcome => ({ ...failureReport(error), solution: null, holdout: null })

/** The fields that say that a verdict was on the task's own reference. */
export const onReference = ({ passed, failing, failures }: VerdictReport, candidate: string) => {
  const status = passed === null ? "needs-review" : passed ? "passed" : "failed"
  return {
    rung: "reference",
    gens_spent: 0,
    candidates_tried: 1,
    note: `the reference ${status.replace("-", " ")}`,
    holdout: null,
    usage: NO_USAGE,
    by_delegate: [],
    attempts: [{ id: 1, rung: "reference", parent: null, delegate: "none", status, failing, candidate, failures }]
  }
}
