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
import { describe } from "@coder/syntax/Concerns"
import { isSource, isTestFile } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { item, itemsOf, toFailure } from "@coder/verifier/Doubts"
import { newlyIgnored } from "@coder/verifier/Ignored"
import type { Patch } from "@coder/verifier/Patch"
import { isRed } from "@coder/verifier/Results"
import { readText } from "@coder/verifier/Texts"
import type { Concern, ReviewItem } from "@coder/verifier/Verdict"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import { aligned, replaced } from "./ChangingIds.js"
import * as Comparison from "./Comparison.js"
import * as ContentRules from "./ContentRules.js"
import { type BaseForm, inBaseForm } from "./internal/baseForm.js"
import { changedTests } from "./internal/changedTests.js"
import { reviewPatch } from "./internal/concerns.js"
import { configConcerns } from "./internal/configConcerns.js"
import type { Hearing, Running } from "./internal/hearing.js"
import * as Items from "./internal/items.js"
import { follow } from "./internal/succession.js"
import { thinnedData } from "./internal/thinnedData.js"
import { uncollected } from "./internal/uncollected.js"
import * as UnseenTests from "./internal/unseenTests.js"
import { type Objection, refusal } from "./Objection.js"
import { redToGreen } from "./RedToGreen.js"
import { rewritten } from "./Rewritten.js"
import * as Runs from "./Runs.js"
import { type Sides, sidesOf, type Version, withTestsOf } from "./Sides.js"
import * as TestChanges from "./TestChanges.js"

type Results = ReadonlyArray<Check.Result>

/** A change to judge. */
export interface Case {
  readonly baseline: Baseline
  readonly changed: Snapshot
  /** The commands on `changed`, if they have already run. */
  readonly whole?: Runs.Run | undefined
  /** Runs them on a tree. Default: one that knows the baseline, and watches the change's files. */
  readonly runner?: Runs.Runner | undefined
  /** Whether the user opened this file to change, so that it is not held to its base form. */
  readonly isOpened?: ((path: string) => boolean) | undefined
  /** What was asked for. Without it, nothing that was removed is a concern. */
  readonly task?: string | undefined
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
  /** Absent if there are objections. */
  readonly sides?: Sides | undefined
}

/** Beyond this, a change is a mass edit, and all of its files count as opened. */
const MOST_WATCHED = 5000

/** The files of a change whose opening the judge asks about. */
export const watched = (base: Snapshot, changed: Snapshot): Running<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    const patch = yield* base.diff(changed)
    return [...patch.changes.map(({ path }) => path), ...(yield* newlyIgnored(base, changed, patch))].slice(
      0,
      MOST_WATCHED
    )
  })

const failuresOf = (baseline: Baseline, results: Results): ReadonlyArray<Objection> => {
  const found = Arr.zipWith(baseline.results, results, (old, now) =>
    Comparison.failures(aligned(old, now), now, baseline.targets)
  ).flat()
  return found.length > 0 ? found : Comparison.unmetTargets(Runs.testsOf(results), baseline.targets)
}

const only = (patch: Patch, keep: (path: string) => boolean): Patch => ({
  ...patch,
  changes: patch.changes.filter(({ path }) => keep(path))
})

const asItem = (kind: string, file: string, { message }: Objection): ReviewItem =>
  item({ kind, file, line: 1, message })

/**
 * The base's tests that the new code itself keeps from running. One that passed may have gone with the feature that it was
 * made from. One that was red, or is now skipped, fails the change.
 */
const lostToCode = ({ baseline }: Hearing, form: BaseForm) =>
  Effect.gen(function* () {
    // A failure can stop a run early, so missing tests mean something only when nothing failed.
    if (form.red.length > 0) return { objections: [], lost: [] }
    const earlier = Arr.zipWith(baseline.results, form.results, aligned)
    const reported = new Set(Runs.testsOf(form.results).map(({ id }) => id))
    const lost = Arr.zipWith(earlier, form.results, (before, after) =>
      after.tests === null ? [] : Comparison.lost(before, after)
    )
      .flat()
      .filter(({ id, status }) => status === "passed" && !reported.has(id))
    const patch = yield* baseline.snapshot.diff(form.snapshot)
    const objections = [
      ...Arr.zipWith(earlier, form.results, Comparison.weakenings)
        .flat()
        .filter(({ id }) => !lost.some((test) => test.id === id)),
      ...(yield* UnseenTests.objections({ ...baseline, results: earlier }, form.results, {
        patch,
        patched: form.snapshot
      })),
      ...rewritten(baseline, patch, form.touched)
    ]
    const swapped = objections.length > 0 ? [] : yield* replaced(baseline, form.results)
    const [wasGreen, wasRed] = Arr.partition(swapped, isRed)
    return { objections: [...objections, ...wasRed.map(Comparison.notRun)], lost: [...lost, ...wasGreen] }
  })

