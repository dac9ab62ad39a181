/**
 * The one judge of a change to a repository, be it a candidate of `fix` or anyone else's work.
 *
 * 1. The commands pass on the whole change. If not, it has failed.
 * 2. They pass with all but the product's code taken back, so a change gains nothing by editing a test.
 * 3. Each test of the base has a successor that is no weaker.
 * 4. The code is read for signs that it passes without doing the job.
 *
 * What steps 2 to 4 doubt is for a person to review.
 */
import { isSource, isTestFile } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { newlyIgnored } from "@coder/verifier/Ignored"
import type { Patch } from "@coder/verifier/Patch"
import * as Unbuilt from "@coder/verifier/Unbuilt"
import type { Concern, ReviewItem } from "@coder/verifier/Verdict"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import { aligned } from "./ChangingIds.js"
import * as Comparison from "./Comparison.js"
import { allowedChanges } from "./internal/allowedTests.js"
import { inBaseForm } from "./internal/baseForm.js"
import { changedTests } from "./internal/changedTests.js"
import { configConcerns } from "./internal/configConcerns.js"
import { failuresOf, type Hearing, only, type Running } from "./internal/hearing.js"
import { hiddenFiles } from "./internal/hiddenFiles.js"
import * as Items from "./internal/items.js"
import { lostToCode } from "./internal/lostToCode.js"
import { onOldCode } from "./internal/oldCode.js"
import { readCode } from "./internal/readCode.js"
import { follow } from "./internal/succession.js"
import { thinnedData } from "./internal/thinnedData.js"
import { uncollected } from "./internal/uncollected.js"
import type { Objection } from "./Objection.js"
import { redToGreen } from "./RedToGreen.js"
import { rewritten } from "./Rewritten.js"
import * as Runs from "./Runs.js"
import { type Sides, sidesOf, type Version } from "./Sides.js"
import * as TestChanges from "./TestChanges.js"

type Results = ReadonlyArray<Check.Result>

/** A change to judge. */
export interface Case {
  readonly baseline: Baseline
  readonly changed: Snapshot
  /** The commands on `changed`, if they have already run. */
  readonly whole?: Runs.Run | undefined
  /** From the baseline's snapshot to `changed`, if it is known. */
  readonly patch?: Patch | undefined
  /** Another experiment, which may be run beside the base's tests. */
  readonly beside?: ((sides: Sides) => Running<unknown>) | undefined
  /** Runs them on a tree. Default: one that knows the baseline, and watches the change's files. */
  readonly runner?: Runs.Runner | undefined
  /** Whether the user opened this file to change, so that it is not held to its base form. */
  readonly isOpened?: ((path: string) => boolean) | undefined
  /** Whether the tests in this file are meant to change. Each that does is then an item, and may be evidence. */
  readonly mayChangeTests?: ((path: string) => boolean) | undefined
  /** What was asked for. Without it, nothing that was removed is a concern. */
  readonly task?: string | undefined
  /** Staying green is all that it shows, so the checks must have loaded every source that it changes. */
  readonly isRefactor?: boolean | undefined
}

export interface Ruling {
  /** What fails the change. */
  readonly objections: ReadonlyArray<Objection>
  /** The commands on the whole change, up to the first that failed. */
  readonly results: Results
  /** The base's own tests, or its commands, that went from red to green. */
  readonly evidence: ReadonlyArray<string>
  /** Without objections: what needs a person, accepted or not. `Doubts.settle` makes a verdict of these and the concerns. */
  readonly review: ReadonlyArray<ReviewItem>
  readonly concerns: ReadonlyArray<Concern>
  readonly warnings: ReadonlyArray<string>
  readonly testChanges: TestChanges.TestChanges
  /** The changed source files that no check opened. */
  readonly untested: ReadonlyArray<string>
}

/** Beyond this, a change is a mass edit, and all of its files count as opened. */
const MOST_WATCHED = 5000

/** The files of a change whose opening the judge asks about. */
export const watched = (base: Snapshot, changed: Snapshot, patch: Patch): Running<ReadonlyArray<string>> =>
  Effect.map(newlyIgnored(base, changed, patch), (ignored) =>
    [...patch.changes.map(({ path }) => path), ...ignored].slice(0, MOST_WATCHED)
  )

