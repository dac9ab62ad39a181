/** How Python is parsed, and what its files declare. */
import * as Syntax from "../../Syntax.js"
import * as Declarations from "../declarations.js"
import { python as grammar } from "../grammars.cjs"

export const syntax = Syntax.make({
  parser: grammar,
  literals: ["String", "FormatString"],
  interpolations: ["FormatReplacement"]
})

const CONTAINERS = /^(DecoratedStatement|IfStatement|TryStatement|WithStatement|StatementGroup|Body)$/

export const declarations = Declarations.make(syntax, CONTAINERS, (node, text) => {
  const name = text(node.getChild("VariableName"))
  const isPublic = !name.startsWith("_") || name.endsWith("__")
  if (node.name === "FunctionDefinition") return [{ name, kind: "function", body: node.getChild("Body"), isPublic }]
  if (node.name === "ClassDefinition") return [{ name, kind: "type", body: node.getChild("Body"), isPublic }]
  if (node.name !== "AssignStatement" || node.firstChild?.name !== "VariableName") return []
  return [{ name, kind: "value", body: node.getChild("AssignOp") && node.lastChild, isPublic }]
})