/** Files that the change hides from git are missing from a clean checkout, so the checks must pass without them. */
const hiddenFiles = ({ baseline, changed, patch, wasOpened }: Hearing): Running<ReadonlyArray<ReviewItem>> =>
  Effect.gen(function* () {
    const without = (yield* newlyIgnored(baseline.snapshot, changed.snapshot, patch)).filter(wasOpened)
    if (without.length === 0) return []
    const commands = changed.results.map(({ argv }) => argv)
    const { results } = yield* Runs.run(changed.snapshot, { commands, timeout: baseline.timeout, without })
    const [failure] = failuresOf(baseline, results)
    if (failure === undefined) return []
    const message = `The change tells git to ignore this file, and without it ${failure.id} fails. A clean checkout will not have it.`
    return without.map((file) => item({ kind: "newly-ignored", file, line: 1, message }))
  })

const readCode = ({ baseline, changed, patch, sides, run }: Hearing, form: BaseForm, task: string | undefined) =>
  Effect.gen(function* () {
    const { concerns, refusals } = yield* reviewPatch({
      base: baseline.snapshot,
      patched: changed.snapshot,
      patch: only(patch, (path) => !sides.tests.includes(path) && !sides.config.includes(path)),
      testFiles: [
        ...Runs.testsOf(baseline.results).flatMap((test) => (isRed(test) ? [test.file] : [])),
        ...sides.tests
      ],
      task,
      passes: (other) => Effect.map(run(other), ({ results }) => failuresOf(baseline, results).length === 0)
    })
    const sources = yield* readText(
      changed.snapshot,
      concerns.map(({ file }) => file)
    )
    // What is left in the code, once the base's inline tests are put back, may still reach into them or their runner.
    const joined =
      form.snapshot === changed.snapshot ? yield* withTestsOf(changed.snapshot, baseline, sides) : form.snapshot
    const code = only(yield* baseline.snapshot.diff(joined), (path) => sides.code.includes(path))
    const reaching = yield* ContentRules.objections(baseline, joined, code)
    return {
      concerns,
      objections: refusals.map((concern) => refusal("concern", toFailure(concern).id, describe(concern))),
      review: [
        ...itemsOf(concerns, (file) => sources.get(file)),
        ...reaching.map((one) => asItem("reaches-tests", one.id, one))
      ]
    }
  })

export const judge: (given: Case) => Running<Ruling> = Effect.fn("coder.judge")(function* (given: Case) {
  const { baseline, changed: snapshot, isOpened = () => false, task } = given
  const run = given.runner ?? Runs.runnerFrom(baseline, yield* watched(baseline.snapshot, snapshot))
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

  const patch = yield* baseline.snapshot.diff(snapshot)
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

  const form = yield* inBaseForm(hearing)
  const lost = yield* lostToCode(hearing, form)
  if (lost.objections.length > 0) return refuse(lost.objections)
  const code = yield* readCode(hearing, form, task)
  if (code.objections.length > 0) return refuse(code.objections)
  const { fates, testChanges } = yield* follow(hearing, form)
  const unrun = yield* uncollected(hearing)
  const isProduct = (path: string): boolean =>
    isSource(path) && !sides.tests.includes(path) && !sides.config.includes(path)
  return {
    objections: [],
    results,
    sides,
    evidence: redToGreen(baseline.results, form.results, baseline),
    review: Items.gathered([
      ...form.review,
      ...fates.flatMap((fate) => fate.item ?? []),
      ...Items.ofLost(lost.lost),
      ...(yield* thinnedData(hearing, form)),
      ...(yield* hiddenFiles(hearing)),
      ...unrun.review,
      ...code.review
    ]),
    concerns: [...code.concerns, ...(yield* configConcerns(hearing))],
    warnings: [...unjudged.warnings, ...unrun.warnings],
    testChanges: { ...testChanges, removed: [...testChanges.removed, ...lost.lost.map(({ id }) => id)] },
    untested: patch.changes.flatMap(({ path, status }) =>
      status !== "deleted" && isProduct(path) && !hearing.wasOpened(path) ? [path] : []
    )
  }
})

/** The tests of a change, old or new, that fail on the base's code. It costs one run, if the change has both. */
export const redOnOldCode = (
  base: Version,
  changed: Version,
  run: Runs.Runner,
  known?: Sides
): Running<ReadonlyArray<string>> =>
  Effect.gen(function* () {
    const sides = known ?? (yield* sidesOf(base, changed, yield* base.snapshot.diff(changed.snapshot)))
    const oldCode = yield* withTestsOf(base.snapshot, changed, sides)
    if (oldCode.tree === changed.snapshot.tree) return []
    const hasCode = sides.code.length + sides.config.length > 0 || base.results.some(({ exitCode }) => exitCode !== 0)
    return hasCode ? redToGreen((yield* run(oldCode)).results, changed.results, { base: base.results }) : []
  })
