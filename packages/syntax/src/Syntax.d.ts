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
export declare const isComment: (node: Pick<SyntaxNode, "name">) => boolean
export declare const make: (options: Options) => Syntax
export declare const children: (node: SyntaxNode) => ReadonlyArray<SyntaxNode>
/** `node` and all beneath it, in source order. */
export declare const descendants: (node: SyntaxNode) => ReadonlyArray<SyntaxNode>
export declare const hasError: (node: SyntaxNode) => boolean
export declare const sourceOf: (source: string, node: Pick<SyntaxNode, "from" | "to">) => string
