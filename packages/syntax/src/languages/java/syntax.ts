/** How Java is parsed, and what its files declare. */
import * as Syntax from "../../Syntax.js"
import * as Declarations from "../declarations.js"
import { java as grammar } from "../grammars.cjs"

export const syntax = Syntax.make({ parser: grammar, literals: ["StringLiteral", "TextBlock", "CharacterLiteral"] })

export const declarations = Declarations.make(syntax, /^EnumBodyDeclarations$/, (node, text) => {
  const isPublic = !node.getChild("Modifiers")?.getChild("private")
  const name = text(node.getChild("Definition"))
  if (node.name === "MethodDeclaration" || node.name === "ConstructorDeclaration")
    return [{ name, kind: "function", body: node.getChild("Block") ?? node.getChild("ConstructorBody"), isPublic }]
  if (/^(Class|Interface|Enum|Record|AnnotationType)Declaration$/.test(node.name))
    return [{ name, kind: "type", body: node.lastChild, isPublic }]
  if (node.name !== "FieldDeclaration" && node.name !== "ConstantDeclaration") return []
  return node.getChildren("VariableDeclarator").map((variable) => ({
    name: text(variable.getChild("Definition")),
    kind: "value",
    body: variable.getChild("AssignOp")?.nextSibling ?? null,
    isPublic
  }))
})
