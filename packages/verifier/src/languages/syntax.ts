/** Reading source with a language's parser. Grammars lag behind languages, so an error node alone never condemns code. */
import type { Parser, SyntaxNode } from "@lezer/common"

/** One language's parser, and the searches that need to tell its code from its comments and literals. */
export interface Syntax {
  /** The top node. The grammar is loaded by the first call. */
  readonly parse: (source: string) => SyntaxNode
  /** The source with spaces for its comments and for the inside of its literals. Every position stays as it was. */
  readonly masked: (source: string) => string
  /** The matches of a global pattern that start in code, rather than in a comment or a literal. */
  readonly matches: (source: string, pattern: RegExp) => ReadonlyArray<RegExpExecArray>
  /** Replaces those matches. */
  readonly replace: (source: string, pattern: RegExp, by: (match: RegExpExecArray) => string) => string
}

interface Options {
  /** Loads the grammar. Only CommonJS can do that both on demand and synchronously, so it comes from a `.cts` file. */
  readonly parser: (source: string) => Parser
  /** The names of the nodes that are text, not code. Comments are known by their own names. */
  readonly literals: ReadonlyArray<string>
}

export const isComment = (node: Pick<SyntaxNode, "name">): boolean => node.name.endsWith("Comment")

export const make = ({ parser, literals }: Options): Syntax => {
  const parse = (source: string): SyntaxNode => parser(source).parse(source).topNode

  const masked = (source: string): string => {
    let code = ""
    parse(source)
      .cursor()
      .iterate((node) => {
        if (!isComment(node) && !literals.includes(node.name)) return true
        const blank = sourceOf(source, node).replace(/[^\n]/g, " ")
        code += source.slice(code.length, node.from)
        code += isComment(node) || blank.length < 2 ? blank : `"${blank.slice(1, -1)}"`
        return false
      })
    return code + source.slice(code.length)
  }

  const matches: Syntax["matches"] = (source, pattern) => {
    const code = masked(source)
    return [...source.matchAll(pattern)].filter((match) => code[match.index] === source[match.index])
  }

  const replace: Syntax["replace"] = (source, pattern, by) =>
    matches(source, pattern).reduceRight(
      (text, match) => text.slice(0, match.index) + by(match) + text.slice(match.index + match[0].length),
      source
    )
  return { parse, masked, matches, replace }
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

export const hasError = (node: SyntaxNode): boolean => descendants(node).some(({ type }) => type.isError)

export const sourceOf = (source: string, node: Pick<SyntaxNode, "from" | "to">): string =>
  source.slice(node.from, node.to)
