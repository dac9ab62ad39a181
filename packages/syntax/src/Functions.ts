/** A file's functions as text: where each begins and ends, and how to put another in its place. */
import { indentOf, plainLines } from "@coder/host/Text"
import { lineFinder } from "./concerns/code.js"
import { depthOf, mask } from "./Fragments.js"
import * as Languages from "./Languages.js"
import { children, isComment, sourceOf, type SyntaxNode } from "./Syntax.js"
import * as TestFiles from "./TestFiles.js"

export { ownName } from "./concerns/code.js"

/** One function or method. Its texts have plain line ends. */
export interface Located {
  /** With the types round it, as in `Cart.add`. */
  readonly name: string
  /** Positions in the source, from the start of its first line. */
  readonly from: number
  readonly to: number
  /** Its first and last lines, counted from 0. */
  readonly lines: readonly [number, number]
  readonly text: string
  /** The start of `text`, up to where its statements begin. A docstring is part of it. */
  readonly head: string
  /** The start of `head`, without the docstring. */
  readonly signature: string
  /** The comments, decorators and attributes just above it. */
  readonly preamble: string
}

const lineStart = (source: string, position: number): number =>
  Math.max(source.lastIndexOf("\n", position - 1) + 1, Number(source.startsWith("\ufeff")))

/** A block that indentation ends takes in the blank lines and comments after it. */
const endOf = (source: string, node: SyntaxNode): number => {
  const last = children(node).findLast((child) => !isComment(child) && sourceOf(source, child).trim() !== "")
  const end = last === undefined ? node.to : endOf(source, last)
  return /[})\];]/.test(source.charAt(node.to - 1)) ? node.to : source.slice(0, end).trimEnd().length
}

const isDocstring = (node: SyntaxNode | undefined): node is SyntaxNode =>
  node?.name === "ExpressionStatement" && node.firstChild?.name === "String" && node.firstChild.nextSibling === null

const preambleOf = (source: string, from: number): string => {
  const above = plainLines(source.slice(Math.max(0, from - 4000), from))
    .split("\n")
    .slice(0, -1)
  return above.slice(above.findLastIndex((line) => !Languages.Others.PREAMBLE.test(line)) + 1).join("\n")
}

/** Those with a body, in order, leaving out inline tests, local functions, and any whose first line declares something else. */
export const of = (path: string, source: string): ReadonlyArray<Located> => {
  const language = Languages.ofPath(path)
  if (language === undefined) return []
  const tests = language.rules.content.hasInlineTests === true ? TestFiles.read(path, source, true)?.code.ownTests : []
  const all = language.declarations(source)
  const lineAt = lineFinder(source)
  return all.flatMap(({ name, kind, node, body }) => {
    if (kind !== "function" || body === null || tests?.some(({ from, to }) => from <= node.from && node.from < to))
      return []
    const [from, to] = [lineStart(source, node.from), endOf(source, node)]
    if (all.some((other) => other.name !== name && other.node.from >= from && other.node.from <= node.from)) return []
    const opening = /[{:]/.test(source.charAt(body.from)) ? body.from + 1 : source.slice(0, body.from).trimEnd().length
    const first =
      source.charAt(body.from) === ":"
        ? children(body)
            .slice(1)
            .find((one) => !isComment(one))
        : undefined
    const upTo = (end: number): string => plainLines(source.slice(from, end))
    return {
      name,
      from,
      to,
      lines: [lineAt(from) - 1, lineAt(to) - 1] as const,
      text: upTo(to),
      head: upTo(isDocstring(first) ? (first.firstChild?.to ?? opening) : opening),
      signature: upTo(opening),
      preamble: preambleOf(source, from)
    }
  })
}

/** `source` with `text` in the place of a function, in the file's own line ends. */
export const replaced = (source: string, { from, to }: Located, text: string): string =>
  source.slice(0, from) + (source.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text) + source.slice(to)

/** Whether a string of several lines is still open at the end of `text`. */
export const endsInString = (language: Languages.Language, text: string): boolean =>
  /"""|'''|`/.test(mask(text, language))

/** Where the function that `text` starts with ends, once that is plain. `text` may go on, or may be unfinished. */
export const end = (
  language: Languages.Language,
  { signature }: Pick<Located, "signature">,
  text: string
): number | undefined => {
  // The inside of a string that is still open would read as code.
  if (endsInString(language, text)) return undefined
  const masked = mask(text, language)
  const margin = indentOf(text).length
  let [position, depth, last] = [0, 0, 0]
  for (const line of masked.split("\n")) {
    const isInside = position < signature.length || depth > 0 || indentOf(line).length > margin
    if (line.trim() !== "" && !isInside) return last
    depth += depthOf(line)
    if (line.trim() !== "") last = position + text.slice(position, position + line.length).trimEnd().length
    if (signature.endsWith("{") && depth <= 0 && position + line.length >= signature.length) return last
    position += line.length + 1
  }
  return undefined
}
