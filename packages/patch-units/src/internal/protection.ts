import * as FileKinds from "@coder/syntax/FileKinds"
import { scriptsOf } from "@coder/syntax/Scripts"
import type { PatchUnit } from "../PatchUnit.js"

/** What makes a path protected, such as `an existing test`, whether or not a unit lifts that. */
export const protection = (
  unit: Pick<PatchUnit, "verification_commands" | "after_edit">,
  path: string,
  { exists }: { readonly exists: boolean }
): string | undefined => {
  if (FileKinds.isRunnerConfig(path)) return "runner configuration"
  if (exists && FileKinds.belongsToTests(path)) return "part of the existing tests"
  if (!exists && FileKinds.shadowsRunner(path)) return "a module that would shadow the test runner"
  if (scriptsOf(unit.verification_commands).has(path)) return "run by a verification command"
  if (scriptsOf(unit.after_edit ?? []).has(path)) return "run after the edits"
  return undefined
}
