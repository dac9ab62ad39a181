/** The record of one generation. */
import type { Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Usage } from "./internal/amounts.js"
import type { ProposerError } from "./internal/proposerError.js"

/** One generation and what came of it. */
export interface Attempt<out C> {
  /** Counts from 1, in the order that generations started. */
  readonly id: number
  readonly rung: string
  /** The attempt that this one set out to repair. */
  readonly parent: number | null
  /** The proposer's name. */
  readonly delegate: string
  /**
   * `repeat`: the same candidate as an earlier attempt, whose verdict it shares. `error`: no candidate, or no verdict.
   * `cancelled`: a sibling passed or time ran out. `unverified`: there were no tests. More may be added.
   */
  readonly status: "passed" | "failed" | "repeat" | "error" | "cancelled" | "unverified" | (string & {})
  readonly candidate?: C | undefined
  readonly verdict?: Verdict | undefined
  /** Why the status is `error`. */
  readonly error?: ProposerError | VerifierError | undefined
  readonly usage: Usage
}

/** An attempt that has a candidate and a verdict. */
export interface Judged<out C> extends Attempt<C> {
  readonly candidate: C
  readonly verdict: Verdict
}

/** Whether the attempt got as far as a verdict. */
export const isJudged = <C>(attempt: Attempt<C>): attempt is Judged<C> => attempt.verdict !== undefined
