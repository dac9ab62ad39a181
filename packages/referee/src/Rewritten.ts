/** Checks that change what they are checking. */
import * as FileKinds from "@coder/syntax/FileKinds"
import type { Patch } from "@coder/verifier/Patch"
import type { Baseline } from "./Baseline.js"
import { type Objection, refusal } from "./Objection.js"

/** The tests and patched files that the commands rewrote as they ran, and do not rewrite without the patch. */
export const rewritten = (
  baseline: Baseline,
  patch: Patch,
  touched: ReadonlyArray<string>
): ReadonlyArray<Objection> => {
  const isPatched = (path: string) =>
    patch.changes.some((change) => change.path === path) && !FileKinds.isRunnerConfig(path)
  const why = "was rewritten while the checks ran, so they did not pass on the content of the patch"
  return touched
    .filter((path) => !baseline.touched.includes(path))
    .filter((path) => FileKinds.isTestFile(path) || FileKinds.isFixture(path) || isPatched(path))
    .map((path) => refusal("tests-weakened", path, `${path} ${why}`))
}
