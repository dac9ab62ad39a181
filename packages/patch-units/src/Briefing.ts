/** What a proposer of patches is told. */
import type { Executed } from "@coder/verifier/Check"
import type { Failure } from "@coder/verifier/Verdict"
import type { PatchUnit } from "./PatchUnit.js"

/** A file of a context pack, with its text. */
export interface File {
  readonly path: string
  /** Why it was chosen. */
  readonly reason: string
  readonly content: string
  /** `content` is then excerpts, with a line that says so at each gap. The file cannot be rewritten whole from it. */
  readonly truncated: boolean
}

/** The unit, its context pack's text, and what fails before any change. */
export interface Briefing {
  readonly unit: PatchUnit
  readonly files: ReadonlyArray<File>
  /** Likely code that `files` had no room for, one line a file: `src/cart.py: Cart.add 120-180, total 200-214`. */
  readonly outline?: string | undefined
  /** `file` is the file or package folder that holds the test, if known. */
  readonly failures: ReadonlyArray<Failure & { readonly file?: string | undefined }>
  /** What the failing tests ran, for building a later pack. */
  readonly executed?: ReadonlyArray<Executed> | undefined
  /** Whether a later pack uses all its room, as this one did. */
  readonly fill?: boolean | undefined
  /** Asks for tests that fail until the goal is reached, in place of the change itself. */
  readonly draftTests?: boolean | undefined
}

/** Whether "nothing to do" is an answer: the unit is a step of a plan, and no check of its own is red. */
export const mayBeDone = ({ unit, failures }: Pick<Briefing, "unit" | "failures">): boolean =>
  unit.kind !== undefined && failures.every(({ kind }) => unit.partial === true && kind === "load")
