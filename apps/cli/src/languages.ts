/** The build puts a plain list in this module's place, so that `--help` does not load the table. */
import { all } from "@coder/syntax/Languages"
import * as Record from "effect/Record"

export const LANGUAGES = Record.keys(all)
