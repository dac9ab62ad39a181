/** How Go reads. */
import type { Definition } from "./languages/definition.js"
import { declarations } from "./languages/go/declarations.js"
import { navigation } from "./languages/go/navigation.js"
import { rules } from "./languages/go/rules.js"
import { signs } from "./languages/go/signs.js"
import { syntax } from "./languages/go/syntax.js"

export { syntax }

export const go: Definition = {
  extensions: [".go"],
  navigation,
  declarations,
  rules,
  signs,
  syntax
}
