/** A `ProposerError` for each reason. That class says what the ladder does about each. */
import { ProposerError } from "@coder/ladder/Proposer"

const failing =
  (reason: ProposerError["reason"]) =>
  (message: string, cause?: unknown): ProposerError =>
    new ProposerError({ reason, message, ...(cause !== undefined && { cause }) })

export const rejected = failing("rejected")
export const unusable = failing("unusable")
export const unavailable = failing("unavailable")
export const exhausted = failing("exhausted")

export const asUnavailable = (error: { readonly message: string }): ProposerError => unavailable(error.message, error)
export const asRejected = (error: { readonly message: string }): ProposerError => rejected(error.message, error)

/** The model's own tokenizer found a prompt too long. By our estimate of tokens, its window is only `window`. */
export class Oversized extends ProposerError {
  readonly window: number

  constructor(message: string, window: number) {
    super({ reason: "unavailable", message })
    this.window = window
  }
}

export const unchanged = (message: string): ProposerError =>
  new ProposerError({ reason: "unusable", message, unchanged: true })
