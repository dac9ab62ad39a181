/** What a unit may change. Every rule is judged on the observed diff, never on what its author claims. */
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Change, Patch } from "@coder/verifier/Patch"
import { protection } from "./internal/protection.js"
import type { PatchUnit } from "./PatchUnit.js"

/** A rule that a patch broke. */
export interface Violation {
  /** `empty`, `outside`, `forbidden`, `protected`, `not-allowed`, `link` or `limit`. More may be added. */
  readonly rule: string
  /** Absent when the rule is about the whole patch. */
  readonly path?: string | undefined
  readonly message: string
}

/** What {@link refusal} needs to know about a path. */
export interface Options {
  /** Whether the file was there before the unit began. A new test is welcome; an existing one is protected. */
  readonly exists: boolean
}

/** Whether a path looks like a secret, by its name. Such a file is never read for a model and never changed. */
export const isSecret = (path: string): boolean => FileKinds.isSecret(path)

const leavesFolder = (path: string): boolean =>
  /^[a-z]:[\\/]|\p{Cc}/iu.test(path) ||
  path.split(/[\\/]/).some((segment) => ["", ".", "..", ".git"].includes(segment.toLowerCase()))

const judgePath = (unit: PatchUnit, path: string, options: Options): Violation | undefined => {
  const broke = (rule: string, why: string): Violation => ({ rule, path, message: `${path} ${why}` })
  if (leavesFolder(path)) return broke("outside", "is not a plain path inside the repository folder")
  const forbidden = unit.forbidden_files.find((pattern) => Glob.forbids(pattern, path))
  if (forbidden !== undefined) return broke("forbidden", `is forbidden (by ${forbidden})`)
  if (FileKinds.isSecret(path)) return broke("forbidden", "is forbidden: it looks like a secret")
  if (Glob.names(unit.allowed_files, path)) return undefined
  const kind = protection(unit, path, options)
  if (kind !== undefined) return broke("protected", `is protected: it is ${kind}`)
  if (unit.allowed_files.some((pattern) => Glob.allows(pattern, path))) return undefined
  return broke("not-allowed", `is not among the allowed files (${unit.allowed_files.join(", ")})`)
}

/** Why the unit may not write that path, or undefined if it may. Use it to refuse an edit before it is made. */
export const refusal = (unit: PatchUnit, path: string, options: Options): string | undefined =>
  judgePath(unit, path, options)?.message

const judgeChange = (unit: PatchUnit, change: Change): Violation | undefined => {
  const { path, newMode } = change
  const violation = judgePath(unit, path, { exists: change.status !== "added" })
  if (violation !== undefined || Glob.names(unit.allowed_files, path)) return violation
  if (newMode !== null && !newMode.startsWith("100")) {
    return { rule: "link", path, message: `${path} would be a link or a submodule, which can point outside the unit` }
  }
  if (change.binary && unit.max_lines_changed !== undefined) {
    return { rule: "limit", path, message: `${path} is binary, so it cannot be held to a limit on lines` }
  }
  return undefined
}

const overLimit = (count: number, limit: number | undefined, noun: string): ReadonlyArray<Violation> =>
  limit !== undefined && count > limit
    ? [{ rule: "limit", message: `the patch changes ${count} ${noun}, and the limit is ${limit}` }]
    : []

/**
 * The rules that a patch breaks, as far as its paths, modes and size tell. Rules that need the files' content, such as
 * the protection of inline tests, are added by the executor.
 */
export const violations = (unit: PatchUnit, patch: Patch): ReadonlyArray<Violation> => {
  if (patch.changes.length === 0) return [{ rule: "empty", message: "the patch changes nothing" }]
  const lines = patch.changes.reduce((sum, change) => sum + change.linesAdded + change.linesRemoved, 0)
  return [
    ...patch.changes.flatMap((change) => judgeChange(unit, change) ?? []),
    ...overLimit(patch.changes.length, unit.max_files_changed, "files"),
    ...overLimit(lines, unit.max_lines_changed, "lines")
  ]
}
