/** One unit, from `apply` to the confirmation of its patch. */
import * as Baseline from "@coder/referee/Baseline"
import { type Objection, objection } from "@coder/referee/Objection"
import { redToGreen } from "@coder/referee/RedToGreen"
import * as Runs from "@coder/referee/Runs"
import * as Check from "@coder/verifier/Check"
import { putToUser } from "@coder/verifier/Doubts"
import type { Patch } from "@coder/verifier/Patch"
import * as Verdict from "@coder/verifier/Verdict"
import type { Verifier, VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { mayBeDone } from "../Briefing.js"
import type { Hooks, Judgement, UnitResult } from "../UnitResult.js"
import * as AlreadyRed from "./judging/alreadyRed.js"
import { inspect } from "./judging/inspection.js"
import * as RedTests from "./judging/redTests.js"
import * as Share from "./judging/share.js"
import * as Stages from "./judging/stages.js"

/** A test that fails only sometimes goes from red to green with any patch, so the red has to be seen twice. */
const isRedAgain = (stage: RedTests.Stage, judgement: Judgement): Effect.Effect<boolean, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline } = stage
    // Tests that the patch changed were seen in both forms on both sources.
    if (stage.steps.length === 0) return true
    // Neither a second wait for a timeout nor a second compile error would tell anything new.
    if (baseline.results.some((result) => result.timedOut)) return true
    if (Runs.testsOf(baseline.results).some((test) => test.status === "load-error")) return true
    const isMended = (before: Check.Result): boolean => {
      const after = judgement.results.filter(({ argv }) => Check.display(argv) === Check.display(before.argv))
      return redToGreen([before], after, baseline).length > 0
    }
    if (RedTests.redTwice(stage).some(isMended)) return true
    const commands = stage.steps.map(({ before }) => before.argv)
    return (yield* Runs.run(baseline.snapshot, { commands, timeout: baseline.timeout })).results.some(isMended)
  })

/** The failures of the judge's run, if each had just passed with the same patch among the red tests. */
const passedOnlyOnce = (stage: RedTests.Stage, { judgement, quick, metJudge }: Stages.Trial): ReadonlyArray<string> => {
  if (!metJudge || quick?.objections.length !== 0 || !judgement.results.some(Runs.fails)) return []
  const green = new Set([
    ...Runs.testsOf(quick.results).flatMap(({ id, status }) => (status === "passed" ? [id] : [])),
    ...quick.results.flatMap(({ argv, exitCode, tests }) =>
      exitCode === 0 && tests === null ? [Check.display(argv)] : []
    )
  ])
  const wholeSteps = stage.steps.flatMap(({ before, narrowed }) => (narrowed === undefined ? [before] : []))
  const compared = new Set([
    ...Runs.testsOf([...RedTests.redTwice(stage), ...wholeSteps]).map(({ id }) => id),
    ...wholeSteps.map(({ argv }) => Check.display(argv))
  ])
  const failing = Verdict.failing(judgement.verdict)
  return failing.every((id) => green.has(id) && compared.has(id)) ? failing : []
}

const refused = (patch: Patch, failures: ReadonlyArray<Objection>, earlier?: Judgement): Judgement => ({
  patch,
  results: earlier?.results ?? [],
  evidence: [],
  verdict: {
    tests: { passed: 0, failed: failures.length, skipped: 0 },
    ...earlier?.verdict,
    passed: false,
    needsReview: false,
    review: [],
    failures
  }
})

/** The caller's own check, on the patch as it was observed. A patch that breaks the policy is not put to it. */
const postVerified = <E, R>(options: Stages.Options, { postVerify }: Hooks<E, R>, candidate: Patch) =>
  Effect.gen(function* () {
    if (postVerify === undefined) return undefined
    const { patch, objections } = yield* inspect(options, candidate)
    const message = objections.length > 0 ? undefined : yield* postVerify(patch, options.unit)
    return message === undefined ? undefined : refused(patch, [objection("post-verify", "post-verify", message)])
  })

const DONE: Verdict.Verdict = { passed: true, tests: { passed: 0, failed: 0, skipped: 0 }, failures: [] }

export const runUnit = <E, R>(
  options: Stages.Options,
  hooks: Hooks<E, R>
): Effect.Effect<UnitResult, E | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const { unit, baseline, share } = options
    const stages = Stages.make(options)
    const own = share === undefined ? baseline : Share.view(share, baseline)
    const saysDone = ({ diff }: Patch): boolean => diff === "" && mayBeDone({ unit, failures: Baseline.failures(own) })
    const verdictOf = Effect.map(({ judgement }: Stages.Trial) => judgement.verdict)
    const verifier: Verifier<Patch, FileSystem> = {
      verify: (candidate) => (saysDone(candidate) ? Effect.succeed(DONE) : verdictOf(stages.quickly(candidate))),
      recheck: (candidate) => verdictOf(stages.fully(candidate)),
      fingerprint: (candidate) => candidate.diff
    }
    const { patch, spend, outOfTime } = yield* hooks.apply({ unit, baseline: own, verifier })
    const end = (status: string, judgement?: Judgement): UnitResult => ({ unit, status, baseline, judgement, spend })
    if (patch === undefined) return end("failed")
    if (saysDone(patch)) return end("nothing-to-do")

    const settle = outOfTime === true ? stages.quickly(patch) : stages.fully(patch)
    const hasFailed = stages.known(patch) !== undefined && !Verdict.isGreen((yield* settle).judgement.verdict)
    const vetoed = hasFailed ? undefined : yield* postVerified(options, hooks, patch)
    if (vetoed !== undefined) return end("failed", vetoed)
    const trial = yield* settle
    const { judgement } = trial
    if (trial.quick === undefined) return end("failed", judgement)

    const stage = yield* stages.redTests
    const flaky = (ids: ReadonlyArray<string>, why: string): UnitResult =>
      end(
        "flaky",
        refused(
          judgement.patch,
          ids.map((id) => objection("flaky", id, `${id} ${why}`)),
          judgement
        )
      )
    if (Verdict.isGreen(judgement.verdict)) {
      if (judgement.evidence.length > 0 && !(yield* isRedAgain(stage, judgement)))
        return flaky(judgement.evidence, "failed once without the patch, then passed without it")
      const verdict = yield* putToUser(judgement.verdict)
      return end(verdict.passed ? "passed" : "unverified", { ...judgement, verdict })
    }
    const unsteady = passedOnlyOnce(stage, trial)
    if (unsteady.length > 0) return flaky(unsteady, "passed once with the patch, and failed on another copy")
    const split = share ? undefined : AlreadyRed.split(baseline, judgement.results)
    const warnings = [
      ...(judgement.verdict.warnings ?? []),
      ...(split === undefined ? [] : [AlreadyRed.warning(split)])
    ]
    return end("failed", { ...judgement, verdict: { ...judgement.verdict, warnings } })
  }).pipe(Effect.withSpan("coder.unit", { attributes: { "coder.unit": options.unit.patch_id } }))
