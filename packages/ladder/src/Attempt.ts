/** The record of one generation. */
import type { Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Charge, Usage } from "./internal/amounts.js"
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
   * `cancelled`: a sibling passed or time ran out. `unverified`: there were no tests. `needs-review`: the checks
   * are green, but in doubt. More may be added.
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

/** A generation that an earlier search paid for. Give these to a search, and it goes on from them. */
export interface Earlier<out C> extends Pick<Attempt<C>, "id" | "rung" | "parent" | "delegate"> {
  /** They are charged again, so that caps and usage count the whole run. */
  readonly charges: ReadonlyArray<Charge>
  /** A candidate is judged anew, never taken on trust. With no outcome, the generation is made again. */
  readonly outcome: { readonly candidate: C } | { readonly error: ProposerError } | "cancelled" | undefined
}
