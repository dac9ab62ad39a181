/** The table that the sandbox reads. It stands apart from `all.ts`, whose languages themselves use the sandbox. */
import { installation as go } from "./go/installation.js"
import type { Installation } from "./installation.js"
import { installation as java } from "./java/installation.js"
import { installation as javascript } from "./javascript/installation.js"
import { installation as python } from "./python/installation.js"
import { installation as rust } from "./rust/installation.js"

/** What belongs to none of our languages, though a repository's commands may start it. */
const others: Installation = {
  variables: ["DEVELOPER_DIR", "SDKROOT"],
  managers: { RBENV_ROOT: ".rbenv", ASDF_DATA_DIR: ".asdf", MISE_DATA_DIR: ".local/share/mise" },
  markers: { Cellar: ["Cellar", "opt"] },
  libraries: /^(ruby|gcc|clang)$/
}

export const installations: ReadonlyArray<Installation> = [python, javascript, go, rust, java, others]
