/** Skipped tests that were once seen to want nothing need not be tried again. */
import { isFixture, isTestFile } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import * as Memory from "@coder/verifier/Memory"
import type { Thing } from "@coder/verifier/Withheld"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import type { Step } from "../Runs.js"

/**
 * The key under which to remember that skipped tests want nothing: they, their files, and the variables that the project names.
 * There is none if a test is red, or if anything that ran names something withheld.
 */
export const innocenceOf = (
  snapshot: Snapshot,
  steps: ReadonlyArray<Step>,
  naming: ReadonlyMap<Thing, ReadonlyArray<string>>
) =>
  Effect.gen(function* () {
    const tests = steps.flatMap(({ only }): ReadonlyArray<Check.Selected> => (only === "all" ? [{}] : only))
    if (!(yield* Memory.isOn) || tests.some(({ status }) => status !== "skipped")) return undefined
    const files = new Set(tests.map(({ file }) => file))
    const isTheirs = (path: string): boolean =>
      files.has(path) ||
      isFixture(path) ||
      (isTestFile(path) && (files.has(undefined) || files.has(Path.dirname(path))))
    return [
      "skips",
      yield* Memory.placeOf(snapshot),
      steps.map(({ result }) => result.argv),
      tests.map(({ id = "" }) => id).sort(),
      yield* Memory.contentOf(snapshot, isTheirs),
      [...naming.keys()].map(({ kind, name }) => [name, kind === "variable" && process.env[name]])
    ]
  })
