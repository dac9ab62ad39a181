/** What passes between the executor and its caller for one unit. */
import type { Baseline } from "@coder/referee/Baseline"
import type * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import type { Verdict } from "@coder/verifier/Verdict"
import type { Verifier } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Effect from "effect/Effect"
import type { PatchUnit } from "./PatchUnit.js"

/** `flaky` passed only sometimes. `unverified` broke nothing, but nothing showed it to be right, or it needs review. More may be added. */
export type Status = "passed" | "failed" | "flaky" | "unverified" | "nothing-to-do" | "not-run" | (string & {})

/** What `apply` is given. */
export interface Work {
  readonly unit: PatchUnit
  /** Its snapshot holds the earlier units' changes, and is what the patch must apply to. Other units' failures are left out. */
  readonly baseline: Baseline
  /** For trying candidates. Each meets the red tests, and if it mends them, the whole suite on a fresh copy. */
  readonly verifier: Verifier<Patch, FileSystem>
}

/** What making a patch cost. Null is unknown. */
export interface Spend {
  readonly generations: number
  readonly inputTokens: number | null
  readonly outputTokens: number | null
  readonly costUsd: number | null
}

/** What `apply` gives back. */
export interface Applied {
  /** Absent if it found none. An empty one says that a unit with a `kind` has nothing left to do. */
  readonly patch?: Patch | undefined
  readonly spend?: Spend | undefined
  /** A patch that failed the red tests then meets no others. */
  readonly outOfTime?: boolean | undefined
}

/** The caller's part. */
export interface Hooks<E, R, A extends Applied = Applied> {
  readonly apply: (work: Work) => Effect.Effect<A, E, R>
  /** A check of the caller's own on the observed patch, before the commands. It gives the reason to refuse, if any. */
  readonly postVerify?: ((patch: Patch, unit: PatchUnit) => Effect.Effect<string | undefined, E, R>) | undefined
}

/** A verdict and what it rests on. */
export interface Judgement {
  readonly verdict: Verdict
  /** The diff as it was observed, whatever the candidate claimed. */
  readonly patch: Patch
  /** The candidate's own edits, where the commands that ran after them added to `patch`. */
  readonly edits?: Patch | undefined
  /** The commands that ran. They stop at the first that fails. */
  readonly results: ReadonlyArray<Check.Result>
  /** The existing tests, or commands, that went from red to green. A pass without any shows only that nothing broke. */
  readonly evidence: ReadonlyArray<string>
}

/** How one unit ended. */
export interface UnitResult {
  readonly unit: PatchUnit
  readonly status: Status
  /** Absent if the unit was not run. */
  readonly baseline?: Baseline | undefined
  /** Absent if there was no patch. */
  readonly judgement?: Judgement | undefined
  readonly spend?: Spend | undefined
}
