import * as Syntax from "../../Syntax.js"
import { grammar } from "./grammar.cjs"

export const syntax = Syntax.make({
  // `<T>x` is a cast in one dialect and opens an element in the other.
  parser: () => grammar().configure({ dialect: "ts jsx" }),
  alternative: () => grammar().configure({ dialect: "ts" }),
  interpolations: ["Interpolation"],
  literals: ["String", "TemplateString", "RegExp", "JSXAttributeValue", "JSXText"]
})
