/** The judge of a search. */
import { VerifierError } from "@coder/host/VerifierError"
import type * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Verdict } from "./Verdict.js"

export { VerifierError } from "@coder/host/VerifierError"

/** Judges candidates of type `C`. Any object of this shape will do. */
export interface Verifier<in C, out R = never> {
  readonly verify: (candidate: C) => Effect.Effect<Verdict, VerifierError, R>
  /** Finds broken tests before anything is spent. What it acquires, such as a warm worker, lasts for the search. */
  readonly preflight?: Effect.Effect<void, VerifierError, R | Scope.Scope> | undefined
  /** The full verdict, where `verify` may reject a candidate by some of the checks. A search asks it of its best partial. */
  readonly recheck?: ((candidate: C) => Effect.Effect<Verdict, VerifierError, R>) | undefined
  /** Candidates with equal fingerprints share one verdict. The default compares their JSON. */
  readonly fingerprint?: ((candidate: C) => string) | undefined
}
