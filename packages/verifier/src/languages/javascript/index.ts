import type { Definition } from "../definition.js"
import { declarations } from "./declarations.js"
import { moduleOf } from "./module/index.js"
import { navigation } from "./navigation.js"
import { project } from "./project/index.js"
import { rules } from "./rules.js"
import { signs } from "./signs.js"
import { syntax } from "./syntax.js"

export const javascript: Definition = {
  extensions: [".js", ".jsx", ".mjs", ".cjs"],
  module: moduleOf({ typescript: false }),
  project,
  navigation,
  declarations,
  rules,
  signs,
  syntax
}

export const typescript: Definition = {
  ...javascript,
  module: moduleOf({ typescript: true }),
  extensions: [".ts", ".tsx", ".mts", ".cts"]
}
