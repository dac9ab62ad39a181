import type { Definition } from "../definition.js"
import { syntax } from "./syntax.js"

export const go: Definition = {
  extensions: [".go"],
  syntax
}
