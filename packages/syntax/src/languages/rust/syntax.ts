/** How Rust is parsed, and what its files declare. */
import * as Syntax from "../../Syntax.js"
import { children } from "../../Syntax.js"
import * as Declarations from "../declarations.js"
import { rust as grammar } from "../grammars.cjs"

/** The grammar knows no C strings, `\u{1_F}`, strings continued over CRLF, or names and spaces outside ASCII. */
const respell = (source: string): string =>
  source
    .replace(/[\u0085\u200E\u200F\u2028\u2029]/g, " ")
    .replace(/(?=[\u0080-\uFFFF])\p{ID_Continue}/gu, "x")
    .replace(/\bc(?="|r#*")/g, "b")
    .replace(/\\u\{[\da-f_]+\}/gi, (escape) => escape.replaceAll("_", "0"))
    .replaceAll("\\\r\n", "\\\n ")

export const syntax = Syntax.make({
  parser: grammar,
  literals: ["String", "RawString", "Char"],
  respell,
  // A macro takes any tokens, so syntax that is newer than the grammar cannot make it lose its place.
  enclosure: ["m!{", "\n}"]
})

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
