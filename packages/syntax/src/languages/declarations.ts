/** Reads what a file defines. What is local to a function is left out. */
import type { SyntaxNode } from "@lezer/common"
import { children, type Syntax } from "../Syntax.js"

export interface Declaration {
  /** With the types and modules round it, as in `Cart.add`. Overloads share one. */
  readonly name: string
  /** A `type` is anything that has members: a class, an interface, a struct, a module. */
  readonly kind: "function" | "type" | "value"
  /** Its `from` and `to` give the range, without decorators or `export`. */
  readonly node: SyntaxNode
  /** A block, or the expression that a value or an arrow function stands for. Null for a bare signature. */
  readonly body: SyntaxNode | null
  /** Whether code outside its file or package is meant to use it. */
  readonly isPublic: boolean
}

/** In source order, a type before its members. A caller that has parsed the source may pass the tree. */
export type Declarations = (source: string, top?: SyntaxNode) => ReadonlyArray<Declaration>

/** What one node declares, by its own name. A `scope` only lends its name to what is inside, as Rust's `impl` does. */
export type Reader = (
  node: SyntaxNode,
  text: (node: SyntaxNode | null | undefined) => string
) => ReadonlyArray<Omit<Declaration, "kind" | "node"> & { readonly kind: Declaration["kind"] | "scope" }>

/** `containers` are the nodes that declare nothing themselves but may hold declarations. */
export const make =
  (syntax: Syntax, containers: RegExp, read: Reader): Declarations =>
  (source, top = syntax.parse(source)) => {
    const text = (node: SyntaxNode | null | undefined): string => (node ? source.slice(node.from, node.to) : "")
    const within = (parent: SyntaxNode, prefix: string, isOpen: boolean): ReadonlyArray<Declaration> =>
      children(parent).flatMap((node) => {
        if (containers.test(node.name)) return within(node, prefix, isOpen)
        return read(node, text).flatMap(({ kind, body, ...own }) => {
          if (own.name === "") return []
          const [name, isPublic] = [prefix + own.name, isOpen && own.isPublic]
          if (kind === "function" || kind === "value") return [{ name, kind, node, body, isPublic }]
          const members = body === null ? [] : within(body, `${name}.`, isPublic)
          return kind === "scope" ? members : [{ name, kind, node, body, isPublic }, ...members]
        })
      })
    return within(top, "", true)
  }
