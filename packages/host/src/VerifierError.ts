/** The one error of everything that runs a program or a check. */
import * as Schema from "effect/Schema"

/**
 * The checks could not be run. `reason` is `tests-broken` when no candidate could pass them, `config` when a setting
 * cannot work, `runner` when a toolchain or the sandbox could not be used, and `conflict` when a patch does not fit.
 */
export class VerifierError extends Schema.TaggedError<VerifierError>("@coder/verifier/VerifierError")("VerifierError", {
  reason: Schema.Literal("tests-broken", "config", "runner", "conflict"),
  /** Names the cause and the cure. */
  message: Schema.String,
  /** What went wrong beneath, where something did. */
  cause: Schema.optional(Schema.Defect)
}) {}

const because =
  (reason: VerifierError["reason"]) =>
  (message: string, cause?: unknown): VerifierError =>
    new VerifierError({ reason, message, ...(cause !== undefined && { cause }) })

export const runnerError = because("runner")
export const configError = because("config")
export const conflict = because("conflict")
export const testsBroken = because("tests-broken")
