/** How JavaScript is parsed, and what its files declare. */
import type { SyntaxNode } from "@lezer/common"
import * as Syntax from "../../Syntax.js"
import * as Declarations from "../declarations.js"
import { javascript as grammar } from "../grammars.cjs"

export const syntax = Syntax.make({
  // `<T>x` is a cast in one dialect and opens an element in the other.
  parser: () => grammar().configure({ dialect: "ts jsx" }),
  alternative: () => grammar().configure({ dialect: "ts" }),
  interpolations: ["Interpolation"],
  literals: ["String", "TemplateString", "RegExp", "JSXAttributeValue", "JSXText"]
})

const valued = (value: SyntaxNode | null) => {
  if (value?.name === "ArrowFunction" || value?.name === "FunctionExpression")
    return { kind: "function", body: value.lastChild } as const
  if (value?.name === "ClassExpression") return { kind: "type", body: value.lastChild } as const
  return { kind: "value", body: value } as const
}

const initial = (name: SyntaxNode | null): SyntaxNode | null => {
  const next = name?.nextSibling?.name === "TypeAnnotation" ? name.nextSibling.nextSibling : name?.nextSibling
  return next?.name === "Equals" ? next.nextSibling : null
}

const CONTAINERS = /^(ExportDeclaration|AmbientDeclaration|ExpressionStatement|ObjectExpression)$/

/** A list of exports, in either kind of module. */
const EXPORTS = /\b(?:export\s*\{[^{}]*|exports(?:\.[\w$]+)?\s*=\s*(?:\{[^{}]*|[\w$]+)|export default [\w$]+)/g

export const declarations: Declarations.Declarations = (source, top) => {
  const listed = new Set(source.match(EXPORTS)?.flatMap((list) => list.split(/[^\w$]+/)))
  return Declarations.make(syntax, CONTAINERS, (node, text) => {
    const isExported = (name: string): boolean => node.parent?.name === "ExportDeclaration" || listed.has(name)
    if (node.name === "VariableDeclaration")
      return node
        .getChildren("VariableDefinition")
        .map((name) => ({ name: text(name), ...valued(initial(name)), isPublic: isExported(text(name)) }))
    if (node.name === "AssignmentExpression") {
      const target = text(node.firstChild)
      const name = /^(?:module\.)?exports\.([\w$]+)$/.exec(target)?.[1]
      if (name !== undefined) return [{ name, ...valued(node.lastChild), isPublic: true }]
      if (target === "module.exports") return [{ name: "exports", kind: "scope", body: node, isPublic: true }]
      const isMethod = /^[\w$]+\.prototype\.[\w$]+$/.test(target)
      return isMethod ? [{ name: target.replace(".prototype", ""), ...valued(node.lastChild), isPublic: true }] : []
    }
    if (/^(MethodDeclaration|PropertyDeclaration|Property)$/.test(node.name)) {
      const key = node.getChild("PropertyDefinition") ?? node.getChild("PrivatePropertyDefinition")
      const own = {
        name: text(key),
        isPublic: !/^[#_]/.test(text(key)) && text(node.getChild("Privacy")) !== "private"
      }
      if (node.getChild("ParamList")) return [{ ...own, kind: "function", body: node.getChild("Block") }]
      const value = valued(node.name === "Property" ? node.lastChild : initial(key))
      return node.name === "Property" && value.kind === "value" ? [] : [{ ...own, ...value }]
    }
    if (!/^(Function|Class|Interface|TypeAlias|Enum|Namespace)Declaration$/.test(node.name)) return []
    const name = text(node.getChild("VariableDefinition") ?? node.getChild("TypeDefinition")) || "default"
    return node.name === "FunctionDeclaration"
      ? [{ name, kind: "function", body: node.getChild("Block"), isPublic: isExported(name) }]
      : [{ name, kind: "type", body: node.lastChild, isPublic: isExported(name) }]
  })(source, top)
}
