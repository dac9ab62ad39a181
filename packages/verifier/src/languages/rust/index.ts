import type { Definition } from "../definition.js"
import { syntax } from "./syntax.js"

export const rust: Definition = {
  extensions: [".rs"],
  syntax
}
