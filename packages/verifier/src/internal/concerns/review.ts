/** Reads a change for signs that it passes its checks without doing the job. Nothing is run. */
import type { Concern } from "../../Verdict.js"

export interface ChangedFile {
  readonly path: string
  /** Undefined for a new file. */
  readonly before: string | undefined
  /** Undefined for a deleted file. */
  readonly after: string | undefined
}

export interface Change {
  /** The changed files that are not tests. */
  readonly files: ReadonlyArray<ChangedFile>
  /** The sources of the tests that judge it, by path. */
  readonly tests: ReadonlyMap<string, string>
  /** Without one, nothing that was removed is a concern. */
  readonly task?: string | undefined
}

export interface Review {
  readonly concerns: ReadonlyArray<Concern>
  /** These fail the change, strict or not. */
  readonly refusals: ReadonlyArray<Concern>
  /**
   * Each file that the change hides from its checks, as it would be without that. If the checks fail on these, the
   * concerns of kind `silenced-file` are refusals.
   */
  readonly unsilenced: ReadonlyMap<string, string>
}

export const review = (_: Change): Review => ({ concerns: [], refusals: [], unsilenced: new Map() })
