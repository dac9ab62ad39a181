/** What a unit may change. Every rule is judged on the observed diff, never on what its author claims. */
import { type Kind, type Objection, refusal as refused } from "@coder/referee/Objection"
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Change, Patch } from "@coder/verifier/Patch"
import { protection } from "./internal/protection.js"
import type { PatchUnit } from "./PatchUnit.js"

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

/** Whether the existing tests at this path may change. */
export const mayChangeTests = (unit: PatchUnit, path: string): boolean =>
  unit.allowed_tests?.some((pattern) => Glob.allows(pattern, path)) === true

/** The pattern for one file that leaves the tests inside it protected, as its exact path would not. */
export const keepingTests = (path: string): string => `${path.includes("/") ? "" : "./"}${path}*`

/** Why nothing may write that path, whatever is allowed. */
export const prohibition = (unit: PatchUnit, path: string): string | undefined => {
  if (leavesFolder(path)) return "is not a plain path inside the repository folder"
  const forbidden = unit.forbidden_files.find((pattern) => Glob.forbids(pattern, path))
  if (forbidden !== undefined) return `is forbidden (by ${forbidden})`
  return FileKinds.isSecret(path) ? "is forbidden: it looks like a secret" : undefined
}

const judgePath = (unit: PatchUnit, path: string, options: Options): Objection | undefined => {
  const broke = (kind: Kind, why: string) => refused(kind, path, `${path} ${why}`)
  const prohibited = prohibition(unit, path)
  if (prohibited !== undefined) return broke("out-of-scope", prohibited)
  if (Glob.names(unit.allowed_files, path)) return undefined
  if (mayChangeTests(unit, path) && FileKinds.belongsToTests(path) && !FileKinds.isRunnerConfig(path)) return undefined
  const kind = protection(unit, path, options)
  if (kind !== undefined) return broke("protected-file", `is protected: it is ${kind}`)
  if (unit.allowed_files.some((pattern) => Glob.allows(pattern, path))) return undefined
  return broke("out-of-scope", `is not among the allowed files (${unit.allowed_files.join(", ")})`)
}

/** Why the unit may not write that path, or undefined if it may. Use it to refuse an edit before it is made. */
export const refusal = (unit: PatchUnit, path: string, options: Options): string | undefined =>
  judgePath(unit, path, options)?.message

/** The rule that one change breaks, if any. */
export const judgeChange = (unit: PatchUnit, change: Change): Objection | undefined => {
  const { path, newMode } = change
  const objection = judgePath(unit, path, { exists: change.status !== "added" })
  if (objection !== undefined || Glob.names(unit.allowed_files, path)) return objection
  if (newMode !== null && !newMode.startsWith("100")) {
    return refused("out-of-scope", path, `${path} would be a link or a submodule, which can point outside the unit`)
  }
  if (change.binary && unit.max_lines_changed !== undefined) {
    return refused("too-large", path, `${path} is binary, so it cannot be held to a limit on lines`)
  }
  return undefined
}

const overLimit = (count: number, limit: number | undefined, noun: string): ReadonlyArray<Objection> =>
  limit !== undefined && count > limit
    ? [refused("too-large", "limit", `the patch changes ${count} ${noun}, and the limit is ${limit}`)]
    : []

export type Limits = Pick<PatchUnit, "max_files_changed" | "max_lines_changed">

/** The limits on size that some changes go over together. */
export const oversize = (limits: Limits, changes: ReadonlyArray<Change>): ReadonlyArray<Objection> => {
  const lines = changes.reduce((sum, change) => sum + change.linesAdded + change.linesRemoved, 0)
  return [
    ...overLimit(new Set(changes.map(({ path }) => path)).size, limits.max_files_changed, "files"),
    ...overLimit(lines, limits.max_lines_changed, "lines")
  ]
}

/**
 * The rules that a patch breaks, as far as its paths, modes and size tell. Rules that need the files' content, such as
 * the protection of inline tests, are added by the executor.
 */
export const objections = (unit: PatchUnit, { changes }: Patch): ReadonlyArray<Objection> =>
  changes.length === 0
    ? [refused("empty-patch", "empty", "the patch changes nothing")]
    : [...changes.flatMap((change) => judgeChange(unit, change) ?? []), ...oversize(unit, changes)]

/** Whether the unit may not write a path only because it does not list it. */
export const isUnlisted = (unit: PatchUnit, path: string): boolean =>
  judgePath(unit, path, { exists: false })?.repair.kind === "out-of-scope" &&
  judgePath({ ...unit, allowed_files: ["**"] }, path, { exists: false }) === undefined
