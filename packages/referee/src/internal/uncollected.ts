/** New test files that no command ran. */
import { isTestFile } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import * as Path from "node:path"
import type { Baseline } from "../Baseline.js"
import * as Runs from "../Runs.js"

/** A warning for each. Where a runner names only a folder, or no place at all, any new test there counts. */
export const uncollected = (
  baseline: Baseline,
  patch: Patch,
  results: ReadonlyArray<Check.Result>
): ReadonlyArray<string> => {
  if (results.every(({ tests }) => tests === null)) return []
  const known = new Set(Runs.testsOf(baseline.results).map(({ id }) => id))
  const added = Runs.testsOf(results).filter(({ id }) => !known.has(id))
  const isRun = (path: string): boolean =>
    added.some(({ file }) => file === undefined || file === path || file === Path.dirname(path))
  return patch.changes
    .filter(({ path, status }) => status === "added" && isTestFile(path) && !isRun(path))
    .map(({ path }) => `${path} is new, but was not collected: no command ran a test from it`)
}
