import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"

/** A key left blank, as in `fusion_delegate: ""` or a bare `coder:`, is a key left out. */
export const withoutBlanks = (value: unknown): unknown =>
  Predicate.isRecord(value) ? Record.filter(value, (member) => member !== null && member !== "") : value
