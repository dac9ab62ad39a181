/** Why a job could not start. */
import * as Schema from "effect/Schema"

/** `reason` is `usage` for an input that cannot work, `config` for a setting, or `write`. More may be added. */
export class JobError extends Schema.TaggedError<JobError>("@coder/jobs/JobError")("JobError", {
  reason: Schema.String,
  /** Names the cause and the cure. */
  message: Schema.String
}) {}
