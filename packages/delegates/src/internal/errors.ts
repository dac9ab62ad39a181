/** A `ProposerError` for each reason. That class says what the ladder does about each. */
import { ProposerError } from "@coder/ladder/Proposer"

export const rejected = (message: string): ProposerError => new ProposerError({ reason: "rejected", message })
export const unusable = (message: string): ProposerError => new ProposerError({ reason: "unusable", message })
export const unavailable = (message: string): ProposerError => new ProposerError({ reason: "unavailable", message })
export const exhausted = (message: string): ProposerError => new ProposerError({ reason: "exhausted", message })

export const asUnavailable = (error: { readonly message: string }): ProposerError => unavailable(error.message)

/** The model's own tokenizer found a prompt too long. By our estimate of tokens, its window is only `window`. */
export class Oversized extends ProposerError {
  readonly window: number

  constructor(message: string, window: number) {
    super({ reason: "unavailable", message })
    this.window = window
  }
}
