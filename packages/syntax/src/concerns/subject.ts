/** What each rule is given, and what it gives back. */
import type { Declaration } from "../languages/declarations.js"
import type { Cases } from "./cases.js"
import type { Code, Range } from "./code.js"

/** One changed source file. What takes parsing is worked out on first use. */
export interface Subject {
  readonly path: string
  readonly code: Code
  /** Empty for a new file. */
  readonly before: string
  readonly old: () => Code
  /** Whether any line of the range was added. */
  readonly isNew: (range: Range) => boolean
  /** The functions that have a body with an added line. */
  readonly functions: ReadonlyArray<Declaration & { readonly body: Range }>
  readonly task: string
  readonly testsOnly: boolean
  readonly tests: ReadonlyMap<string, string>
  readonly testCode: (path: string) => Code | undefined
  readonly cases: () => Cases
}

export interface Finding {
  readonly kind: string
  /** A position in the new source. */
  readonly at: number
  readonly message: string
}

export type Rule = (subject: Subject) => ReadonlyArray<Finding>
