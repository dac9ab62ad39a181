/** What the shared parser says of a file's lines. */
import { ownName } from "@coder/syntax/Functions"
import * as Languages from "@coder/syntax/Languages"
import { isMarkup } from "./extent.js"

export interface Defined extends Pick<Languages.Declaration, "name" | "kind" | "isPublic"> {
  /** Its name without the types round it. */
  readonly word: string
  readonly text: string
  readonly body: string
  /** Its first and last lines, from 0. */
  readonly first: number
  readonly last: number
}

/** Undefined for a file with no parser. */
export const definitions = (path: string, lines: ReadonlyArray<string>): ReadonlyArray<Defined> | undefined => {
  const source = `${lines.join("\n")}\n`
  const lineOf = new Uint32Array(source.length + 1)
  for (let at = 0; at < source.length; at++) lineOf[at + 1] = (lineOf[at] ?? 0) + Number(source[at] === "\n")
  return Languages.ofPath(path)
    ?.declarations(source)
    .map(({ name, kind, isPublic, node, body }) => {
      const text = source.slice(node.from, node.to).trimEnd()
      return {
        name,
        kind,
        isPublic,
        word: ownName({ name }),
        text,
        body: body === null ? "" : source.slice(body.from, body.to),
        first: lineOf[node.from] ?? 0,
        last: lineOf[node.from + text.length] ?? 0
      }
    })
}

const COMMENT = /^\s*(?:#(?![a-z!])|\/\/|\/\*|--\s|;|<!--).*/
/** In Markdown `#` starts a heading, and a remark stands in brackets. */
const REMARK = /^\s*(?:<!--.*|[*_]?(?:\[[^\]]* [^\]]*\]|\(.* .*\))[*_]?\s*$)/

/** Each line without its comment. */
export const codeOf = (path: string, lines: ReadonlyArray<string>): ReadonlyArray<string> =>
  Languages.ofPath(path)?.syntax.uncommented(lines.join("\n")).split("\n") ??
  lines.map((line) => line.replace(isMarkup(path) ? REMARK : COMMENT, ""))

/** Each line without what it only quotes: the strings and comments of code, and the fenced blocks of Markdown. */
export const unquoted = (path: string, lines: ReadonlyArray<string>): ReadonlyArray<string> => {
  let fences = 0
  return (
    Languages.ofPath(path)?.syntax.masked(lines.join("\n")).split("\n") ??
    lines.map((line) => (isMarkup(path) && (fences += Number(/^\s*```/.test(line))) % 2 === 1 ? "" : line))
  )
}

export const wordsOf = (text: string): ReadonlyArray<string> => text.match(/[\p{L}\p{N}_$#]+/gu) ?? []

/** The share of the larger text's words that the other has too, from 0 to 1. */
export const likeness = (a: string, b: string): number => {
  const [some, others] = [new Set(wordsOf(a)), new Set(wordsOf(b))]
  return [...some].filter((word) => others.has(word)).length / Math.max(1, some.size, others.size)
}
