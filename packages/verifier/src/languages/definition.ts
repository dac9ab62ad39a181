/** All that coder knows of one language. Nothing outside `languages/` names a language: it asks these. */
import type { Declarations } from "./declarations.js"
import type { Module } from "./module.js"
import type { Navigation } from "./navigation.js"
import type { Project } from "./project.js"
import type { Rules } from "./rules.js"
import type { Signs } from "./signs.js"
import type { Syntax } from "./syntax.js"

export interface Definition {
  /** Those of its source files, in lower case and with the dot. The first is the usual one. */
  readonly extensions: ReadonlyArray<string>
  readonly syntax: Syntax
  readonly declarations: Declarations
  readonly module: Module
  readonly project: Project
  readonly rules: Rules
  readonly signs: Signs
  readonly navigation: Navigation
}
