/**
 * The one judge of a change to a repository, be it a candidate of `fix` or anyone else's work.
 *
 * 1. The commands pass on the whole change, and no test of the base is lost.
 * 2. The changed code also passes the base's own tests, in their base form. So a change gains nothing by editing a test.
 * 3. The code is read for signs that it passes without doing the job.
 */
import { describe } from "@coder/syntax/Concerns"
import { isTestFile } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { itemsOf, toFailure } from "@coder/verifier/Doubts"
import type { Patch } from "@coder/verifier/Patch"
import { isRed } from "@coder/verifier/Results"
import type { Concern, ReviewItem } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import { aligned, replaced } from "./ChangingIds.js"
import * as Comparison from "./Comparison.js"
import * as ContentRules from "./ContentRules.js"
import { reviewPatch } from "./internal/concerns.js"
import { testConcerns } from "./internal/testConcerns.js"
import { uncollected } from "./internal/uncollected.js"
import * as UnseenTests from "./internal/unseenTests.js"
import { type Objection, objection, refusal } from "./Objection.js"
import { redToGreen } from "./RedToGreen.js"
import { rewritten } from "./Rewritten.js"
import * as Runs from "./Runs.js"
import { type Sides, sidesOf, type Version, withTestsOf } from "./Sides.js"

type Results = ReadonlyArray<Check.Result>

/** A change to judge. */
export interface Case {
  readonly baseline: Baseline
  readonly changed: Snapshot
  /** The commands on `changed`, if they have already run. */
  readonly whole?: Runs.Run | undefined
  /** Runs them on another tree. Default: one that knows the baseline. */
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
}

const ran = ({ status }: Check.TestResult): boolean => status === "passed" || status === "failed"

/** A test's id without its file, which stays the same when the test moves. */
const nameOf = ({ id, file = "" }: Check.TestResult): string => id.replace(file, "")

/** What is wrong with `after`. A test that passes in another file has only moved. */
const againstBase = (
  before: Check.Result,
  after: Check.Result,
  targets: ReadonlyArray<string>
): ReadonlyArray<Objection> => {
  const [old, now] = [before.tests ?? [], after.tests ?? []]
  const [known, present] = [new Set(old.map(({ id }) => id)), new Set(now.map(({ id }) => id))]
  const arrivals = now.filter(({ id, status }) => status === "passed" && !known.has(id)).map(nameOf)
  const hasMoved = (test: Check.TestResult): boolean => {
    const index = ran(test) && !present.has(test.id) ? arrivals.indexOf(nameOf(test)) : -1
    return index >= 0 && arrivals.splice(index, 1).length > 0
  }
  const stayed = { ...before, tests: before.tests && old.filter((test) => !hasMoved(test)) }
  return Comparison.objections(aligned(stayed, after), after, targets)
}

const idsWith = (results: Results, status: Check.TestResult["status"]): ReadonlySet<string> =>
  new Set(Runs.testsOf(results).flatMap((test) => (test.status === status ? [test.id] : [])))

/** What is wrong with a run of the whole change, set against a version that it must not fall behind. */
const compare = (baseline: Baseline, results: Results) =>
  Effect.gen(function* () {
    const found = Arr.zipWith(baseline.results, results, (old, now) => againstBase(old, now, baseline.targets)).flat()
    if (found.length > 0) return found
    return [
      ...(yield* replaced(baseline, results)),
      ...Comparison.unmetTargets(Runs.testsOf(results), baseline.targets)
    ]
  })

/** Runs the changed code with the base's tests, which is `tested`. */
const inBaseForm = (baseline: Baseline, changed: Version, tested: Snapshot, run: Runs.Runner) =>
  Effect.gen(function* () {
    const { results, touched } = yield* run(tested)
    const earlier = Arr.zipWith(baseline.results, results, aligned)
    const [skipped, passes] = [idsWith(earlier, "skipped"), idsWith(changed.results, "passed")]
    const failures = Arr.zipWith(earlier, results, (before, after) => {
      // A command that the change brought along has no base form.
      if (before.broken !== null && after.broken !== null && after.tests?.some(isRed) !== true) return []
      // A test that was expected to fail is reported as failed once it passes, until its mark is removed.
      return Comparison.objections(before, after, baseline.targets).filter(
        ({ id }) => !(skipped.has(id) && passes.has(id))
      )
    }).flat()
    const asAtBase = ({ id, message }: Objection) =>
      objection(
        "new-tests-only",
        id,
        `With the tests and their set-up as they are at the base, ${id} does not pass on the new code.\n${message}`
      )
    if (failures.length > 0) return { objections: failures.map(asAtBase), results }
    const patch = yield* baseline.snapshot.diff(tested)
    const unseen = yield* UnseenTests.objections({ ...baseline, results: earlier }, results, { patch, patched: tested })
    return { objections: [...unseen, ...rewritten(baseline, patch, touched)], results }
  })