export const judge: (given: Case) => Running<Ruling> = Effect.fn("coder.judge")(function* (given: Case) {
  const { baseline, changed: snapshot, isOpened = () => false, task } = given
  const patch = given.patch ?? (yield* baseline.snapshot.diff(snapshot))
  const run = given.runner ?? Runs.runnerFrom(baseline, yield* watched(baseline.snapshot, snapshot, patch))
  const stopAfter = (now: Check.Result, at: number) =>
    Comparison.failures(aligned(baseline.results[at] ?? now, now), now, baseline.targets).length > 0
  const whole = run.remember(snapshot, given.whole ?? (yield* run.fresh(snapshot, stopAfter)))
  const { results } = whole
  const unjudged = { results, evidence: [], review: [], concerns: [], warnings: Runs.caveats(results), untested: [] }
  const refuse = (objections: ReadonlyArray<Objection>): Ruling => ({
    ...unjudged,
    objections,
    testChanges: TestChanges.none
  })

  const red = failuresOf(baseline, results)
  const failures = red.length > 0 ? red : rewritten(baseline, patch, whole.touched)
  if (failures.length > 0) return refuse(failures)

  // A new test is never evidence, even in a file that the user opened.
  const isNewTest = (path: string) =>
    patch.changes.some((change) => change.path === path && change.status === "added") &&
    (isTestFile(path) || Runs.testsOf(results).some(({ file }) => file === path))
  const changed = { snapshot, results }
  const sides = yield* sidesOf(
    baseline,
    changed,
    only(patch, (path) => !isOpened(path) || isNewTest(path))
  )
  const [seen, opened] = [new Set(run.watch), new Set(results.flatMap((result) => result.opened ?? run.watch))]
  const hearing: Hearing = {
    baseline,
    changed,
    patch,
    sides,
    run,
    tests: yield* changedTests(baseline.snapshot, snapshot, sides),
    wasOpened: (path) => opened.has(path) || !seen.has(path),
    millis: whole.millis ?? 0
  }

  const form = yield* inBaseForm(hearing, given.beside?.(sides))
  const lost = yield* lostToCode(hearing, form)
  if (lost.objections.length > 0) return refuse(lost.objections)
  const code = yield* readCode(hearing, form, task)
  if (code.objections.length > 0) return refuse(code.objections)
  const { fates, testChanges } = yield* follow(hearing, form)
  const unrun = yield* uncollected(hearing)
  const isProduct = (path: string): boolean =>
    isSource(path) && !sides.tests.includes(path) && !sides.config.includes(path)
  const written = patch.changes.flatMap(({ path, status }) => (status === "deleted" ? [] : [path]))
  const untested = written.filter((path) => isProduct(path) && !hearing.wasOpened(path))
  const unbuilt = yield* Unbuilt.review(
    snapshot,
    results,
    written.filter((path) => seen.has(path))
  )
  const ofTests = [...form.review, ...fates.flatMap((fate) => fate.item ?? [])]
  const allowed = given.mayChangeTests && (yield* allowedChanges(hearing, form, ofTests, given.mayChangeTests))
  return {
    objections: [],
    results,
    evidence: Arr.dedupe([...redToGreen(baseline.results, form.results, baseline), ...(allowed?.evidence ?? [])]),
    review: Items.gathered([
      ...ofTests,
      ...(allowed?.review ?? []),
      ...Items.ofLost(lost.lost),
      ...(yield* thinnedData(hearing, form)),
      ...(yield* hiddenFiles(hearing)),
      ...unrun.review,
      ...unbuilt,
      ...(given.isRefactor === true && unbuilt.length === 0 ? yield* Items.ofUntested(snapshot, untested) : []),
      ...code.review
    ]),
    concerns: [...code.concerns, ...(yield* configConcerns(hearing))],
    warnings: [...unjudged.warnings, ...unrun.warnings],
    testChanges: { ...testChanges, removed: [...testChanges.removed, ...lost.lost.map(({ id }) => id)] },
    untested
  }
})

/** The tests of a change, old or new, that fail on the base's code. It costs at most one run, if the change has both. */
export const redOnOldCode = (
  base: Version & Pick<Baseline, "timeout">,
  changed: Version,
  run: Runs.Runner,
  known?: Sides
): Running<ReadonlyArray<string>> =>
  Effect.map(onOldCode(base, changed, run, known), (results) =>
    redToGreen(results, changed.results, { base: base.results })
  )
