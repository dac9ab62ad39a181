/** The exit code of each outcome, and the words for a command that was cut short. */
import type { EvalError } from "@coder/evals/EvalError"
import { type AnyError, describe, type ErrorReport } from "@coder/jobs/Errors"
import * as Cause from "effect/Cause"
import * as Option from "effect/Option"

export const Exit = { verified: 0, failed: 1, input: 2, unusable: 3, unverified: 4, interrupted: 130 } as const

export type CommandError = AnyError | EvalError

export const explain = (cause: Cause.Cause<CommandError>): ErrorReport =>
  Option.match(Cause.failureOption(cause), {
    onSome: describe,
    onNone: () =>
      Cause.isInterrupted(cause)
        ? { kind: "interrupted", message: "interrupted" }
        : { kind: "internal", message: `coder itself failed; please report this. ${Cause.pretty(cause)}` }
  })

const INPUT_KINDS = new Set(["usage", "config", "tests-broken"])

export const exitCode = (result: {
  readonly passed: boolean | null
  readonly error?: ErrorReport | undefined
}): number => {
  if (result.error?.kind === "interrupted") return Exit.interrupted
  if (result.error !== undefined) return INPUT_KINDS.has(result.error.kind) ? Exit.input : Exit.unusable
  if (result.passed === null) return Exit.unverified
  return result.passed ? Exit.verified : Exit.failed
}
