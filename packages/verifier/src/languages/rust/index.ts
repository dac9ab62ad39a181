import type { Definition } from "../definition.js"
import { declarations } from "./declarations.js"
import { module } from "./module/index.js"
import { navigation } from "./navigation.js"
import { project } from "./project/index.js"
import { rules } from "./rules.js"
import { signs } from "./signs.js"
import { syntax } from "./syntax.js"

export const rust: Definition = {
  extensions: [".rs"],
  module,
  project,
  navigation,
  declarations,
  rules,
  signs,
  syntax
}
