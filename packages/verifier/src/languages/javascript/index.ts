import type { Definition } from "../definition.js"
import { syntax } from "./syntax.js"

export const javascript: Definition = {
  extensions: [".js", ".jsx", ".mjs", ".cjs"],
  syntax
}

export const typescript: Definition = {
  ...javascript,
  extensions: [".ts", ".tsx", ".mts", ".cts"]
}
