/** The experiment that shows what a change's tests ask of its code: they run on the base's. */
import type * as Check from "@coder/verifier/Check"
import * as Effect from "effect/Effect"
import type { Baseline } from "../Baseline.js"
import type * as Runs from "../Runs.js"
import { type Sides, sidesOf, type Version, withTestsOf } from "../Sides.js"
import type { Running } from "./hearing.js"
import * as PartRuns from "./partRuns.js"

/** It costs at most one run, and gives no results unless the change has both tests and code. */
export const onOldCode = (
  base: Version & Pick<Baseline, "timeout">,
  changed: Version,
  run: Runs.Runner,
  known?: Sides
): Running<ReadonlyArray<Check.Result>> =>
  Effect.gen(function* () {
    const sides = known ?? (yield* sidesOf(base, changed, yield* base.snapshot.diff(changed.snapshot)))
    const oldCode = yield* withTestsOf(base.snapshot, changed, sides)
    if (oldCode.tree === changed.snapshot.tree) return []
    const hasCode = sides.code.length + sides.config.length > 0 || base.results.some(({ exitCode }) => exitCode !== 0)
    if (!hasCode) return []
    const paths = run.knows(oldCode) ? [] : (yield* base.snapshot.diff(oldCode)).changes.map(({ path }) => path)
    const part = paths.length === 0 ? undefined : yield* PartRuns.plan(oldCode, paths, { code: base, tests: changed })
    const narrowed = part && (yield* PartRuns.run(part, { timeout: base.timeout }))
    return (narrowed ?? (yield* run(oldCode))).results
  })
