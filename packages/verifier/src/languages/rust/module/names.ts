/** The crates that Rust tests name. */
import { captures, stem } from "@coder/host/Text"
import { syntax } from "@coder/syntax/Rust"
import type { Suite } from "../../../Suite.js"

const NOT_CRATES = /^(std|core|alloc|test|crate|self|super|clippy|rustfmt|str|char|bool|[iuf](\d+|size))$/

/** The crates that `use` and `extern crate` bring in. */
export const importedCrates = (code: string): ReadonlyArray<string> => {
  const modules = captures(code, /\bmod\s+(\w+)/g)
  // In `use a::b; use b::c;` the second line names no crate.
  const inner = captures(code, /\buse\s+(?:::)?\w+([^;]*);/g).join(" ")
  const isInner = (name: string) => new RegExp(`\\b${name}\\b\\s*([,}]|::\\{self|$| )`).test(inner)
  return captures(code, /\b(?:use|extern\s+crate)\s+(?:::)?([a-z_]\w*)/g).filter(
    (name, index) => !NOT_CRATES.test(name) && !modules.includes(name) && (index === 0 || !isInner(name))
  )
}

/** The first segment of every path that could start with a crate. */
const pathRoots = (code: string): ReadonlyArray<string> => {
  const declared = captures(code, /\b(?:use|mod)\s+([^;{]*(?:\{[^;]*;)?)/g).join(" ")
  const written = captures(code, /(?<![:.\w])([a-z_]\w*)::(?!<)/g).filter(
    (name) => !NOT_CRATES.test(name) && !new RegExp(`\\b${name}\\b`).test(declared)
  )
  return [...importedCrates(code), ...written]
}

/** The source outside all braces. */
const topLevel = (code: string): string => {
  let depth = 0
  return code.replace(/[{}]|[^{}]+/g, (piece) => {
    if (piece === "{") depth++
    else if (piece === "}") depth--
    else if (depth === 0) return piece
    return " "
  })
}

/**
 * How the tests reach the solution: as another `crate`, as a `module` whose parent it is, or as text that is `appended`
 * to it, the way `mod tests { use super::*; }` is.
 */
export type Placement = "crate" | "module" | "appended"

interface Known {
  readonly name?: string | undefined
  readonly crates: ReadonlyArray<string>
}

/** The solution's crate is the first likely name that the tests use, else the first unknown crate that they use. */
export const placement = (suite: Suite, manifest?: Known): { readonly crate: string; readonly as: Placement } => {
  const code = syntax.masked(suite.tests)
  const roots = pathRoots(code).filter((name) => !manifest?.crates.includes(name))
  const likely = [manifest?.name, suite.solutionName, stem(suite.testsFile ?? "").replace(/_tests?$/, ""), "solution"]
  const named = likely.map((name) => name?.replaceAll("-", "_")).find((name) => name && roots.includes(name))
  if (named !== undefined) return { crate: named, as: "crate" }
  const top = topLevel(code)
  if (/\buse\s+(super|crate)::/.test(top)) return { crate: "solution", as: "module" }
  const crate = /\b(super|crate)::/.test(code) ? importedCrates(top).find((name) => roots.includes(name)) : roots[0]
  if (crate !== undefined) return { crate, as: "crate" }
  return { crate: "solution", as: /\bsuper::/.test(code) && !/\bmod\s/.test(top) ? "module" : "appended" }
}
