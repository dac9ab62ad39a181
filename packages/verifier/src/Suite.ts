/** The tests for one module, as every language's verifier takes them. */
import type { Language } from "@coder/syntax/Languages"

export type { Language } from "@coder/syntax/Languages"

/** A test file and what it needs. */
export interface Suite {
  /** The source of the test file. */
  readonly tests: string
  /** Where the tests came from. Its base name appears in test ids, and installed packages are sought from there. */
  readonly testsFile?: string | undefined
  /** The module name that the tests import. Default: `solution`. */
  readonly solutionName?: string | undefined
  /** Files and folders to copy beside the tests: a `conftest.py`, data, other modules. */
  readonly support?: ReadonlyArray<string> | undefined
  /** A candidate that passes with a concern fails instead. */
  readonly strict?: boolean | undefined
  /** What was asked for. A value that it names is not taken for a special case. */
  readonly task?: string | undefined
  /** The file that concerns name. Default: the one that the tests expect. */
  readonly solutionFile?: string | undefined
}

/** Options of {@link verifier}. */
export interface Options extends Suite {
  /** Default: what {@link detect} finds. */
  readonly language?: Language | undefined
  /** The interpreter for Python tests. */
  readonly python?: string | undefined
}

/** What the tests call their solution. */
export interface Solution {
  /** The module, Go package or Rust crate. */
  readonly name: string
  /** A fitting name for its file. */
  readonly file: string
}
