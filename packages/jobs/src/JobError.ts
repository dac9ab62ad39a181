/** Why a job could not start. */
import * as Schema from "effect/Schema"

/** `reason` is `usage` for an input that cannot work, `config` for a setting, `write`, or `conflict` for files that changed meanwhile. */
export class JobError extends Schema.TaggedError<JobError>("@coder/jobs/JobError")("JobError", {
  reason: Schema.Literal("usage", "config", "write", "conflict"),
  /** Names the cause and the cure. */
  message: Schema.String,
  /** What went wrong beneath, where something did. */
  cause: Schema.optional(Schema.Defect)
}) {}
