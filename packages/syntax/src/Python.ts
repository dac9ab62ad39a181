/** How Python reads. */
import type { Definition } from "./languages/definition.js"
import { declarations } from "./languages/python/declarations.js"
import { navigation } from "./languages/python/navigation.js"
import { rules } from "./languages/python/rules.js"
import { signs } from "./languages/python/signs.js"
import { syntax } from "./languages/python/syntax.js"

export { modulesIn } from "./languages/python/navigation.js"
export { syntax }

export const python: Definition = {
  extensions: [".py", ".pyi"],
  navigation,
  declarations,
  rules,
  signs,
  syntax
}
