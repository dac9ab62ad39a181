/** The table of languages. */
import { extname } from "node:path"
import { go } from "./Go.js"
import { java } from "./Java.js"
import { javascript, typescript } from "./JavaScript.js"
import type { Definition } from "./languages/definition.js"
import { python } from "./Python.js"
import { rust } from "./Rust.js"

export type { Declaration } from "./languages/declarations.js"
export type * from "./languages/definition.js"
export type * from "./languages/navigation.js"
export * as Others from "./languages/others.js"
export * from "./languages/rules.js"

/** A language that coder knows. */
export type Language = "python" | "javascript" | "typescript" | "go" | "rust" | "java"

export const all: Readonly<Record<Language, Definition>> = { python, javascript, typescript, go, rust, java }

/** The language of tests that show no sign of any. */
export const fallback: Language = "python"

const NAMES = Object.keys(all) as ReadonlyArray<Language>

/** The language of a source file, by its extension. */
export const nameOf = (path: string): Language | undefined =>
  NAMES.find((name) => all[name].extensions.includes(extname(path).toLowerCase()))

export const ofPath = (path: string): Definition | undefined => {
  const name = nameOf(path)
  return name && all[name]
}