/** Step 2. It costs one run, or none if the change leaves the tests alone or touches nothing else. */
const holdToBaseTests = (baseline: Baseline, changed: Version, sides: Sides, run: Runs.Runner) =>
  Effect.gen(function* () {
    const base = baseline.snapshot
    const tested = yield* withTestsOf(changed.snapshot, baseline, sides)
    const code = only(yield* base.diff(tested), (path) => sides.code.includes(path))
    const broken = yield* ContentRules.objections(baseline, tested, code)
    if (broken.length > 0) return { objections: broken, results: [] }

    const first = yield* inBaseForm(baseline, changed, tested, run)
    // New configuration may name a new set-up file, which the base's tests lack.
    const needsOldConfig =
      first.objections.length > 0 && sides.config.length > 0 && tested.tree !== changed.snapshot.tree
    const snapshot = needsOldConfig ? yield* withFilesOf(tested, base, sides.config) : tested
    const held = needsOldConfig ? yield* inBaseForm(baseline, changed, snapshot, run) : first
    if (held.objections.length > 0) return first
    if (baseline.results.every(({ exitCode }) => exitCode === 0)) return held
    // Tests that a red base could not load or reach have run only now, and the change must keep those too.
    const objections = yield* compare({ ...baseline, snapshot, results: held.results }, changed.results)
    return { objections, results: held.results }
  })

const only = (patch: Patch, keep: (path: string) => boolean): Patch => ({
  ...patch,
  changes: patch.changes.filter(({ path }) => keep(path))
})

const toObjection = (concern: Concern): Objection => refusal("concern", toFailure(concern).id, describe(concern))

export const judge: (given: Case) => Effect.Effect<Ruling, VerifierError, FileSystem> = Effect.fn("coder.judge")(
  function* ({ baseline, changed: snapshot, isOpened = () => false, task, ...given }: Case) {
    const run = given.runner ?? Runs.runnerFrom(baseline)
    const stopAfter = (now: Check.Result, at: number) =>
      againstBase(baseline.results[at] ?? now, now, baseline.targets).length > 0
    const { results, touched } = run.remember(snapshot, given.whole ?? (yield* run.fresh(snapshot, stopAfter)))
    const warnings = Runs.caveats(results)
    const refuse = (objections: ReadonlyArray<Objection>): Ruling => ({
      objections,
      results,
      evidence: [],
      review: [],
      concerns: [],
      warnings
    })

    const patch = yield* baseline.snapshot.diff(snapshot)
    const red = yield* compare(baseline, results)
    const failures = red.length > 0 ? red : rewritten(baseline, patch, touched)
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
    const held = yield* holdToBaseTests(baseline, changed, sides, run)
    if (held.objections.length > 0) return refuse(held.objections)

    const read = yield* reviewPatch({
      base: baseline.snapshot,
      patched: snapshot,
      patch: only(patch, (path) => !sides.tests.includes(path) && !sides.config.includes(path)),
      testFiles: [
        ...Runs.testsOf(baseline.results)
          .filter(isRed)
          .map(({ file }) => file),
        ...sides.tests
      ],
      task,
      passes: (other) =>
        Effect.flatMap(run(other), (outcome) =>
          Effect.map(compare(baseline, outcome.results), Arr.isEmptyReadonlyArray)
        )
    })
    const concerns = [...read.concerns, ...(yield* testConcerns(baseline.snapshot, snapshot, sides))]
    const objections = read.refusals.map(toObjection)
    return {
      objections,
      results,
      evidence: objections.length > 0 ? [] : redToGreen(baseline.results, held.results, baseline),
      review: itemsOf(concerns, () => undefined),
      concerns,
      warnings: [...warnings, ...uncollected(baseline, patch, results)]
    }
  }
)

/** The tests of a change, old or new, that fail on the base's code. It costs one run, if the change has both. */
export const redOnOldCode = (
  base: Version,
  changed: Version,
  run: Runs.Runner
): Effect.Effect<ReadonlyArray<string>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const sides = yield* sidesOf(base, changed, yield* base.snapshot.diff(changed.snapshot))
    const oldCode = yield* withTestsOf(base.snapshot, changed, sides)
    if (oldCode.tree === changed.snapshot.tree) return []
    return redToGreen((yield* run(oldCode)).results, changed.results, { base: base.results })
  })
