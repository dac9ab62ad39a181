/** Code without its spelling: no layout, comments, quotes, brackets, type annotations or docstrings. */
import { type Code, isStatement, type Node, textOf } from "../concerns/code.js"
import { isLiteral, type Literal, valueOf } from "../concerns/literals.js"

export interface Shape {
  readonly node: Node
  /** For a word or a literal, its text. Otherwise its kind, with any operators that the grammar leaves out. */
  readonly label: string
  readonly parts: ReadonlyArray<Shape>
  /** Equal for code that differs only in spelling. */
  readonly key: string
  readonly literal?: Literal
}

const SPELLING = /^([,;:(){}[\]]|const|let|var|public|final|pub|Vis|TypeDef|TypeAnnotation|Throws)$/
/** A comment or a bracket between two nodes. */
const FILLER = /\/\/.*|\/\*[^]*?\*\/|#(?!!?\[).*|[\s,;:(){}[\]\\]/g

const isDocstring = (node: Node): boolean =>
  isStatement(node) && node.children.length === 1 && node.children[0]?.role === "string"

/** `omitted` are left out, as a test's name is. */
export const shapeOf = (code: Code, node: Node, omitted: ReadonlyArray<Node> = []): Shape => {
  if (isLiteral(node)) {
    const literal = valueOf(code, node)
    // Large integers and other spellings that no double holds must stay apart.
    const isExact = typeof literal !== "number" || Math.abs(literal) < Number.MAX_SAFE_INTEGER
    const label = isExact ? JSON.stringify(literal) : textOf(code, node)
    return { node, label, key: label, parts: [], literal }
  }
  const gaps = [...node.children, { from: node.to }]
    .map(({ from }, index) => code.source.slice(node.children[index - 1]?.to ?? node.from, from).replace(FILLER, ""))
    .join("")
  const parts = node.children
    .filter((child) => !SPELLING.test(child.type) && !isDocstring(child) && !omitted.includes(child))
    .map((child) => shapeOf(code, child, omitted))
    .filter(({ key }) => key !== "Modifiers()")
  const [only] = parts
  if (node.type === "ParenthesizedExpression" && parts.length === 1 && only !== undefined) return only
  if (node.children.length === 0) return { node, label: gaps, key: gaps, parts }
  // Go's `any` is another name for `interface{}`.
  if (/^interface\s*\{\s*\}$/.test(node.type === "InterfaceType" ? textOf(code, node) : ""))
    return { node, label: "any", key: "any", parts: [] }
  const label = node.type + gaps
  return { node, label, parts, key: `${label}(${parts.map(({ key }) => key).join(" ")})` }
}

/** A shape and all beneath it. */
export const flat = (shape: Shape): ReadonlyArray<Shape> => [shape, ...shape.parts.flatMap(flat)]

export const wordsOf = (shape: Shape): ReadonlyArray<Shape> =>
  flat(shape).filter(({ node }) => node.children.length === 0)

/** Whether a word declares a variable, or is what an assignment sets. */
export const binds = ({ node }: Shape): boolean =>
  node.role === "binding" || (node.parent?.role === "assignment" && node.parent.children[0] === node)

/** Equal for code that differs only in the names of its own variables. */
export const keyWithoutLocals = (shape: Shape): string => {
  const locals = [...new Set(wordsOf(shape).flatMap((word) => (binds(word) ? [word.label] : [])))]
  const isVariable = ({ node, label }: Shape): boolean =>
    (node.role === "name" || node.role === "binding") && locals.includes(label)
  return flat(shape)
    .map((part) => `${isVariable(part) ? `#${locals.indexOf(part.label)}` : part.label}/${part.parts.length}`)
    .join(" ")
}
