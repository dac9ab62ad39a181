import * as Syntax from "../syntax.js"
import { grammar } from "./grammar.cjs"

export const syntax = Syntax.make({
  parser: () => grammar().configure({ dialect: "ts" }),
  literals: ["String", "TemplateString", "RegExp", "JSXAttributeValue", "JSXText"]
})
