import type { Definition } from "../definition.js"
import { project } from "./project/index.js"
import { syntax } from "./syntax.js"

export const rust: Definition = {
  extensions: [".rs"],
  project,
  syntax
}
