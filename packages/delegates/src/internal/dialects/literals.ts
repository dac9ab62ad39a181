/** Finding the strings and comments of code that may be incomplete, or mixed with prose, and so cannot be parsed. */

/** `"a\"b"` or `'c'`, on one line. */
export const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
export const C_COMMENT = String.raw`//[^\n]*|/\*.*?\*/`

/** Matches each string and comment in turn. One that is never closed is not matched. */
export const eachLiteral = (literals: string): RegExp => new RegExp(literals, "gs")

/** The code at the same length, with comments blanked and each string, line breaks included, turned into `"___"`. */
export const mask = (code: string, literals: string): string =>
  code.replace(eachLiteral(literals), (literal) =>
    /^(?:#|\/[/*])/.test(literal) ? literal.replace(/[^\n]/g, " ") : `"${"_".repeat(literal.length - 2)}"`
  )

/** How many brackets masked code leaves open. */
export const depthOf = (masked: string): number =>
  (masked.match(/[{([]/g) ?? []).length - (masked.match(/[})\]]/g) ?? []).length
