/**
 * The check of a partial unit: it mends the red checks that are its own, and breaks nothing. That accepts no patch,
 * since the judge sees all the units' changes at the end.
 */
import type { Baseline } from "@coder/referee/Baseline"
import { aligned } from "@coder/referee/ChangingIds"
import { causes } from "@coder/referee/CommandFailure"
import * as Comparison from "@coder/referee/Comparison"
import type { Objection } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import * as Glob from "@coder/syntax/Glob"
import type * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import { counts, isRed } from "@coder/verifier/Results"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type { PatchUnit } from "../../PatchUnit.js"
import * as Vocabulary from "../context/vocabulary.js"
import type { Inspection } from "./inspection.js"
import type { Outcome } from "./redTests.js"

/** Which red checks are a unit's own. */
export interface Share {
  readonly hasTest: (test: Check.TestResult) => boolean
  readonly hasFinding: (file: string) => boolean
}

/**
 * A unit of findings has those in its files. A unit of code has the tests whose ids share more words with its goal than
 * with any later one's. Tests that do not load may wait for every unit, and so are left to the last.
 */
export const of = (unit: PatchUnit, later: ReadonlyArray<PatchUnit>): Share => {
  const { termsOf } = Vocabulary.make()
  const isCode = ({ kind = "code" }: PatchUnit): boolean => kind === "code"
  const [own, ...others] = [unit, ...later.filter(isCode)].map(({ goal }) => new Set(termsOf(goal)))
  return {
    hasTest: ({ id, status }) => {
      const terms = Arr.dedupe(termsOf(id))
      const shared = (goal: ReadonlySet<string> | undefined): number => terms.filter((term) => goal?.has(term)).length
      return isCode(unit) && status === "failed" && others.every((other) => shared(own) > shared(other))
    },
    hasFinding: (file) => unit.kind === "findings" && unit.allowed_files.some((pattern) => Glob.allows(pattern, file))
  }
}

/** The baseline as the unit is told of it, without the failures of other units. */
export const view = (share: Share, baseline: Baseline): Baseline => ({
  ...baseline,
  results: baseline.results.map((result) => {
    const tests = result.tests?.filter((test) => test.status !== "failed" || share.hasTest(test)) ?? null
    const findings = result.findings?.filter(({ file }) => share.hasFinding(file)) ?? []
    const isOwn = tests?.some(isRed) === true || findings.length > 0
    return { ...result, tests, findings, exitCode: isOwn ? result.exitCode : 0 }
  })
})

const objectionsOf = (
  share: Share,
  { changes }: Patch,
  [before, after]: readonly [Check.Result, Check.Result],
  targets: ReadonlyArray<string>
): ReadonlyArray<Objection> => {
  const all = Comparison.objections(before, after, targets)
  if (!Runs.fails(before) || !Runs.fails(after) || (after.timedOut && !before.timedOut)) return all
  const red = before.tests?.filter(isRed) ?? []
  const wasRed = (test: Check.TestResult): boolean =>
    red.some((old) => old.id === test.id || (old.status === "load-error" && Comparison.isWithin(test, old)))
  const known = new Set(before.findings?.map(({ id }) => id))
  const findings = (after.findings ?? []).filter(
    ({ id, file }) => share.hasFinding(file) || (!known.has(id) && changes.some(({ path }) => path === file))
  )
  const tests = new Set(after.tests?.filter((test) => share.hasTest(test) || !wasRed(test)).map(({ id }) => id))
  const hasCrashed = after.tests?.some(isRed) !== true && !after.findings?.length && (known.size > 0 || red.length > 0)
  return [
    ...all.filter(({ id }) => hasCrashed || tests.has(id)),
    ...(findings.length > 0 ? causes({ ...after, findings }) : [])
  ]
}

export const run = (
  share: Share,
  baseline: Baseline,
  { patch, patched }: Inspection
): Effect.Effect<Outcome, VerifierError, FileSystem> =>
  Effect.map(Runs.runnerFrom(baseline)(patched), ({ results }) => ({
    objections: Arr.zipWith(baseline.results, results, (before, after) =>
      objectionsOf(share, patch, [aligned(before, after), after], baseline.targets)
    ).flat(),
    results,
    counts: counts(Runs.testsOf(results)),
    isPartial: false,
    mayNeedOthers: false
  }))
