/** The table of languages. */
import { extname } from "node:path"
import type { Language } from "../Suite.js"
import type { Definition } from "./definition.js"
import { go } from "./go/index.js"
import { java } from "./java/index.js"
import { javascript, typescript } from "./javascript/index.js"
import type { Project } from "./project.js"
import { python } from "./python/index.js"
import { rust } from "./rust/index.js"

export const all: Readonly<Record<Language, Definition>> = { python, javascript, typescript, go, rust, java }

/** The language of tests that show no sign of any. */
export const fallback: Language = "python"

/** The language of a source file, by its extension. */
export const ofPath = (path: string): Definition | undefined =>
  Object.values(all).find(({ extensions }) => extensions.includes(extname(path).toLowerCase()))

/** Each once, though two languages may share one. */
export const projects: ReadonlyArray<Project> = [...new Set(Object.values(all).map(({ project }) => project))]
