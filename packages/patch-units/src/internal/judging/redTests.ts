/** The quick stage: a patch meets only what was red. It can reject a patch, and never accept one. */
import * as Baseline from "@coder/referee/Baseline"
import { aligned } from "@coder/referee/ChangingIds"
import * as Comparison from "@coder/referee/Comparison"
import { failsAlike, linesReached } from "@coder/referee/FailureText"
import type { Objection } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import * as Check from "@coder/verifier/Check"
import { counts, isRed } from "@coder/verifier/Results"
import { canSelect } from "@coder/verifier/Selection"
import type { Counts } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"

type Tests = ReadonlyArray<Check.TestResult>
type Running<A> = Effect.Effect<A, VerifierError, FileSystem>

/** One command of the stage. */
interface Step {
  readonly before: Check.Result
  /** Absent if the command runs whole. */
  readonly narrowed?: {
    readonly only: ReadonlyArray<Check.Selected>
    /** What the narrowed command gives without a patch. */
    readonly control: Check.Result
    /** Those of its tests that failed just as they do among all the others. */
    readonly trusted: Tests
  }
}

/** How to run the red tests of a baseline. It has no steps if nothing is red. */
export interface Stage {
  readonly baseline: Baseline.Baseline
  readonly steps: ReadonlyArray<Step>
}

const filesOf = (tests: Tests): ReadonlyArray<Check.Selected> =>
  [...new Set(tests.map(({ file }) => file))].map((file) => ({ file }))

/** A command with no tests may build what a later one needs. */
const mayBuild = (result: Check.Result): boolean => result.tests === null

const narrow = (baseline: Baseline.Baseline, before: Check.Result, red: Tests): Running<Step> =>
  Effect.gen(function* () {
    if (before.timedOut || !canSelect(before, red)) return { before }
    const builds = baseline.results.slice(0, baseline.results.indexOf(before)).filter(mayBuild)
    const wanted = new Set(red)
    const tryOut = (only: ReadonlyArray<Check.Selected>) =>
      Effect.gen(function* () {
        const steps = [...builds.map((result) => ({ result, only: [] })), { result: before, only }]
        const { results } = yield* Runs.narrowed(baseline.snapshot, steps, { timeout: baseline.timeout })
        const control = Arr.unsafeGet(results, builds.length)
        const renamed = aligned(before, control).tests ?? []
        const now = new Map(control.tests?.map((test) => [test.id, test]))
        const pairs = Arr.zipWith(before.tests ?? [], renamed, (old, { id }) => ({ old, again: now.get(id) }))
        const repeats = pairs.filter(({ old }) => wanted.has(old))
        const trusted = repeats.flatMap(({ old, again }) => (again && failsAlike(old, again) ? [again] : []))
        const passing = repeats.filter(({ again }) => again?.status === "passed")
        return { only, control, trusted, needOthers: trusted.length + passing.length < red.length }
      })
    const alone = yield* tryOut(red)
    const inFiles = alone.needOthers && canSelect(before, filesOf(red)) ? yield* tryOut(filesOf(red)) : alone
    const narrowed = inFiles.trusted.length > alone.trusted.length ? inFiles : alone
    return narrowed.trusted.length > 0 ? { before, narrowed } : { before }
  })

/**
 * Runs the red tests without a patch: alone, or if they then fail in another way, with the rest of their files. Where
 * neither repeats the baseline, the command runs whole.
 */
export const prepare = (baseline: Baseline.Baseline): Running<Stage> =>
  Effect.gen(function* () {
    const failing = new Set(Baseline.failures(baseline).map(({ id }) => id))
    const redOf = ({ tests }: Check.Result): Tests =>
      (tests ?? []).filter((test) => isRed(test) && failing.has(test.id))
    const isFailing = (result: Check.Result): boolean => redOf(result).length > 0 || result.exitCode !== 0
    const needed = baseline.results
      .slice(0, baseline.results.findLastIndex(isFailing) + 1)
      .filter((result) => redOf(result).length > 0 || failing.has(Check.display(result.argv)) || mayBuild(result))
    return { baseline, steps: yield* Effect.forEach(needed, (before) => narrow(baseline, before, redOf(before))) }
  })

/** Of each narrowed command, the tests that were red a second time without a patch. Its exit code says nothing. */
export const redTwice = ({ steps }: Stage): ReadonlyArray<Check.Result> =>
  steps.flatMap(({ narrowed }) => (narrowed ? [{ ...narrowed.control, tests: narrowed.trusted, exitCode: 0 }] : []))

