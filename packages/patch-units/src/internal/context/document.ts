/** A text file, cut into the pieces that are ranked: definitions, and parts of those that are long. */
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"

/** Lines of a file, counted from 0, without `end`. */
export interface Span {
  readonly path: string
  readonly start: number
  readonly end: number
}

/** It starts at the comments and decorators above it. */
export interface Definition extends Span {
  readonly name: string
  /** The line that holds the name. */
  readonly line: number
  readonly parent: Definition | undefined
}

export interface Piece extends Span {
  /** The innermost definition that holds it. */
  readonly owner: Definition | undefined
  readonly bytes: number
  readonly isComment: boolean
  /** The imports above the file's first definition, or its list of exports, which an edit often has to add to. */
  readonly isImportsOrExports: boolean
}

export interface Document {
  readonly path: string
  readonly text: string
  readonly lines: ReadonlyArray<string>
  readonly definitions: ReadonlyArray<Definition>
  /** In order. Each line is in one. */
  readonly pieces: ReadonlyArray<Piece>
}

const PIECE_LINES = 28
/** A comment this long is a piece of its own, so that its code can be shown without it. */
const LONG_COMMENT_LINES = 7
const HEAD_LINES = 100
const MAX_DEFINITION_LENGTH = 300

const { DEFINITION, EXPORTS, KEYWORD, PREAMBLE, commentLines } = Languages.Others

const indent = (line: string): number => line.search(/\S/)

/** Indentation finds the end of a declaration well enough in every language that is written tidily. */
export const blockEnd = (
  lines: ReadonlyArray<string>,
  start: number,
  isComment: ReadonlyArray<boolean> = []
): number => {
  const depth = indent(lines[start] ?? "")
  for (let index = start + 1; index < lines.length; index++) {
    // The inside of a long string may be indented in any way.
    if (isComment[index] === true && isComment[index - 1] === true) continue
    const line = lines[index] ?? ""
    const own = indent(line)
    if (own < 0 || own > depth || /^\s*([)\]>].*[:{(]|\{|where\b.*)\s*$/.test(line.slice(0, 300))) continue
    return /^\s*[})\]]/.test(line) ? index + 1 : index
  }
  return lines.length
}

const definitionsOf = (
  path: string,
  lines: ReadonlyArray<string>,
  isComment: ReadonlyArray<boolean>
): ReadonlyArray<Definition> => {
  const pattern = Languages.ofPath(path)?.navigation.definition ?? DEFINITION
  const found: Array<Definition> = []
  for (let line = 0; line < lines.length; line++) {
    const name = pattern
      .exec(lines[line]?.slice(0, MAX_DEFINITION_LENGTH) ?? "")
      ?.slice(1)
      .find(Boolean)
    if (name === undefined || KEYWORD.test(name)) continue
    let parent = found.at(-1)
    let start = line
    while (start > (parent?.line ?? -1) + 1 && PREAMBLE.test(lines[start - 1] ?? "")) start--
    while (parent !== undefined && parent.end <= line) parent = parent.parent
    found.push({ path, name, line, start, end: blockEnd(lines, line, isComment), parent })
  }
  return found
}

const longComments = (isComment: ReadonlyArray<boolean>): ReadonlyArray<number> => {
  const edges: Array<number> = []
  for (let start = isComment.indexOf(true); start >= 0;) {
    const next = isComment.indexOf(false, start)
    const end = next < 0 ? isComment.length : next
    if (end - start >= LONG_COMMENT_LINES) edges.push(start, end)
    start = isComment.indexOf(true, end)
  }
  return edges
}

export const make = (path: string, text: string): Document => {
  const lines = text.split("\n")
  const isSource = FileKinds.isSource(path)
  const isComment = isSource ? commentLines(lines) : []
  const definitions = isSource ? definitionsOf(path, lines, isComment) : []
  const owners = Array.from<Definition | undefined>({ length: lines.length })
  for (const definition of definitions) owners.fill(definition, definition.start, definition.end)
  const pastBlanks = (line: number): number => {
    let next = line
    while (lines[next]?.trim() === "") next++
    return next
  }
  const edges = [...definitions.flatMap(({ start, end }) => [start, end]), ...longComments(isComment)].map(pastBlanks)
  const cuts = [...new Set([0, ...edges, lines.length])].toSorted((a, b) => a - b)

  const pieces: Array<Piece> = []
  for (const [index, from] of cuts.slice(0, -1).entries()) {
    const to = cuts[index + 1] ?? from
    const size = Math.ceil((to - from) / Math.ceil((to - from) / PIECE_LINES))
    for (let start = from; start < to; start += size) {
      const end = Math.min(start + size, to)
      let [bytes, comments] = [0, 0]
      for (let line = start; line < end; line++) {
        bytes += (lines[line]?.length ?? 0) + 1
        if (isComment[line] === true) comments++
      }
      const isProse = comments > 0.8 * (end - start)
      const isTop = start < Math.min(definitions[0]?.start ?? 1, HEAD_LINES)
      const isImportsOrExports =
        isSource && !isProse && (isTop || lines.slice(start, end).some((line) => EXPORTS.test(line)))
      pieces.push({ path, start, end, owner: owners[start], bytes, isComment: isProse, isImportsOrExports })
    }
  }
  return { path, text, lines, definitions, pieces }
}
