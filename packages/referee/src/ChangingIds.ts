/** Tests whose ids hold a time or a random value are matched by their function and their count. */
import type * as Check from "@coder/verifier/Check"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import * as Runs from "./Runs.js"

/** An id without its case: `a.py::test_at[12:01]` is `a.py::test_at`, and `a.js > run 7 > at 12:01` is `a.js > run 0`. */
const functionOf = ({ id }: Check.TestResult): string =>
  id.replace(/ > (?!.* > ).*|\[.*|\/[^/]*$/s, "").replace(/[\da-f-]*\d[\da-f-]*(?![^/]*::)/gi, "0")

const missingFrom = (other: Check.Result, result: Check.Result): ReadonlyArray<Check.TestResult> => {
  const ids = new Set(other.tests?.map(({ id }) => id))
  return (result.tests ?? []).filter(({ id, status }) => status !== "load-error" && !ids.has(id))
}

/** For each id that is gone, the new one in its place. Where a function has fewer cases, the last are left without. */
const successors = (before: Check.Result, after: Check.Result): ReadonlyMap<string, string> => {
  const key = (test: Check.TestResult): string => `${test.file} ${functionOf(test)}`
  const arrived = Arr.groupBy(missingFrom(before, after), key)
  return new Map(
    Object.entries(Arr.groupBy(missingFrom(after, before), key)).flatMap(([name, gone]) =>
      Arr.zipWith(gone, arrived[name] ?? [], (old, now) => [old.id, now.id] as const)
    )
  )
}

/** `before`, with the ids that its tests have in `after`. A pass must also get past {@link replaced}. */
export const aligned = (before: Check.Result, after: Check.Result): Check.Result => {
  const renamed = successors(before, after)
  const tests = before.tests?.map((test) => ({ ...test, id: renamed.get(test.id) ?? test.id }))
  return { ...before, tests: tests ?? null }
}

/** Cases that a patch swapped for others: without the patch, their ids stay the same from run to run. */
export const replaced = (
  { snapshot, timeout, results: earlier }: Baseline,
  results: ReadonlyArray<Check.Result>
): Effect.Effect<ReadonlyArray<Check.TestResult>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const moved = Arr.zipWith(earlier, results, (before, after) => {
      const renamed = successors(before, after)
      return { before, tests: (before.tests ?? []).filter(({ id }) => renamed.has(id)) }
    })
    if (moved.every(({ tests }) => tests.length === 0)) return []
    const steps = moved.map(({ before, tests }) => ({ result: before, only: tests }))
    const again = yield* Runs.narrowed(snapshot, steps, { timeout })
    const seen = new Set(Runs.testsOf(again.results).map(({ id }) => id))
    return moved.flatMap(({ tests }) => tests.filter(({ id, status }) => seen.has(id) && status !== "skipped"))
  })