const objectionsOf = ({ before, narrowed }: Step, after: Check.Result, targets: ReadonlyArray<string>) => {
  if (narrowed === undefined) return Comparison.objections(aligned(before, after), after, targets)
  const control = aligned(narrowed.control, after)
  // Any other test may be red only for want of those that were left out.
  const trusted = new Set<Check.TestResult | undefined>(narrowed.trusted)
  const reliable = (control.tests ?? []).filter(
    ({ status }, index) => status === "passed" || trusted.has(narrowed.control.tests?.[index])
  )
  const ids = new Set(reliable.map(({ id }) => id))
  const unloaded = reliable.filter(({ status }) => status === "load-error")
  const wasRed = new Set(control.tests?.filter(isRed).map(({ id }) => id))
  const counted = (test: Check.TestResult): boolean =>
    ids.has(test.id) ||
    (!wasRed.has(test.id) &&
      (test.status === "load-error" || unloaded.some((error) => Comparison.isWithin(test, error))))
  const red = new Set(after.tests?.filter((test) => isRed(test) && counted(test)).map(({ id }) => id))
  return Comparison.objections(control, after, targets).filter(({ kind, id }) => kind === "timeout" || red.has(id))
}

/** Each test now fails on a line that it did not reach before, so it may need set-up from a test that we left out. */
const failsLaterThanBaseline = (
  { narrowed }: Step,
  after: Check.Result,
  objections: ReadonlyArray<Objection>
): boolean => {
  if (narrowed === undefined) return false
  const byId = [narrowed.control, after].map(({ tests }) => new Map(tests?.toReversed().map((test) => [test.id, test])))
  return objections.every(({ id }) => {
    const [old, now] = byId.map((tests) => tests.get(id))
    if (now === undefined || (now.status === "load-error" && old?.status !== "load-error")) return false
    return old === undefined || linesReached(now).some((line) => !linesReached(old).includes(line))
  })
}

/** What a whole run would count, if the tests that were left out did as before. After a crash they are not counted. */
const estimate = (baseline: Baseline.Baseline, steps: ReadonlyArray<Step>, results: ReadonlyArray<Check.Result>) => {
  const reached = steps[results.length - 1]?.before
  return counts(
    baseline.results.slice(0, reached && baseline.results.indexOf(reached) + 1).flatMap((before): Tests => {
      const index = steps.findIndex((step) => step.before === before)
      const after = results[index]
      if (after === undefined) return before.tests ?? []
      const known = new Set(before.tests?.map(({ id }) => id))
      const ran = (after.tests ?? []).filter(({ status }) => status !== "skipped")
      const crashed = after.timedOut || ran.some(({ id, status }) => status === "load-error" && !known.has(id))
      if (steps[index]?.narrowed === undefined || crashed) return after.tests ?? []
      const ids = new Set(ran.map(({ id }) => id))
      const isReplaced = (test: Check.TestResult): boolean =>
        ids.has(test.id) || (test.status === "load-error" && ran.some((one) => Comparison.isWithin(one, test)))
      return [...(aligned(before, after).tests ?? []).filter((test) => !isReplaced(test)), ...ran]
    })
  )
}

/** What the stage showed of one patch. */
export interface Outcome {
  readonly objections: ReadonlyArray<Objection>
  readonly results: ReadonlyArray<Check.Result>
  readonly counts: Counts
  /** Whether tests were left out. */
  readonly isPartial: boolean
  /** Whether the failures may be for want of those tests. */
  readonly mayNeedOthers: boolean
}

const runSteps = ({ baseline, steps }: Stage, patched: Snapshot): Running<Outcome> =>
  Effect.gen(function* () {
    const judge = (after: Check.Result, index: number) =>
      objectionsOf(Arr.unsafeGet(steps, index), after, baseline.targets)
    const { results } = yield* Runs.run(patched, {
      commands: steps.map(({ before }) => before.argv),
      only: steps.map(({ narrowed }) => narrowed?.only),
      timeout: baseline.timeout,
      stopAfter: (after, index) => judge(after, index).length > 0
    })
    const [last, step] = [results.at(-1), steps[results.length - 1]]
    const objections = last === undefined ? [] : judge(last, results.length - 1)
    return {
      objections,
      results,
      counts: estimate(baseline, steps, results),
      isPartial: step?.narrowed !== undefined,
      mayNeedOthers:
        objections.length > 0 &&
        last !== undefined &&
        step !== undefined &&
        failsLaterThanBaseline(step, last, objections)
    }
  })

/** Runs the red tests with a patch. A failure that may need other tests is tried again with the rest of its file. */
export const run = (stage: Stage, patched: Snapshot): Running<Outcome> =>
  Effect.gen(function* () {
    const outcome = yield* runSteps(stage, patched)
    const { before, narrowed } = stage.steps[outcome.results.length - 1] ?? {}
    if (!outcome.mayNeedOthers || before === undefined || narrowed === undefined) return outcome
    const only = filesOf(narrowed.trusted)
    const wasByName = narrowed.only.some(({ status }) => status === "failed")
    if (!wasByName || !canSelect(before, only)) return outcome
    const steps = stage.steps.with(outcome.results.length - 1, { before, narrowed: { ...narrowed, only } })
    return yield* runSteps({ ...stage, steps }, patched)
  })
