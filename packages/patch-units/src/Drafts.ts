/** Changes that are judged by tests which a model wrote. */
import { listed } from "@coder/host/Text"
import type { Baseline } from "@coder/referee/Baseline"
import * as Judge from "@coder/referee/Judge"
import { repairOf } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import { belongsToTests } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import * as Check from "@coder/verifier/Check"
import { putToUser } from "@coder/verifier/Doubts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Briefing } from "./Briefing.js"
import * as ContextPack from "./ContextPack.js"
import * as Executor from "./Executor.js"
import { firstBaseline } from "./internal/baselines.js"
import { nearestTests } from "./internal/drafts/nearestTests.js"
import { type Draft, testsUnit } from "./internal/drafts/usable.js"
import { acceptedIn, isAllowedChange, judgeTogether } from "./internal/judging/together.js"
import type { PatchUnit, UnitError } from "./PatchUnit.js"
import { keepingTests } from "./Policy.js"
import type { Applied } from "./UnitResult.js"

export { type Draft, judge } from "./internal/drafts/usable.js"

/** The one unit for which a plan's tests are drafted. They may go wherever its units of tests may write, if it has any. */
export const whole = (units: ReadonlyArray<PatchUnit>, task?: string): PatchUnit => {
  const [first] = units
  if (first !== undefined && units.length === 1) return first
  const ofTests = units.filter(({ kind }) => kind === "tests")
  const tested = units.filter(({ kind = "code" }) => kind === "code" || kind === "tests")
  const commands = (of: (unit: PatchUnit) => PatchUnit["after_edit"]) =>
    Arr.dedupeWith(
      units.flatMap((unit) => of(unit) ?? []),
      (a, b) => Check.display(a) === Check.display(b)
    )
  const files = tested.flatMap(({ kind, context_pack }) => (kind === "tests" ? [] : (context_pack?.files ?? [])))
  return {
    patch_id: "drafts",
    goal: task ?? tested.map(({ goal }) => goal).join("\n\n"),
    allowed_files: ["**"],
    forbidden_files: Arr.dedupe((ofTests.length > 0 ? ofTests : units).flatMap((unit) => unit.forbidden_files)),
    acceptance_criteria: [],
    verification_commands: commands((unit) => unit.verification_commands),
    after_edit: commands((unit) => unit.after_edit),
    ...(files.length > 0 && { context_pack: { files } })
  }
}

/** The unit's commands before any test is drafted. A project may have no tests yet. */
export const baseline = (
  unit: PatchUnit,
  options: Pick<Executor.Options<never, never>, "snapshot" | "targets" | "timeout">
): Effect.Effect<Baseline, VerifierError, FileSystem> => firstBaseline({ ...options, units: [unit] })

/** What the author of a draft is shown: the code that the task is about, and the tests nearest to it. */
export const briefing = (unit: PatchUnit, base: Baseline, maxBytes: number): Effect.Effect<Briefing, VerifierError> =>
  Effect.gen(function* () {
    const shared = { snapshot: base.snapshot, task: unit.goal }
    const code = yield* ContextPack.build({ ...shared, unit, maxBytes: maxBytes * 0.65 })
    const sources = code.files.map(({ path }) => path).filter((path) => !belongsToTests(path))
    const nearest = yield* nearestTests(base, unit.goal, sources)
    const pinned = { files: nearest.map((path) => ({ path, reason: "the nearest existing tests" })) }
    // A pack of their own, or the code would crowd them out.
    const tests = yield* ContextPack.build({
      ...shared,
      among: (path) => nearest.includes(path),
      unit: { ...testsUnit(unit), context_pack: pinned },
      maxBytes: maxBytes * 0.35
    })
    const files = [...code.files.filter(({ path }) => !tests.files.some((test) => test.path === path)), ...tests.files]
    const outline = [code.outline, tests.outline].filter((text) => text !== undefined).join("\n")
    return { unit: testsUnit(unit), files, outline, failures: [], draftTests: true }
  })

export interface Options<E, R, A extends Applied> extends Omit<
  Executor.Options<E, R, A>,
  "snapshot" | "targets" | "timeout" | "frozen"
> {
  readonly baseline: Baseline
  readonly draft: Draft
  /** Whether the user accepted the draft. If not, the best result is `unverified`. */
  readonly accepted: boolean
}

const OLD_TESTS_FAIL = new Set(["behaviour-changed", "not-the-code"])

/** To name a file exactly lifts its protection. With a star it may still change, and its drafted tests may not. */
const closed = (unit: PatchUnit, { patch }: Draft): PatchUnit => ({
  ...unit,
  allowed_files: unit.allowed_files.map((allowed) =>
    patch.changes.some(({ path }) => Glob.names([allowed], path)) ? keepingTests(Glob.normalize(allowed)) : allowed
  )
})

