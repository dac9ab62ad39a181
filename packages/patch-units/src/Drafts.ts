/** Changes that are judged by tests which a model wrote. */
import type { Baseline } from "@coder/referee/Baseline"
import { runBaseline } from "@coder/referee/BaselineRun"
import * as BaseTests from "@coder/referee/Judge"
import * as Repairs from "@coder/referee/Objection"
import { redToGreen } from "@coder/referee/RedToGreen"
import * as Runs from "@coder/referee/Runs"
import { sidesOf, withTestsOf } from "@coder/referee/Sides"
import { belongsToTests, isTestFile } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import { withFilesOf } from "@coder/verifier/Commits"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Briefing } from "./Briefing.js"
import * as ContextPack from "./ContextPack.js"
import * as Executor from "./Executor.js"
import { nearestTests } from "./internal/drafts/nearestTests.js"
import { type Draft, testsUnit } from "./internal/drafts/usable.js"
import type { PatchUnit, UnitError } from "./PatchUnit.js"

export { type Draft, judge } from "./internal/drafts/usable.js"

/** The unit's commands before any test is drafted. A project may have no tests yet. */
export const baseline = (
  unit: PatchUnit,
  options: Pick<Executor.Options<never, never>, "snapshot" | "targets" | "timeout">
): Effect.Effect<Baseline, VerifierError, FileSystem> =>
  Effect.flatMap(options.snapshot.files, (files) =>
    runBaseline({
      ...options,
      commands: unit.verification_commands,
      mayBeEmpty: !files.some(({ path }) => isTestFile(path))
    })
  )

/** What the author of a draft is shown: the code that the task is about, and the tests nearest to it. */
export const briefing = (unit: PatchUnit, base: Baseline, maxBytes = 80_000): Effect.Effect<Briefing, VerifierError> =>
  Effect.gen(function* () {
    const shared = { snapshot: base.snapshot, task: unit.goal }
    const code = yield* ContextPack.build({ ...shared, unit, maxBytes: maxBytes * 0.65 })
    const sources = code.files.map(({ path }) => path).filter((path) => !belongsToTests(path))
    const nearest = yield* nearestTests(base, unit.goal, sources)
    const pinned = { files: nearest.map((path) => ({ path, reason: "the nearest existing tests" })) }
    // A pack of their own, or the code would crowd them out.
    const others = (yield* base.snapshot.files).map(({ path }) => path).filter((path) => !nearest.includes(path))
    const alone = yield* base.snapshot.edited(new Map(others.map((path) => [path, null])))
    const tests = yield* ContextPack.build({
      snapshot: alone,
      task: unit.goal,
      unit: { ...testsUnit(unit), context_pack: pinned },
      maxBytes: maxBytes * 0.35
    })
    const files = [...code.files.filter(({ path }) => !tests.files.some((test) => test.path === path)), ...tests.files]
    const outline = [code.outline, tests.outline].filter((text) => text !== undefined).join("\n")
    return { unit: testsUnit(unit), files, outline, failures: [], draftTests: true }
  })

export interface Options<E, R> extends Omit<Executor.Options<E, R>, "snapshot" | "units" | "targets" | "timeout"> {
  readonly unit: PatchUnit
  readonly baseline: Baseline
  readonly draft: Draft
  /** Whether the user accepted the draft. If not, the best result is `unverified`. */
  readonly accepted: boolean
}

/** To name a file exactly lifts its protection. With a star it may still change, and its drafted tests may not. */
const frozen = (unit: PatchUnit, { patch }: Draft): PatchUnit => ({
  ...unit,
  allowed_files: unit.allowed_files.map((allowed) =>
    patch.changes.some(({ path }) => Glob.names([allowed], path)) ? `${allowed}*` : allowed
  )
})

const runOn =
  ({ results, timeout }: Baseline) =>
  (snapshot: Snapshot) =>
    Runs.run(snapshot, { commands: results.map(({ argv }) => argv), timeout })

/**
 * Carries out the unit on the base with the drafted tests. The result's patch holds both, and its baseline's results are
 * those with the tests. The fix must also pass without them, since a test can replace code as it loads.
 */
export const run = <E, R>(
  options: Options<E, R>
): Effect.Effect<Executor.Result, E | UnitError | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const { baseline: base, draft, accepted } = options
    const own = draft.red.flatMap(({ id, status, wholeRun }) => (wholeRun ? [] : [status === "failed" ? id : `${id}*`]))
    const inner = yield* Executor.run({
      ...options,
      snapshot: draft.snapshot,
      units: [frozen(options.unit, draft)],
      targets: base.targets.length === 0 ? [] : [...base.targets, ...own],
      timeout: base.timeout
    })
    const wasGreen = new Set(Runs.testsOf(base.results).flatMap(({ id, status }) => (status === "passed" ? [id] : [])))
    const result: Executor.Result = {
      ...inner,
      baseline: { ...inner.baseline, snapshot: base.snapshot, targets: base.targets },
      patch: yield* base.snapshot.diff(inner.patched),
      // A new test that keeps its file from loading does not make its neighbours evidence.
      evidence: inner.evidence.filter((id) => !wasGreen.has(id)),
      drafted: { patch: draft.patch.diff, accepted }
    }
    if (result.status !== "passed") return result
    const ending = (status: string, note: string): Executor.Result => ({
      ...result,
      status,
      note,
      units: result.units.map((unit) => ({
        ...unit,
        status,
        judgement: unit.judgement && { ...unit.judgement, evidence: result.evidence }
      }))
    })

    // A file that the unit names may change, so that counts as if the base already had it.
    const named = result.patch.changes
      .map(({ path }) => path)
      .filter((path) => belongsToTests(path) && Glob.names(frozen(options.unit, draft).allowed_files, path))
    const snapshot = yield* withFilesOf(base.snapshot, result.patched, named)
    const changed = { snapshot: result.patched, results: result.results }
    const { findings } = yield* BaseTests.hold({ baseline: { ...base, snapshot }, changed, run: runOn(base) })
    if (findings[0] !== undefined) {
      const verdict = { ...result.verdict, passed: false, failures: Repairs.feedback(findings) }
      const failed = ending("failed", "the patch does not pass the existing tests without the drafted ones")
      return { ...failed, verdict, evidence: [], repair: Repairs.of(findings[0]) }
    }
    if (result.evidence.length === 0)
      return ending("unverified", "unverified: no test of --draft-tests went from red to green")
    return accepted
      ? ending("passed", "tests that a model drafted, and the user accepted, went from red to green")
      : ending("unverified", "unverified: it passes drafted tests that nobody accepted")
  })

/** The tests that a patch brought along, and that are red without the rest of it. It costs one run, if it brought any. */
export const ownTests = (result: Executor.Result): Effect.Effect<ReadonlyArray<string>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline: base, patched, results } = result
    const changed = { snapshot: patched, results }
    const oldCode = yield* withTestsOf(base.snapshot, changed, yield* sidesOf(base, changed, result.patch))
    if (oldCode.tree === base.snapshot.tree || oldCode.tree === patched.tree) return []
    return redToGreen({ base: base.results, oldCode: (yield* runOn(base)(oldCode)).results, changed: results })
  })
