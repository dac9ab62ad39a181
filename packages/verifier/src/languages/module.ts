/** How one module is tested in a language. */
import type * as Effect from "effect/Effect"
import type { Runner, ScopedStep } from "../internal/testing/runner.js"
import type { Options, Solution, Suite } from "../Suite.js"
import type { VerifierError } from "../Verifier.js"

export interface Module {
  /** Matches a line that marks tests as written in this language. */
  readonly sign: RegExp
  /** Where languages share a sign: whether these tests are in this one. */
  readonly accepts?: (tests: string) => boolean
  /** What the tests call their solution. */
  readonly solution: (suite: Suite) => Solution
  /** The toolchain's name and version. Absent where the choice of toolchain depends on the suite. */
  readonly version?: Effect.Effect<string, VerifierError>
  /** Sets up the runner, and fails with `tests-broken` if the tests could judge no candidate. */
  readonly prepare: (options: Options) => ScopedStep<Runner>
  /** Equal text for candidates that these tests cannot tell apart. */
  readonly fingerprint?: (tests: string, candidate: string) => string
}