/**
 * Carries out the units on the base with the drafted tests. The result's patch holds both, and its baseline's results are
 * those with the tests. The fix must also pass without them, since a test can replace code as it loads.
 */
export const run = <E, R, A extends Applied>(
  options: Options<E, R, A>
): Effect.Effect<Executor.Result<A>, E | UnitError | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const { baseline: base, draft, accepted } = options
    const own = draft.red.flatMap(({ id, status, wholeRun }) => (wholeRun ? [] : [status === "failed" ? id : `${id}*`]))
    const units = options.units.map((unit) => closed(unit, draft))
    const given = new Set(Runs.testsOf(base.results).map(({ id }) => id))
    // Tests that did not load at the base have no ids there either.
    const isAllKnown = Runs.testsOf(base.results).every(({ status }) => status !== "load-error")
    const inner = yield* Executor.run({
      ...options,
      snapshot: draft.snapshot,
      units,
      frozen: {
        draft: draft.patch,
        isDrafted: (id) => isAllKnown && !given.has(id) && base.results.every(({ argv }) => Check.display(argv) !== id)
      },
      targets: base.targets.length === 0 ? [] : [...base.targets, ...own],
      timeout: base.timeout
    })
    const wasGreen = new Set(Runs.testsOf(base.results).flatMap(({ id, status }) => (status === "passed" ? [id] : [])))
    const result: Executor.Result<A> = {
      ...inner,
      baseline: { ...inner.baseline, snapshot: base.snapshot, targets: base.targets },
      patch: yield* base.snapshot.diff(inner.patched),
      // A new test that keeps its file from loading does not make its neighbours evidence.
      evidence: inner.evidence.filter((id) => !wasGreen.has(id)),
      drafted: { patch: draft.patch.diff, accepted }
    }
    if (result.status !== "passed") return result
    const ending = (status: string, note: string, unverified?: Executor.Unverified): Executor.Result<A> => ({
      ...result,
      status,
      note,
      unverified,
      units: result.units.map((unit) => ({
        ...unit,
        status: unit.status === "passed" ? status : unit.status,
        judgement: unit.judgement && {
          ...unit.judgement,
          evidence: unit.judgement.evidence.filter((id) => result.evidence.includes(id))
        }
      }))
    })

    const judged = yield* Effect.either(
      judgeTogether({
        baseline: base,
        changed: result.patched,
        units,
        acceptTests: options.acceptTests,
        accepted: result.verdict.accepted,
        strict: options.strict
      })
    )
    if (Either.isLeft(judged))
      return { ...ending("failed", "the last candidate could not be confirmed"), error: judged.left }
    const found = judged.right.verdict
    // The fix alone has been judged, and a draft only adds. So here these can mean only that it hides a red test.
    const isMasked =
      found.review?.some((item) => OLD_TESTS_FAIL.has(item.kind) && !isAllowedChange(units, item)) === true
    const last = isMasked ? { ...found, needsReview: false, review: [] } : yield* putToUser(found)
    const { passed, failures, review, needsReview } = last
    const verdict = {
      ...result.verdict,
      passed,
      failures,
      review,
      needsReview,
      accepted: acceptedIn([result.verdict, last])
    }
    if (needsReview === true)
      return { ...ending("unverified", "the checks pass, but the patch needs review", "needs-review"), verdict }
    if (!passed) {
      const failed = ending("failed", "the patch does not pass the existing tests without the drafted ones")
      return { ...failed, verdict, evidence: [], repair: repairOf(failures) }
    }
    if (result.evidence.length === 0)
      return { ...ending("unverified", "no drafted test went from red to green", "no-evidence"), verdict }
    const end = accepted
      ? ending("passed", "tests that a model drafted, and the user accepted, went from red to green")
      : ending("unverified", "it passes drafted tests that nobody accepted", "drafts-not-accepted")
    return { ...end, verdict }
  })

/** Says so if a patch that shows nothing by the user's tests has tests of its own that are red without the rest of it. */
export const notingOwnTests = <A extends Applied>(
  result: Executor.Result<A>
): Effect.Effect<Executor.Result<A>, never, FileSystem> =>
  Effect.gen(function* () {
    const { baseline: base, patched: snapshot, results } = result
    if (result.status !== "unverified" || result.unverified === "needs-review" || result.patch.diff === "")
      return result
    const own = yield* Effect.orElseSucceed(
      Judge.redOnOldCode(base, { snapshot, results }, Runs.runnerFrom(base)),
      () => []
    )
    const note = `only the patch's own tests went from red to green, and nobody accepted them: ${listed(own, 3)}`
    return own.length === 0 ? result : { ...result, note, unverified: "own-tests-only" }
  })
