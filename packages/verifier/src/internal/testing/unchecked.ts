/** The concerns that only a run can show, each worded once: an assertion of the tests did not have its say. */
import type { Concern } from "../../Verdict.js"

const concern =
  (kind: string, message: string) =>
  (file: string, line: number): Concern => ({ kind, file, line, message })

export const noAssertion = concern("no-assertion", "This assertion never ran, nor did any other in its test.")

export const swallowed = concern("swallowed-assertion", "This assertion failed, and the solution caught the failure.")

export const UNCHECKED_TYPES = "unchecked-types"

export const types = concern(UNCHECKED_TYPES, "Nothing checked this assertion about types: they are only stripped.")
