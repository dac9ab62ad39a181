/** The patterns of `allowed_files` and `forbidden_files`. */
import picomatch from "picomatch"

const MAX_LENGTH = 1000

export const normalize = (pattern: string): string =>
  pattern
    .normalize("NFC")
    .replace(/^(\.\/)+(?=.)/, "")
    .replace(/(?<=.)\/+$/, "")
    .replace(/^\.$/, "**")

export const isGlob = (pattern: string): boolean => picomatch.scan(pattern).isGlob

/** Why a pattern could never mean what its author wanted. */
export const problem = (pattern: string): string | undefined => {
  if (pattern.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`
  if (/^(\/|~\/|[a-z]:[\\/])/i.test(pattern)) return "is absolute; write it relative to the repository folder"
  if (pattern.split(/[\\/]/).includes("..")) return "leaves the repository folder"
  if (pattern.startsWith("!")) return "is negated; list what to exclude in forbidden_files"
  if (/\\\w/.test(pattern)) return "has a backslash; separate folders with /"
  return undefined
}

const matches = (pattern: string, path: string, options: { anyDepth: boolean; nocase: boolean }): boolean => {
  if (path === pattern || path.startsWith(`${pattern}/`)) return true
  const glob = options.anyDepth && !pattern.includes("/") ? `**/${pattern}` : pattern
  // In `src/*`, the folders that the star matches are meant only when forbidding.
  const globs = options.nocase ? [glob, `${glob}/**`] : [glob]
  return picomatch.isMatch(path, globs, { dot: true, nocase: options.nocase })
}

/** A glob with no slash, such as `*.py`, matches at any depth, and `./*.py` only at the top. A plain name is that one file or folder. */
export const allows = (pattern: string, path: string): boolean =>
  matches(normalize(pattern), path.normalize("NFC"), {
    anyDepth: isGlob(pattern) && !pattern.startsWith("./"),
    nocase: false
  })

/** Wider than {@link allows}: any name without a slash matches at any depth, in either case. */
export const forbids = (pattern: string, path: string): boolean =>
  matches(normalize(pattern), path.normalize("NFC"), { anyDepth: true, nocase: true })

/** Whether the list holds this very path, which is what lifts protection. */
export const names = (patterns: ReadonlyArray<string>, path: string): boolean =>
  patterns.some((pattern) => !pattern.includes("*") && normalize(pattern) === path.normalize("NFC"))
