/** Why a generation gave no candidate. */
import * as Schema from "effect/Schema"

/**
 * A generation gave no candidate. `reason` tells the ladder what to do:
 *
 * - `unusable`: the reply held no candidate. The search goes on.
 * - `contradiction`: the model says that the tests contradict the task or each other. The second ends the search.
 * - `unavailable`: the call failed, retries included. The search goes on.
 * - `rejected`: no later call can work (a bad key, an unknown model, a spent quota). The proposer is retired.
 * - `exhausted`: nothing was asked, for want of budget or of scripted replies. The proposer is retired, and the
 *   generation is not counted.
 */
export class ProposerError extends Schema.TaggedError<ProposerError>("@coder/ladder/ProposerError")("ProposerError", {
  reason: Schema.Literal("unusable", "contradiction", "unavailable", "rejected", "exhausted"),
  message: Schema.String,
  /** The answer was whole, and left every file as it was. Its author may have found nothing to do. */
  unchanged: Schema.optional(Schema.Boolean),
  /** What went wrong beneath, where something did. */
  cause: Schema.optional(Schema.Defect)
}) {}
