/** What a tool is given to work with, and how it fails. */
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import type * as Verification from "@coder/sentinel/Verification"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Copy } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"

/** A tool could not do what was asked. The model is shown the message, and the run goes on. */
export class ToolError extends Schema.TaggedError<ToolError>("@coder/delegates/ToolError")("ToolError", {
  message: Schema.String
}) {}

/** What a tool works on. */
export interface Context {
  /** The candidate's private copy. */
  readonly copy: Copy
  readonly unit: PatchUnit
  /** The paths that were there before any change. */
  readonly existing: ReadonlySet<string>
  /** Whether tests may be added to a file that has some. Only a unit's own verifier can judge that. */
  readonly mayAddTests?: boolean | undefined
  /** For one command. */
  readonly timeout: Duration.DurationInput
  /** Checks the copy, and records the verdict with the gate. */
  readonly verify: Effect.Effect<Verification.Report, VerifierError, FileSystem>
  /** The work so far, with any that it went on from. Default: what changed in `copy`. */
  readonly patch?: Effect.Effect<Patch, VerifierError> | undefined
}
