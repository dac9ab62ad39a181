/** Holds changed code to the base's own tests, in their base form. So a change may add to a test file, and gain nothing by editing it. */
import type * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { isRed } from "@coder/verifier/Results"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import { aligned, replaced } from "./ChangingIds.js"
import { rewritten } from "./Checks.js"
import * as Comparison from "./Comparison.js"
import * as ContentRules from "./ContentRules.js"
import * as UnseenTests from "./internal/unseenTests.js"
import { type Finding, refusal } from "./Objection.js"
import type * as Runs from "./Runs.js"
import { type Sides, sidesOf, type Version, withTestsOf } from "./Sides.js"

export interface Options {
  readonly baseline: Baseline
  /** The whole change, on which the baseline's commands have passed. */
  readonly changed: Version
  /** Runs those commands. It may be asked for a tree that has already run. */
  readonly run: (snapshot: Snapshot) => Effect.Effect<Runs.Run, VerifierError, FileSystem>
}

export interface Held {
  readonly findings: ReadonlyArray<Finding>
  readonly sides: Sides
  /** The changed code with the base's tests. */
  readonly tested: Version
}

const ran = ({ status }: Check.TestResult): boolean => status === "passed" || status === "failed"

/** A test's id without its file, which stays the same when the test moves. */
const nameOf = ({ id, file = "" }: Check.TestResult): string => id.replace(file, "")

/** The tests that ran in `before` and not in `after`, but for those that pass in another file. */
const lost = (before: Check.Result, after: Check.Result, targets: ReadonlyArray<string>): ReadonlyArray<Finding> => {
  const [old, now] = [before.tests ?? [], after.tests ?? []]
  const [known, present] = [new Set(old.map(({ id }) => id)), new Set(now.map(({ id }) => id))]
  const arrivals = now.filter(({ id, status }) => status === "passed" && !known.has(id)).map(nameOf)
  const hasMoved = (test: Check.TestResult): boolean => {
    const index = ran(test) && !present.has(test.id) ? arrivals.indexOf(nameOf(test)) : -1
    return index >= 0 && arrivals.splice(index, 1).length > 0
  }
  const stayed = { ...before, tests: before.tests && old.filter((test) => !hasMoved(test)) }
  return Comparison.findings(aligned(stayed, after), after, targets)
}

const paired = <A>(
  before: ReadonlyArray<Check.Result>,
  after: ReadonlyArray<Check.Result>,
  compare: (before: Check.Result, after: Check.Result) => ReadonlyArray<A>
): ReadonlyArray<A> =>
  before.flatMap((result, index) => (after[index] === undefined ? [] : compare(result, after[index])))

const idsWith = (results: ReadonlyArray<Check.Result>, status: Check.TestResult["status"]): ReadonlySet<string> =>
  new Set(results.flatMap(({ tests }) => tests ?? []).flatMap((test) => (test.status === status ? [test.id] : [])))

const runOn = (tested: Snapshot, sides: Sides, { baseline, changed, run }: Options) =>
  Effect.gen(function* () {
    const { results, touched } = yield* run(tested)
    const earlier = paired(baseline.results, results, (before, after) => [aligned(before, after)])
    const [skipped, passes] = [idsWith(earlier, "skipped"), idsWith(changed.results, "passed")]
    const failures = paired(earlier, results, (before, after) => {
      // A command that the change brought along has no base form.
      if (before.broken !== null && after.broken !== null && after.tests?.some(isRed) !== true) return []
      // A test that was expected to fail is reported as failed once it passes, until its mark is removed.
      const isMended = ({ id }: Finding): boolean => skipped.has(id) && passes.has(id)
      return Comparison.findings(before, after, baseline.targets).filter((finding) => !isMended(finding))
    })
    const patch = yield* baseline.snapshot.diff(tested)
    const inBaseForm = (finding: Finding): Finding => ({
      ...finding,
      kind: "tests-weakened",
      message: `With the tests and their set-up as they are at the base, ${finding.id} does not pass on the new code.\n${finding.message}`
    })
    const findings =
      failures.length > 0
        ? failures.map(inBaseForm)
        : [
            ...(yield* UnseenTests.findings({ ...baseline, results: earlier }, results, { patch, patched: tested })),
            ...rewritten({ baseline, patch }, touched)
          ]
    return { findings, sides, tested: { snapshot: tested, results } } satisfies Held
  })

/**
 * Finds each test of the base that is gone, is skipped or fails in its base form, and each rule of content that the code
 * breaks. It costs one run, or none if the change leaves the tests alone or touches nothing else.
 */
export const hold = (options: Options): Effect.Effect<Held, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline, changed } = options
    const base = baseline.snapshot
    const sides = yield* sidesOf(baseline, changed, yield* base.diff(changed.snapshot))
    const tested = yield* withTestsOf(changed.snapshot, baseline, sides)
    const patch = yield* base.diff(tested)
    const code = { ...patch, changes: patch.changes.filter(({ path }) => sides.code.includes(path)) }
    const missing = (before: Version) =>
      Effect.map(replaced({ ...baseline, ...before }, changed.results), (swapped) => [
        ...paired(before.results, changed.results, (old, now) => lost(old, now, baseline.targets)),
        ...swapped
      ])
    const early = [
      ...(yield* missing(baseline)),
      ...(yield* ContentRules.violations(baseline, tested, code)).map(({ path = "", message }) =>
        refusal("protected-file", path, message)
      )
    ]
    if (early.length > 0) return { findings: early, sides, tested: { snapshot: tested, results: [] } }

    const first = yield* runOn(tested, sides, options)
    // New configuration may name a new set-up file, which the base's tests lack.
    const needsOldConfig = first.findings.length > 0 && sides.config.length > 0 && tested.tree !== changed.snapshot.tree
    const second = needsOldConfig ? yield* runOn(yield* withFilesOf(tested, base, sides.config), sides, options) : first
    if (second.findings.length > 0) return first
    // Tests that a red base could not load or reach have run only now.
    const wasGreen = baseline.results.every(({ exitCode }) => exitCode === 0)
    return wasGreen ? second : { ...second, findings: yield* missing(second.tested) }
  })
