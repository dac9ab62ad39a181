/** Finding the strings and comments of code that may be incomplete, or mixed with prose, and so cannot be parsed. */
import type { Language } from "./Languages.js"

/** `"a\"b"` or `'c'`, on one line. */
const QUOTED = String.raw`"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'`
const C_COMMENT = String.raw`//[^\n]*|/\*.*?\*/`

/** Three backticks are a fence, never an empty string and the start of another. */
const BACKTICKED = "(?<!`)`(?!`)(?:\\\\.|[^`\\\\])*`(?!``)"
const REGEX = String.raw`/(?<=[=(,:!&|?]\s?/|return /)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+/`
const SCRIPT = `${C_COMMENT}|${REGEX}|${BACKTICKED}|${QUOTED}`

/** A pattern for one string or comment. */
const LITERALS: Readonly<Record<Language, string>> = {
  python: String.raw`#[^\n]*|"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|${QUOTED}`,
  go: `${C_COMMENT}|(?<!\`)\`[^\`]+\`(?!\`)|${QUOTED}`,
  rust: String.raw`${C_COMMENT}|\bb?r(#*)".*?"\1|"(?:\\.|[^"\\])*"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'`,
  java: String.raw`${C_COMMENT}|"""(?:\\.|[^\\])*?"""|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]{0,4}|[^'\\\n])'`,
  javascript: SCRIPT,
  typescript: SCRIPT
}

/** Matches each string and comment in turn. One that is never closed is not matched. */
export const eachLiteral = (language: Language): RegExp => new RegExp(LITERALS[language], "gs")

/** The code at the same length, with comments blanked and each string, line breaks included, turned into `"___"`. */
export const mask = (code: string, language: Language): string =>
  code.replace(eachLiteral(language), (literal) =>
    /^(?:#|\/[/*])/.test(literal) ? literal.replace(/[^\n]/g, " ") : `"${"_".repeat(literal.length - 2)}"`
  )

/** How many brackets masked code leaves open. */
export const depthOf = (masked: string): number =>
  (masked.match(/[{([]/g) ?? []).length - (masked.match(/[})\]]/g) ?? []).length
