/** What a reviewer should see of a change to the checks themselves, although the base's tests pass. */
import * as Languages from "@coder/syntax/Languages"
import { readText } from "@coder/verifier/Texts"
import type { Concern } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Sides } from "../Sides.js"

/** Words by which tests check: `assert x`, `self.assertEqual`, `expect(x)`, `pytest.raises`, `t.Errorf`, `t.Fatal`. */
const ASSERTION = /\b(assert|expect\b|raises\b|should\b)|\.(Error|Fatal)f?\(/g

const assertions = (path: string, text: string): number =>
  Languages.ofPath(path)?.syntax.masked(text).match(ASSERTION)?.length ?? 0

const firstDifference = (before = "", after = ""): number => {
  const now = after.split("\n")
  return (
    Math.max(
      0,
      before.split("\n").findIndex((line, index) => line !== now[index])
    ) + 1
  )
}

/** A neighbour's configuration does not steer this folder's checks, but that of a folder above may. */
const isInReach = (path: string): boolean => !path.startsWith("../") || posix.dirname(path).endsWith("..")

export const testConcerns = (
  base: Snapshot,
  changed: Snapshot,
  sides: Sides
): Effect.Effect<ReadonlyArray<Concern>, VerifierError> =>
  Effect.gen(function* () {
    const config = [...sides.steering, ...sides.config.filter(isInReach)]
    const paths = [...config, ...sides.tests]
    const [before, after] = [yield* readText(base, paths), yield* readText(changed, paths)]
    const concern = (kind: string, file: string, message: string): Concern => ({
      kind,
      file,
      line: firstDifference(before.get(file), after.get(file)),
      message
    })
    const lostIn = (path: string): number =>
      assertions(path, before.get(path) ?? "") - assertions(path, after.get(path) ?? "")
    // A file that was renamed has its assertions under a new name.
    const moved = sides.tests.filter((path) => !before.has(path)).reduce((sum, path) => sum - lostIn(path), 0)
    const thinned = sides.tests.filter((path) => after.has(path) && lostIn(path) > 0)
    const deleted = sides.tests.filter((path) => !after.has(path) && lostIn(path) > moved)
    return [
      ...config.map((path) => concern("runner-config", path, "The change alters how the checks are built or run.")),
      ...[...thinned, ...deleted].map((path) =>
        concern("assertion-removed", path, `This file has fewer assertions than at the base, by ${lostIn(path)}.`)
      )
    ]
  })
