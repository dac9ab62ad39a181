/** Walks over syntax trees, for coder's own packages. */
export type { SyntaxNode } from "@lezer/common"
export * from "../languages/syntax.js"
