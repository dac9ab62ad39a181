/** How JavaScript reads. */
import type { Definition } from "./languages/definition.js"
import { declarations } from "./languages/javascript/declarations.js"
import { navigation } from "./languages/javascript/navigation.js"
import { rules } from "./languages/javascript/rules.js"
import { signs } from "./languages/javascript/signs.js"
import { syntax } from "./languages/javascript/syntax.js"

export { syntax }
export * from "./languages/javascript/imports.js"

export const javascript: Definition = {
  extensions: [".js", ".jsx", ".mjs", ".cjs"],
  navigation,
  declarations,
  rules,
  signs,
  syntax
}

export const typescript: Definition = {
  ...javascript,
  extensions: [".ts", ".tsx", ".mts", ".cts"]
}
