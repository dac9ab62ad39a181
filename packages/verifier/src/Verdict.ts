/** What the checks said about one candidate. Failing tests are a value, never an error. */
import type { Isolation } from "@coder/host/Sandbox"
import type { Concern } from "@coder/syntax/Concerns"

export { type Concern } from "@coder/syntax/Concerns"

/** One case that did not pass. */
export interface Failure {
  /** The whole test id, as its runner prints it. */
  readonly id: string
  /**
   * `assertion`: a check did not hold. `error`: the test raised or crashed. `timeout`: it hung. `load`: the code did
   * not compile or import. `guard`: the candidate skipped, exited or broke a rule. More kinds may be added.
   */
  readonly kind: "assertion" | "error" | "timeout" | "load" | "guard" | (string & {})
  /** Bounded text that a person or a model can act on: the failing line, with actual and expected values. */
  readonly message: string
  /** True when a policy refused the patch itself, whatever its tests would say. */
  readonly refused?: boolean | undefined
  /** For a patch: the class of its fault, such as `regression`, and what its author should do about that. */
  readonly repair?: { readonly kind: string; readonly instruction: string } | undefined
}

/** How many tests ended each way. The caller's own skips and expected failures count as skipped. */
export interface Counts {
  readonly passed: number
  readonly failed: number
  readonly skipped: number
}

/** Something that a person must look at before green checks count as a pass. */
export interface ReviewItem extends Concern {
  /** Short. It is a hash of what the item shows. */
  readonly id: string
  /** Where a test or its data changed: the lines that differ, as they were and as they are. */
  readonly before?: string | undefined
  readonly after?: string | undefined
}

/** The judgement on one candidate. */
export interface Verdict {
  readonly passed: boolean
  readonly tests: Counts
  /** Empty exactly when `passed` is true. */
  readonly failures: ReadonlyArray<Failure>
  /** How many findings linters and compilers had before the candidate, and have with it. Absent if that is unknown. */
  readonly findings?: { readonly before: number; readonly after: number } | undefined
  /** Doubts that do not change the verdict, such as a test file that skips most of its tests. */
  readonly warnings?: ReadonlyArray<string> | undefined
  /** Sought only in a candidate that passed its checks. Each is in `warnings` too. */
  readonly concerns?: ReadonlyArray<Concern> | undefined
  /** The items that nobody has accepted. Each is in `failures` too. */
  readonly review?: ReadonlyArray<ReviewItem> | undefined
  readonly accepted?: ReadonlyArray<ReviewItem> | undefined
  /** The source files that a patch changes and no check loaded. */
  readonly untested?: ReadonlyArray<string> | undefined
  /** The checks are green, and only `review` stands between the candidate and a pass. */
  readonly needsReview?: boolean | undefined
  /** Set on a failure that no other candidate is likely to mend, such as an unrelated test. A search stops at it. */
  readonly final?: boolean | undefined
  /** How the run was confined. Absent when no process ran. */
  readonly isolation?: Isolation | undefined
}

/** Whether the checks are green: it passed, or it only needs review. */
export const isGreen = (verdict: Verdict): boolean => verdict.passed || verdict.needsReview === true

/** The ids of the cases that failed. */
export const failing = (verdict: Verdict): ReadonlyArray<string> => verdict.failures.map((failure) => failure.id)

/** The line that tells a patch's author what to do about the first of these failures. Empty if nothing does. */
export const instruction = ([first]: ReadonlyArray<Failure>): string =>
  first?.repair === undefined ? "" : `Repair (${first.repair.kind}): ${first.repair.instruction}`
