/** How Java reads. */
import type { Definition } from "./languages/definition.js"
import { declarations } from "./languages/java/declarations.js"
import { navigation } from "./languages/java/navigation.js"
import { rules } from "./languages/java/rules.js"
import { signs } from "./languages/java/signs.js"
import { syntax } from "./languages/java/syntax.js"

export { fileOfId } from "./languages/java/navigation.js"
export { syntax }
export * from "./languages/java/outline.js"

export const java: Definition = {
  extensions: [".java"],
  navigation,
  declarations,
  rules,
  signs,
  syntax
}
