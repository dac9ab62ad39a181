/** The names that a test file imports, which decide what its tests mean. */
import type { Piece } from "../TestFiles.js"

export const isImport = ({ shape }: Piece): boolean =>
  /^(Import|UseDeclaration|PackageClause|PackageDecl)/.test(shape.node.type)

/** `from a.b import c`, `import a.b.C;` and `use a::b::{c, d};`. */
const BY_PATH = /^\s*(?:from|import(?: static)?|use)\s+([\w.:]*?)(?:\s+import\b|[.:]+(?=\w+\s*(?:;|$|as\b)|[{*]))([^]*)/

/** Each name, with where it comes from. */
export const importedBy = ({ text }: Piece): ReadonlyArray<readonly [name: string, from: string]> => {
  const [, path, rest] = BY_PATH.exec(text) ?? /^\s*import ()([\w, ]+)$/.exec(text) ?? []
  const [, names, module] = /^\s*import\b([^"']*)\bfrom\s*["'](?:node:)?([^"']+)/.exec(text) ?? []
  const from = module ?? path
  // Go's imports are strings, and the last part of each is its name.
  if (from === undefined)
    return Array.from(text.matchAll(/(?:(\w+) )?"([^"]*?(\w*))"/g), (one) => [
      one[1] === "import" ? (one[3] ?? "") : (one[1] ?? one[3] ?? ""),
      one[2] ?? ""
    ])
  return Array.from((names ?? rest ?? "").matchAll(/(?:([\w$*]+)\s+as\s+)?([\w$]+)/g))
    .filter(([, , name]) => name !== "type")
    .map(([, original = "", name = ""]) => [name, `${from} ${original || name}`])
}
