/** One line of a results file. Only the fields that summaries and reports read are named; the rest are kept as written. */
import { ErrorReport } from "@coder/jobs/Errors"
import { AttemptReport, Concerns, FailureReport, SearchReport } from "@coder/jobs/Reports"
import * as Schema from "effect/Schema"

const Attempt = Schema.Struct({
  ...AttemptReport.fields,
  candidate: Schema.optional(Schema.String),
  failures: Schema.optional(Schema.Array(FailureReport.pick("id", "message")))
})
export type Attempt = typeof Attempt.Type

const Spent = SearchReport.pick("gens_spent", "usage")
export type Spent = typeof Spent.Type

/** What one try of a task spent. */
export const Try = Schema.Struct({
  ...Spent.fields,
  by_delegate: Schema.optional(SearchReport.fields.by_delegate),
  elapsed_ms: Schema.Number
})
export type Try = typeof Try.Type

export const Outcome = Schema.Struct({
  version: Schema.Literal(1),
  passed: Schema.NullOr(Schema.Boolean),
  rung: Schema.String,
  note: Schema.String,
  ...Try.fields,
  holdout: Schema.NullOr(Schema.Struct({ passed: Schema.Boolean, failing: Schema.Array(Schema.String) })),
  attempts: Schema.Array(Attempt),
  /** Only rows of the first release have none. */
  concerns: Schema.optional(Concerns),
  /** The task is unscored, which is not the same as wrong, and the next run tries it again. */
  error: Schema.optional(ErrorReport)
})

/** What running one task gives. */
export type Outcome = typeof Outcome.Type

/** The settings that results depend on, by name. */
export const Setup = Schema.Record({ key: Schema.String, value: Schema.Unknown })
export type Setup = typeof Setup.Type

export const Row = Schema.Struct({
  id: Schema.String,
  ...Outcome.fields,
  task_hash: Schema.String,
  setup: Setup,
  /** The tries whose rows this one replaced. What they spent still counts. */
  earlier: Schema.optional(Schema.Array(Try))
})
export type Row = typeof Row.Type

/** Every try that a row stands for, its own last. */
export const tries = ({ earlier = [], gens_spent, usage, by_delegate, elapsed_ms }: Row): ReadonlyArray<Try> => [
  ...earlier,
  { gens_spent, usage, by_delegate, elapsed_ms }
]
