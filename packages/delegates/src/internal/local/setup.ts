/** What the steps that set up the embedded model have in common. */
import type { ProposerError } from "@coder/ladder/Proposer"
import { rejected } from "../errors.js"

/** Told how far a step has come, in bytes. */
export type Report = (progress: Progress) => void

export const cacheFault = (error: { readonly message: string }): ProposerError =>
  rejected(`cannot use the cache: ${error.message}. Free some space, or set CODER_CACHE_DIR to another folder`, error)

/** How far a download or a conversion has come, in bytes. */
export interface Progress {
  readonly label: string
  readonly done: number
  readonly total: number
}

/** What the model is doing for a call. `done` and `total` count tokens. */
export interface Activity {
  readonly stage: "loading" | "reading" | "writing" | "idle"
  readonly done?: number | undefined
  readonly total?: number | undefined
}
