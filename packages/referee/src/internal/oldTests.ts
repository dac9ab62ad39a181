/** The base's tests on the new code, for less than a whole run. */
import { effectsOf } from "@coder/syntax/TestEffects"
import type { Piece } from "@coder/syntax/TestFiles"
import { readText } from "@coder/verifier/Texts"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Runs from "../Runs.js"
import { type Hearing, idsWith, type Running } from "./hearing.js"
import * as PartRuns from "./partRuns.js"

/** These start a process for each package or target, which is also the least that they select. */
const APART = ["go", "cargo"]

/** These load the code anew for each file. In the others, any call in a changed test could set state that hides another file's failure. */
const RELOADING = [...APART, "nextest", "jest", "vitest", "node:test"]

/** Whether the edits to the tests may leave something behind that other tests then meet. */
const mayLeak = ({ tests }: Hearing): boolean =>
  tests.support.size > 0 || effectsOf(tests.files.old) !== effectsOf(tests.files.now)

/** Whether the files are the base's but for whole new tests, which ran after all the old ones there. */
const isOnlyAppended = (hearing: Hearing, { snapshot, files }: PartRuns.Plan, paths: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const { baseline, changed, tests } = hearing
    if (baseline.results.some(Runs.fails) || changed.results.some((result) => result.tests === null)) return false
    const idsIn = (results: typeof changed.results) =>
      Runs.testsOf(results).flatMap(({ id, file, status }) => (files.has(file) ? [`${status} ${id}`] : []))
    const [old, now] = [idsIn(baseline.results), idsIn(changed.results)]
    const [known, added] = [new Set(old), new Set<Piece | undefined>(tests.added)]
    const isArrival = Runs.testsOf(changed.results)
      .filter(({ file }) => files.has(file))
      .slice(old.length)
      .every((test) => added.has(tests.nowOf(test)))
    if (now.length < old.length || !now.slice(0, old.length).every((id) => known.has(id)) || !isArrival) return false
    const [before, after] = [yield* readText(snapshot, paths), yield* readText(changed.snapshot, paths)]
    const withoutGaps = (text: string): string => text.replace(/\n\s*\n/g, "\n").trimEnd()
    return paths.every((path) => {
      const own = tests.added.filter(({ file }) => file === path)
      const rest = own.reduce((text, piece) => text.replace(piece.text, ""), after.get(path) ?? "")
      return before.has(path) && withoutGaps(rest) === withoutGaps(before.get(path) ?? "")
    })
  })

/** `snapshot` is the change with `paths` taken back. Undefined unless all is plainly green, and then it must run whole. */
export const narrowly = (
  hearing: Hearing,
  snapshot: Snapshot,
  paths: ReadonlyArray<string>
): Running<Runs.Run | undefined> =>
  Effect.gen(function* () {
    const { baseline, changed, sides, tests, run } = hearing
    const read = new Set([...tests.files.old, ...tests.files.now].map((file) => file.tests[0]?.file))
    if (changed.results.some(Runs.fails) || paths.some((path) => !read.has(path) || sides.steering.includes(path)))
      return undefined
    const leaks = mayLeak(hearing)
    const safe = leaks ? APART : RELOADING
    if (changed.results.some(({ runner }) => runner !== null && !safe.includes(runner))) return undefined
    const plan = yield* PartRuns.plan(snapshot, paths, { code: changed, tests: baseline })
    if (plan === undefined) return undefined
    const whole = yield* run(changed.snapshot)
    if (!leaks && (yield* isOnlyAppended(hearing, plan, paths))) {
      const old = new Set(Runs.testsOf(baseline.results).map(({ id }) => id))
      const results = whole.results.map((result) => ({
        ...result,
        tests: result.tests?.filter(({ id }) => old.has(id)) ?? null
      }))
      return { ...whole, results }
    }
    const ran = yield* PartRuns.run(plan, { timeout: baseline.timeout, watch: run.watch })
    if (ran === undefined || ran.results.some(Runs.fails)) return undefined
    // A test may be skipped or missing only for want of those that were left out.
    const passing = idsWith(ran.results, "passed")
    const expected = [...idsWith(baseline.results, "passed"), ...idsWith(baseline.results, "failed")]
    if (!expected.every((id) => passing.has(id))) return undefined
    return { results: ran.results, touched: [...new Set([...whole.touched, ...ran.touched])], millis: whole.millis }
  })
