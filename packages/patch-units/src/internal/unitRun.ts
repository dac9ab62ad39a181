/** One unit, from `apply` to the confirmation of its patch. */
import { aligned } from "@coder/referee/ChangingIds"
import * as Comparison from "@coder/referee/Comparison"
import * as Repair from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import * as Verdict from "@coder/verifier/Verdict"
import type { Verifier, VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Hooks, Judgement, UnitResult } from "../UnitResult.js"
import * as AlreadyRed from "./judging/alreadyRed.js"
import * as RedTests from "./judging/redTests.js"
import * as Stages from "./judging/stages.js"
import * as UnitVerifier from "./judging/unitVerifier.js"

const refuse = (judgement: Judgement, findings: ReadonlyArray<Repair.Finding>): Judgement => ({
  ...judgement,
  verdict: { ...judgement.verdict, passed: false, failures: Repair.feedback(findings) },
  evidence: [],
  repair: findings[0] && Repair.of(findings[0])
})

/** A test that fails only sometimes goes from red to green with any patch, so the red has to be seen twice. */
const isRedAgain = (stage: RedTests.Stage, judgement: Judgement): Effect.Effect<boolean, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline } = stage
    // Neither a second wait for a timeout nor a second compile error would tell anything new.
    if (baseline.results.some((result) => result.timedOut)) return true
    if (Runs.testsOf(baseline.results).some((test) => test.status === "load-error")) return true
    const isMended = (before: Check.Result): boolean =>
      judgement.results
        .filter(({ argv }) => Check.display(argv) === Check.display(before.argv))
        .some((after) => Comparison.evidence(aligned(before, after), after, baseline.targets).length > 0)
    if (RedTests.redTwice(stage).some(isMended)) return true
    const commands = stage.steps.map(({ before }) => before.argv)
    return (yield* Runs.run(baseline.snapshot, { commands, timeout: baseline.timeout })).results.some(isMended)
  })

/** The failures of a whole run, if all of them had passed in the quick stage, and fail there without the patch. */
const wavering = (stage: RedTests.Stage, { judgement, quick, ranWhole }: Stages.Trial): ReadonlyArray<string> => {
  if (!ranWhole || quick?.findings.length !== 0) return []
  const green = Stages.greenIn(quick.results)
  const wholeSteps = stage.steps.flatMap(({ before, narrowed }) => (narrowed === undefined ? [before] : []))
  const compared = new Set([
    ...Runs.testsOf([...RedTests.redTwice(stage), ...wholeSteps]).map(({ id }) => id),
    ...wholeSteps.map(({ argv }) => Check.display(argv))
  ])
  const failing = Verdict.failing(judgement.verdict)
  const isOwn = judgement.repair?.kind === "new-tests-only"
  return !isOwn && failing.every((id) => green.has(id) && compared.has(id)) ? failing : []
}

const withWarning = (judgement: Judgement, warning: string): Judgement => ({
  ...judgement,
  verdict: { ...judgement.verdict, warnings: [...(judgement.verdict.warnings ?? []), warning] }
})

export const runUnit = <E, R>(
  options: UnitVerifier.Options,
  hooks: Hooks<E, R>
): Effect.Effect<UnitResult, E | VerifierError, R | FileSystem> =>
  Effect.gen(function* () {
    const { unit, baseline } = options
    const stages = Stages.make(options)
    const verifier: Verifier<Patch, FileSystem> = {
      verify: (candidate) => Effect.map(stages.judge(candidate), ({ judgement }) => judgement.verdict),
      fingerprint: (candidate) => candidate.diff
    }
    const { patch, spend, outOfTime } = yield* hooks.apply({ unit, baseline, verifier })
    const end = (status: string, judgement?: Judgement): UnitResult => ({
      unit,
      status,
      baseline,
      judgement,
      spend
    })
    if (patch === undefined) return end("failed")
    const flaky = (judgement: Judgement, ids: ReadonlyArray<string>, why: string): UnitResult =>
      end(
        "flaky",
        refuse(
          judgement,
          ids.map((id) => ({ kind: "flaky", id, message: `${id} ${why}` }))
        )
      )
    const refusal = (candidate: Patch): Effect.Effect<Judgement | undefined, E | VerifierError, R | FileSystem> =>
      Effect.gen(function* () {
        if (hooks.postVerify === undefined) return undefined
        const inspected = yield* UnitVerifier.judge({ ...options, skipCommands: true }, candidate)
        if (!inspected.verdict.passed) return inspected
        const message = yield* hooks.postVerify(inspected.patch, unit)
        return message === undefined
          ? undefined
          : refuse(inspected, [{ kind: "post-verify", id: "post-verify", message }])
      })

    const tried = stages.known(patch)
    const best = tried === undefined || outOfTime === true ? tried : yield* stages.best(tried)
    const refused =
      best?.judgement.verdict.passed === false ? undefined : yield* refusal(best?.judgement.patch ?? patch)
    if (refused !== undefined) return end("failed", refused)
    const trial = best ?? (yield* Effect.flatMap(stages.judge(patch), stages.best))
    const { judgement } = trial
    if (trial.quick === undefined) return end("failed", judgement)

    const stage = yield* stages.redTests
    if (judgement.verdict.passed) {
      if (judgement.evidence.length === 0 || (yield* isRedAgain(stage, judgement))) return end("passed", judgement)
      return flaky(judgement, judgement.evidence, "failed once without the patch, then passed without it")
    }
    const unsteady = wavering(stage, trial)
    if (unsteady.length > 0) return flaky(judgement, unsteady, "passed once with the patch, and failed on another copy")
    const split = AlreadyRed.split(baseline, judgement.results)
    return end("failed", split === undefined ? judgement : withWarning(judgement, AlreadyRed.warning(split)))
  }).pipe(Effect.withSpan("Executor.unit"))
