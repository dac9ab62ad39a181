import type { Definition } from "../definition.js"
import { project } from "./project/index.js"
import { syntax } from "./syntax.js"

export const go: Definition = {
  extensions: [".go"],
  project,
  syntax
}
