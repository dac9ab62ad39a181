/** How one generation differs from the others that answer the same request. */
import type { Request } from "@coder/ladder/Proposer"
import type { Model } from "../../Model.js"

const WARM = [0.8, 0.9, 1]

/**
 * The model's own temperature, or 0, at first; warmer for each variation. After a failure it is at its warmest, since a
 * cold model mostly writes the same code again.
 */
export const temperature = ({ temperature: base = 0 }: Model, request: Request<unknown>): number => {
  const { variation, parent, failures } = request
  const step = (parent ?? failures) === undefined ? Math.min(variation, WARM.length) : WARM.length
  if (step === 0) return base
  const aboveBase = Math.min(Math.round(base * 100 + step * 10) / 100, Math.max(base, 1.2))
  return Math.max(WARM[step - 1] ?? 1, aboveBase)
}

const DRAFTS = [
  "Work out from the tests exactly what is expected, edge cases included, and handle each case.",
  "Use the simplest, most direct method, even if it is slower.",
  "First list the rules that the code must follow, in a few short lines. Then write it.",
  "Use a different method from the most obvious one."
]

const REPAIRS = [
  "Trace the first failing case through the code, step by step, before you change anything.",
  "Small changes have not worked. Read the task again and use a different method."
]

/** A sentence that steers a variation away from the likeliest answer. Empty for the first. */
export const approach = ({ variation, parent, references }: Request<unknown>): string => {
  const hints = parent === undefined && references.length === 0 ? DRAFTS : REPAIRS
  return variation === 0 ? "" : (hints[(variation - 1) % hints.length] ?? "")
}
