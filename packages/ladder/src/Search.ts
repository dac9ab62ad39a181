/** What a rung can see and do. */
import type { Failure } from "@coder/verifier/Verdict"
import type * as Effect from "effect/Effect"
import type { Attempt, Judged } from "./Attempt.js"
import type { Proposer } from "./Proposer.js"

/** Generations to run. With no `parent` and no `references`, they are fresh drafts. */
export interface Expansion<C, R = never> {
  /** How many, if the budget allows. Default: 1. */
  readonly count?: number | undefined
  /** The attempt to repair. */
  readonly parent?: Judged<C> | undefined
  /** Failed attempts to show the proposer. */
  readonly references?: ReadonlyArray<Judged<C>> | undefined
  /** Failures to show fresh drafts, without the candidate that had them. */
  readonly failures?: ReadonlyArray<Failure> | undefined
  /** Default: the search's own. */
  readonly proposer?: Proposer<C, R> | undefined
  /** The rung to record them under. Default: the running rung's name. */
  readonly rung?: string | undefined
  /** The result's note if one of them passes. Default: `solved by RUNG`. */
  readonly note?: string | undefined
}

/** A search under way. The ladder interrupts the rung at the first pass, so a rung only ever sees failures. */
export interface Search<C> {
  /** The finished attempts, best first. */
  readonly attempts: Effect.Effect<ReadonlyArray<Attempt<C>>>
  /**
   * Reserves, proposes, verifies and records; nothing else spends. Gives the new attempts, which are none when the
   * budget is gone or the proposer is retired.
   */
  readonly expand: <R = never>(expansion?: Expansion<C, R>) => Effect.Effect<ReadonlyArray<Attempt<C>>, never, R>
}
