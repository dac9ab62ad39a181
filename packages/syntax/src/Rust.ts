/** How Rust reads. */
import type { Definition } from "./languages/definition.js"
import { declarations } from "./languages/rust/declarations.js"
import { navigation } from "./languages/rust/navigation.js"
import { rules } from "./languages/rust/rules.js"
import { signs } from "./languages/rust/signs.js"
import { syntax } from "./languages/rust/syntax.js"

export { syntax }

export const rust: Definition = {
  extensions: [".rs"],
  navigation,
  declarations,
  rules,
  signs,
  syntax
}
