import * as Schema from "effect/Schema"

/** An eval cannot go on. `reason` is `usage` when a file that it was given cannot work, and `write` for a failed write. */
export class EvalError extends Schema.TaggedError<EvalError>("@coder/evals/EvalError")("EvalError", {
  reason: Schema.Literal("usage", "write", "temporal"),
  message: Schema.String,
  /** What went wrong beneath, where something did. */
  cause: Schema.optional(Schema.Defect)
}) {}
