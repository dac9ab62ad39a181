/** How Go is parsed, and what its files declare. */
import * as Syntax from "../../Syntax.js"
import { descendants } from "../../Syntax.js"
import * as Declarations from "../declarations.js"
import { go as grammar } from "../grammars.cjs"

export const syntax = Syntax.make({ parser: grammar, literals: ["String", "Rune"] })

const isExported = (name: string): boolean => /^\p{Lu}/u.test(name)

export const declarations = Declarations.make(syntax, /^(VarDecl|ConstDecl|TypeDecl|SpecList)$/, (node, text) => {
  if (node.name === "MethodDecl") {
    const receiver = descendants(node.getChild("Parameters") ?? node).find(({ name }) => name === "TypeName")
    const name = text(node.getChild("FieldName"))
    const body = node.getChild("Block")
    return [{ name: `${text(receiver)}.${name}`, kind: "function", body, isPublic: isExported(name) }]
  }
  const names = node.getChildren("DefName").map((name) => ({ name: text(name), isPublic: isExported(text(name)) }))
  if (node.name === "FunctionDecl")
    return names.map((own) => ({ ...own, kind: "function", body: node.getChild("Block") }))
  if (node.name === "TypeSpec") return names.map((own) => ({ ...own, kind: "type", body: node.lastChild }))
  if (node.name !== "VarSpec" && node.name !== "ConstSpec") return []
  return names.map((own) => ({ ...own, kind: "value", body: node.getChild("=") && node.lastChild }))
})
