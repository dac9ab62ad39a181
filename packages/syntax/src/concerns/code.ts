/** A source file, parsed once into a shape that every language shares. */
import { escapeRegExp } from "@coder/host/Text"
import * as Record from "effect/Record"
import type { Declaration } from "../languages/declarations.js"
import type { Definition } from "../languages/definition.js"
import type { Role, Signs } from "../languages/signs.js"
import { isComment } from "../Syntax.js"

export interface Node {
  /** The grammar's own name for it. */
  readonly type: string
  readonly role: Role | undefined
  readonly from: number
  readonly to: number
  readonly parent: Node | undefined
  readonly children: ReadonlyArray<Node>
  /** Its place in `Code.nodes`, and that of the first node that is not beneath it. */
  readonly index: number
  readonly end: number
}

export type Range = Pick<Node, "from" | "to">

export interface Code {
  readonly source: string
  readonly signs: Signs
  /** In source order, without comments or the insides of literals. */
  readonly nodes: ReadonlyArray<Node>
  readonly declarations: ReadonlyArray<Declaration>
  /** The tests and examples that the file itself holds. */
  readonly ownTests: ReadonlyArray<Range>
  /** The source with spaces for its comments and its own tests. */
  readonly uncommented: string
  /** The same, with spaces also for all of each string but its first character. */
  readonly masked: string
  readonly strings: ReadonlyArray<Range>
}

const blanked = (source: string, ranges: ReadonlyArray<Range>): string => {
  let at = 0
  const parts = ranges
    .toSorted((a, b) => a.from - b.from)
    .map(({ from, to }) => {
      const part = source.slice(at, from) + source.slice(Math.max(at, from), to).replace(/[^\n]/g, " ")
      at = Math.max(at, to)
      return part
    })
  return parts.join("") + source.slice(at)
}

export const isStatement = ({ type }: Pick<Node, "type">): boolean => /(Statement|Decl|Declaration|Item)$/.test(type)

export const read = (language: Definition, source: string): Code => {
  const { signs } = language
  const roles = new Map(
    Record.toEntries(signs.roles).flatMap(([role, types]) => types.split(" ").map((type) => [type, role] as const))
  )
  const top = language.syntax.parse(source)
  const nodes: Array<Node> = []
  const open: Array<Node & { children: Array<Node>; end: number }> = []
  const comments: Array<Range> = []
  const strings: Array<Range> = []
  const ownTests: Array<Range> = []
  top.cursor().iterate(
    ({ name: type, from, to }) => {
      if (isComment({ name: type })) {
        comments.push({ from, to })
        return false
      }
      const [parent, index, role] = [open.at(-1), nodes.length, roles.get(type)]
      const node = { type, role, from, to, parent, children: [], index, end: index + 1 }
      nodes.push(node)
      parent?.children.push(node)
      if (role === "string") strings.push({ from: from + 1, to })
      else open.push(node)
      const mayBeTest = isStatement(node) || type.endsWith("Definition")
      // The sign, such as `#[cfg(test)] mod`, is at the start, so the whole item need not be searched.
      if (mayBeTest && signs.ownTest?.test(source.slice(from, from + 120)) === true) ownTests.push(node)
      return role !== "string"
    },
    () => void Object.assign(open.pop() ?? {}, { end: nodes.length })
  )
  const uncommented = blanked(source, [...comments, ...ownTests])
  const declarations = language.declarations(source, top)
  return { source, signs, nodes, declarations, ownTests, uncommented, masked: blanked(uncommented, strings), strings }
}

export const holds = (outer: Range, at: number): boolean => outer.from <= at && at < outer.to

export const textOf = (code: Code, { from, to }: Range): string => code.source.slice(from, to)

/** Gives the line of each offset, from 1. */
export const lineFinder = (source: string): ((at: number) => number) => {
  const lines = new Uint32Array(source.length + 1).fill(1)
  for (let at = 0; at < source.length; at++) lines[at + 1] = (lines[at] ?? 1) + Number(source[at] === "\n")
  return (at) => lines[at] ?? 1
}

/** `node` and all beneath it. */
export const beneath = (code: Code, node: Node): ReadonlyArray<Node> => code.nodes.slice(node.index, node.end)

/** The nodes that lie inside a range. */
export const within = (code: Code, { from, to }: Range): ReadonlyArray<Node> => {
  const firstFrom = (at: number): number => {
    let [low, high] = [0, code.nodes.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((code.nodes[middle]?.from ?? at) < at) low = middle + 1
      else high = middle
    }
    return low
  }
  return code.nodes.slice(firstFrom(from), firstFrom(to)).filter((node) => node.to <= to)
}

/** The children that are not punctuation. */
export const parts = (node: Node): ReadonlyArray<Node> => node.children.filter(({ type }) => /^\w/.test(type))

/** The matches of a global pattern that start in code, or at the quote that opens a string. */
export const matches = (code: Code, pattern: RegExp): ReadonlyArray<RegExpExecArray> =>
  [...code.uncommented.matchAll(pattern)].filter((match) => {
    const start = match.index + match[0].search(/\S|$/)
    return code.masked[start] === code.uncommented[start]
  })

/** The last part of a qualified name. */
export const ownName = ({ name }: Pick<Declaration, "name">): string => name.slice(name.lastIndexOf(".") + 1)

/** The name before a list of arguments. */
export const callee = (code: Code, list: Node): string =>
  /([\w$]+)!?\s*$/.exec(code.source.slice(Math.max(0, list.from - 80), list.from))?.[1] ?? ""

/** A function's own parameters, as written, without the receiver. */
export const parametersOf = (code: Code, { node, body }: Declaration): string => {
  const lists = within(code, { from: node.from, to: body?.from ?? node.to }).filter(({ role }) => role === "parameters")
  const own = lists.find((list) => callee(code, list) !== "func")
  return own === undefined
    ? ""
    : textOf(code, own)
        .replace(/^\(\s*(?:&?\s*(?:mut\s+)?(?:self|cls)\b\s*,?)?|\)$/g, "")
        .trim()
}

export const mentions = (text: string, word: string): boolean =>
  text.includes(word) && new RegExp(`(?<![\\w$])${escapeRegExp(word)}(?![\\w$])`).test(text)
