/** How one language reads. Other code names no language: it asks these. */
import type { Syntax } from "../Syntax.js"
import type { Declarations } from "./declarations.js"
import type { Forms } from "./forms.js"
import type { Navigation } from "./navigation.js"
import type { Rules } from "./rules.js"
import type { Signs } from "./signs.js"

export interface Definition {
  /** Those of its source files, in lower case and with the dot. The first is the usual one. */
  readonly extensions: ReadonlyArray<string>
  readonly syntax: Syntax
  readonly declarations: Declarations
  readonly forms: Forms
  readonly rules: Rules
  readonly signs: Signs
  readonly navigation: Navigation
}
