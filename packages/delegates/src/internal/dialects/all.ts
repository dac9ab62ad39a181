/** The table of dialects. */
import type { Language } from "@coder/syntax/Languages"
import type { Dialect } from "./dialect.js"
import { go } from "./go.js"
import { java } from "./java.js"
import { javascript, typescript } from "./javascript.js"
import { python } from "./python/index.js"
import { rust } from "./rust.js"

export const dialects: Readonly<Record<Language, Dialect>> = { python, javascript, typescript, go, rust, java }
