/** The one error of everything that runs a program or a check. */
import * as Schema from "effect/Schema"

/**
 * The checks could not be run. `reason` is `tests-broken` when no candidate could pass them, `config` when a setting
 * cannot work, and `runner` when a toolchain or the sandbox could not be used. More reasons may be added.
 */
export class VerifierError extends Schema.TaggedError<VerifierError>("@coder/verifier/VerifierError")("VerifierError", {
  reason: Schema.String,
  /** Names the cause and the cure. */
  message: Schema.String
}) {}
