import * as Syntax from "../../Syntax.js"
import { grammar } from "./grammar.cjs"

/** The grammar knows no C strings, `\u{1_F}`, strings continued over CRLF, or names and spaces outside ASCII. */
const respell = (source: string): string =>
  source
    .replace(/[\u0085\u200E\u200F\u2028\u2029]/g, " ")
    .replace(/(?=[\u0080-\uFFFF])\p{ID_Continue}/gu, "x")
    .replace(/\bc(?="|r#*")/g, "b")
    .replace(/\\u\{[\da-f_]+\}/gi, (escape) => escape.replaceAll("_", "0"))
    .replaceAll("\\\r\n", "\\\n ")

export const syntax = Syntax.make({
  parser: grammar,
  literals: ["String", "RawString", "Char"],
  respell,
  // A macro takes any tokens, so syntax that is newer than the grammar cannot make it lose its place.
  enclosure: ["m!{", "\n}"]
})
