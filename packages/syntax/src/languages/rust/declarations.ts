import { children } from "../../Syntax.js"
import * as Declarations from "../declarations.js"
import { syntax } from "./syntax.js"

export const declarations = Declarations.make(syntax, /^AttributeItem$/, (node, text) => {
  const list = node.getChild("DeclarationList")
  if (node.name === "ImplItem") {
    const type = children(node).findLast(({ name }) => /Type(Identifier)?$/.test(name))
    return [{ name: text(type).replace(/<.*/s, ""), kind: "scope", body: list, isPublic: true }]
  }
  // The methods of a trait, and of an implementation of one, carry no `pub` of their own.
  const owner = node.parent?.name === "DeclarationList" ? node.parent.parent : null
  const isPublic =
    text(node.getChild("Vis")) === "pub" || owner?.name === "TraitItem" || Boolean(owner?.getChild("for"))
  const name = text(node.getChild("BoundIdentifier") ?? node.getChild("TypeIdentifier") ?? node.getChild("Identifier"))
  if (node.name === "FunctionItem") return [{ name, kind: "function", body: node.getChild("Block"), isPublic }]
  if (/^(Struct|Enum|Union|Trait|Type|Mod)Item$/.test(node.name)) {
    const body = list ?? node.getChild("FieldDeclarationList") ?? node.getChild("EnumVariantList")
    return [{ name, kind: "type", body, isPublic }]
  }
  if (!/^(ConstItem|StaticItem|MacroDefinition)$/.test(node.name)) return []
  return [{ name, kind: "value", body: node.getChild("=")?.nextSibling ?? null, isPublic }]
})
