/** Errors as users see them. */
import type { ProposerError } from "@coder/ladder/Proposer"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Schema from "effect/Schema"
import { JobError } from "./JobError.js"

export type AnyError = JobError | VerifierError | ProposerError

export const usage = (message: string): JobError => new JobError({ reason: "usage", message })
export const config = (message: string): JobError => new JobError({ reason: "config", message })

/** The `error` field of every JSON result. */
export const ErrorReport = Schema.Struct({ kind: Schema.String, message: Schema.String })
export type ErrorReport = typeof ErrorReport.Type

export const RUN_CAP: ErrorReport = { kind: "budget", message: "the cap for the run was reached" }

export const describe = (error: Readonly<Record<"_tag" | "reason" | "message", string>>): ErrorReport => ({
  kind: error._tag === "ProposerError" ? "delegate" : error.reason,
  message: error.message
})

export const nothingToVerify = (likely = ""): JobError =>
  config(
    `there is nothing to verify.${likely} Set verify.commands in coder.yaml, or name a command: coder verify "pytest -q".`
  )
