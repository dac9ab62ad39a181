/** The source of candidates: a model, an agent, or any function. */
import type { Failure } from "@coder/verifier/Verdict"
import type * as Effect from "effect/Effect"
import type { Judged } from "./Attempt.js"
import type { Budget } from "./Budget.js"
import { ProposerError } from "./internal/proposerError.js"

export { ProposerError } from "./internal/proposerError.js"

/** What one generation is asked for. With no `parent` and no `references`, it is a fresh draft. */
export interface Request<out C> {
  readonly task: string
  /** The id that the attempt will have. */
  readonly id: number
  readonly rung: string
  /** How often this proposer has had this same request. At 0, give the likeliest answer; above it, vary. */
  readonly variation: number
  /** The attempt to repair. */
  readonly parent?: Judged<C> | undefined
  /** Failed attempts to learn from, best first. */
  readonly references: ReadonlyArray<Judged<C>>
  /** What a fresh draft may learn from: where an earlier attempt failed, without the candidate that it might copy. */
  readonly failures?: ReadonlyArray<Failure> | undefined
  /** Every different candidate that has been judged so far, oldest first. One still under way is not among them. */
  readonly tried?: ReadonlyArray<Judged<C>> | undefined
  /** Why this proposer's replies since its last candidate were unusable, newest last. */
  readonly rejected?: ReadonlyArray<string> | undefined
}

/** Makes candidates of type `C`. It reports tokens and money to the `Budget` that the ladder gives it. */
export interface Proposer<in out C, out R = never> {
  /** Appears in results as `delegate`. */
  readonly name: string
  readonly propose: (request: Request<C>) => Effect.Effect<C, ProposerError, R | Budget>
  /** Its repairs of a failed assertion do no better than its fresh drafts, as with a small model. */
  readonly drawsAgain?: boolean | undefined
  /** The most generations that it can usefully run at once. */
  readonly concurrency?: number | undefined
}
