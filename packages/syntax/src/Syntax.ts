/** Reading source with a language's parser. Grammars lag behind languages, so an error node alone never condemns code. */
import type { Parser, SyntaxNode } from "@lezer/common"

export type { SyntaxNode }

/** One language's parser, and the searches that need to tell its code from its comments and literals. */
export interface Syntax {
  /** The top node. The grammar is loaded by the first call. */
  readonly parse: (source: string) => SyntaxNode
  /** The source with spaces for its comments and for the inside of its literals. Every position stays as it was. */
  readonly masked: (source: string) => string
  /** The source with spaces for its comments only. */
  readonly uncommented: (source: string) => string
  /** The matches of a global pattern that start in code, rather than in a comment or a literal. */
  readonly matches: (source: string, pattern: RegExp) => ReadonlyArray<RegExpExecArray>
  /** Replaces those matches. */
  readonly replace: (source: string, pattern: RegExp, by: (match: RegExpExecArray) => string) => string
}

interface Options {
  /** Loads the grammar. Only CommonJS can do that both on demand and synchronously, so it comes from a `.cts` file. */
  readonly parser: () => Parser
  /** A second dialect, for source that the first finds errors in. The reading with fewer errors is kept. */
  readonly alternative?: () => Parser
  /** The names of the nodes that are text, not code. Comments are known by their own names. */
  readonly literals: ReadonlyArray<string>
  /** The names of the nodes that are code inside a literal. */
  readonly interpolations?: ReadonlyArray<string>
  /** Respells what the grammar does not know as something of the same length that it does. */
  readonly respell?: (source: string) => string
  /** Text to put before and after the source when only its comments and literals are sought. */
  readonly enclosure?: readonly [string, string]
}

/** A comment, a literal, or the part of a literal between two interpolations. */
interface Text {
  readonly from: number
  readonly to: number
  readonly isComment: boolean
}

export const isComment = (node: Pick<SyntaxNode, "name">): boolean => node.name.endsWith("Comment")

const errors = (node: SyntaxNode): number => {
  let count = 0
  node.cursor().iterate(({ type }) => void (count += Number(type.isError)))
  return count
}

const blank = (text: string): string => text.replace(/[^\r\n]/g, " ")

const rewrite = (source: string, texts: ReadonlyArray<Text>, by: (text: string, at: Text) => string): string =>
  texts.map((at, index) => source.slice(texts[index - 1]?.to ?? 0, at.from) + by(sourceOf(source, at), at)).join("") +
  source.slice(texts.at(-1)?.to ?? 0)

export const make = (options: Options): Syntax => {
  const { parser, alternative, literals, interpolations = [], enclosure: [opening, closing] = ["", ""] } = options

  const parse = (source: string): SyntaxNode => {
    const text = (options.respell?.(source) ?? source).replaceAll("\uFEFF", " ")
    const first = parser().parse(text).topNode
    if (alternative === undefined || !hasError(first)) return first
    const second = alternative().parse(text).topNode
    return errors(second) < errors(first) ? second : first
  }

  const textsOf = (source: string): ReadonlyArray<Text> => {
    const texts: Array<Text> = []
    const add = (from: number, to: number, isComment: boolean): void =>
      void texts.push({ from: from - opening.length, to: Math.min(to - opening.length, source.length), isComment })
    parse(opening + source + closing)
      .cursor()
      .iterate((node) => {
        if (isComment(node)) add(node.from, node.to, true)
        if (!literals.includes(node.name)) return !isComment(node)
        const code = children(node.node).filter(({ name }) => interpolations.includes(name))
        for (const [index, { from }] of [...code, { from: node.to }].entries())
          add(code[index - 1]?.to ?? node.from, from, false)
        return code.length > 0
      })
    return texts.filter(({ from, to }) => from < to).toSorted((a, b) => a.from - b.from)
  }

  const masked = (source: string): string =>
    rewrite(source, textsOf(source), (text, { isComment }) =>
      isComment || text.length < 2 ? blank(text) : blank(text).replace(/^ | $/g, '"')
    )

  const uncommented = (source: string): string =>
    rewrite(
      source,
      textsOf(source).filter(({ isComment }) => isComment),
      blank
    )

  const matches: Syntax["matches"] = (source, pattern) => {
    const found = [...source.matchAll(pattern)]
    if (found.length === 0) return found
    const isText = new Uint8Array(source.length)
    // The quote that opens a literal counts as code.
    for (const { from, to, isComment } of textsOf(source))
      isText.fill(1, isComment || !/["'`]/.test(source.charAt(from)) ? from : from + 1, to)
    return found.filter(({ index }) => isText[index] !== 1)
  }

  const replace: Syntax["replace"] = (source, pattern, by) =>
    matches(source, pattern).reduceRight(
      (text, match) => text.slice(0, match.index) + by(match) + text.slice(match.index + match[0].length),
      source
    )
  return { parse, masked, uncommented, matches, replace }
}

export const children = (node: SyntaxNode): ReadonlyArray<SyntaxNode> => {
  const found: Array<SyntaxNode> = []
  for (let child = node.firstChild; child !== null; child = child.nextSibling) found.push(child)
  return found
}

/** `node` and all beneath it, in source order. */
export const descendants = (node: SyntaxNode): ReadonlyArray<SyntaxNode> => {
  const found: Array<SyntaxNode> = []
  node.cursor().iterate((inner) => void found.push(inner.node))
  return found
}

export const hasError = (node: SyntaxNode): boolean => errors(node) > 0

export const sourceOf = (source: string, node: Pick<SyntaxNode, "from" | "to">): string =>
  source.slice(node.from, node.to)
