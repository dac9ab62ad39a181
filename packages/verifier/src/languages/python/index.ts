import type { Definition } from "../definition.js"
import { syntax } from "./syntax.js"

export const python: Definition = {
  extensions: [".py", ".pyi"],
  syntax
}
