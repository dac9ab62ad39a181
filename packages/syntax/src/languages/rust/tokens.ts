/** Rust as tokens and items. Only the parser's comments and literals are relied on, so new syntax reads like old. */
import { syntax } from "./syntax.js"

/** A word, a literal, a mark, or a bracket with all that it encloses. */
export interface Token {
  /** As written. For a group, its opening bracket. */
  readonly text: string
  readonly inner: ReadonlyArray<Token>
  /** Where it lies in the source, with all that it encloses. */
  readonly span: { readonly from: number; to: number }
}

export type Tokens = ReadonlyArray<Token>

const MAX_DEPTH = 256

/** Undefined if brackets nest so deeply that a walk over them could run out of stack. */
export const tokenize = (source: string): Tokens | undefined => {
  const open: Array<Array<Token>> = [[]]
  const pieces = syntax.masked(source).matchAll(/"[^"]*"|(?:r#)?\p{ID_Continue}+|[^\s\p{Pattern_White_Space}]/gu)
  for (const { 0: piece, index } of pieces) {
    if (")]}".includes(piece) && open.length > 1) {
      open.pop()
      const group = open.at(-1)?.at(-1)
      if (group !== undefined) group.span.to = index + 1
      continue
    }
    const inner: Array<Token> = []
    const text = piece.startsWith('"') ? source.slice(index, index + piece.length) : piece.replace(/^r#/, "")
    open.at(-1)?.push({ text, inner, span: { from: index, to: index + piece.length } })
    if ("([{".includes(piece)) open.push(inner)
    if (open.length > MAX_DEPTH) return undefined
  }
  return open[0] ?? []
}

const CLOSING: ReadonlyMap<string, string> = new Map([
  ["(", ")"],
  ["[", "]"],
  ["{", "}"]
])

/** The tokens as text, with one space between words and none elsewhere. */
export const spelled = (tokens: Tokens): string =>
  tokens
    .map(({ text, inner }, index) => {
      const space = /^\w/.test(text) && /\w$/.test(tokens[index - 1]?.text ?? "") ? " " : ""
      return space + text + spelled(inner) + (CLOSING.get(text) ?? "")
    })
    .join("")

/** The parts between commas. */
export const listed = (tokens: Tokens): ReadonlyArray<Tokens> => {
  const parts: Array<Array<Token>> = [[]]
  for (const token of tokens) {
    if (token.text === ",") parts.push([])
    else parts.at(-1)?.push(token)
  }
  return parts.filter((part) => part.length > 0)
}

/** A declaration, a statement or an inner attribute. */
export interface Item {
  readonly tokens: Tokens
  /** What stands inside each `#[...]` before it, or inside its own `#![...]`. */
  readonly attributes: ReadonlyArray<Tokens>
  /** Its tokens after the attributes. Empty for an inner attribute. */
  readonly rest: Tokens
}

/** Braces end an item unless it goes on, as in `const A: u8 = if b { 1 } else { 2 };`. */
const endsItem = (token: Token, next: Token | undefined): boolean =>
  token.text === ";" ||
  next === undefined ||
  (token.text === "{" && /^(?!else$|as$)[#\p{ID_Continue}]/u.test(next.text))

export const itemsOf = (tokens: Tokens): ReadonlyArray<Item> => {
  const items: Array<Item> = []
  for (let start = 0, end = 0; start < tokens.length; start = end) {
    const attributes: Array<Tokens> = []
    if (tokens[start]?.text === "#" && tokens[start + 1]?.text === "!") {
      end = start + 3
      items.push({ tokens: tokens.slice(start, end), attributes: [tokens[start + 2]?.inner ?? []], rest: [] })
      continue
    }
    for (; tokens[end]?.text === "#" && tokens[end + 1]?.text === "["; end += 2)
      attributes.push(tokens[end + 1]?.inner ?? [])
    const first = end
    for (let token = tokens[end]; token !== undefined; token = tokens[end]) if (endsItem(token, tokens[++end])) break
    items.push({ tokens: tokens.slice(start, end), attributes, rest: tokens.slice(first, end) })
  }
  return items
}
