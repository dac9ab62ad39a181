import type { Definition } from "../definition.js"
import { project } from "./project/index.js"
import { syntax } from "./syntax.js"

export const javascript: Definition = {
  extensions: [".js", ".jsx", ".mjs", ".cjs"],
  project,
  syntax
}

export const typescript: Definition = {
  ...javascript,
  extensions: [".ts", ".tsx", ".mts", ".cts"]
}
