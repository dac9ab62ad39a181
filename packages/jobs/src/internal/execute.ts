/** The executor of patch units, with the ladder as its `apply`. */
import * as CodeAgent from "@coder/delegates/CodeAgent"
import * as Edits from "@coder/delegates/Edits"
import { Budget } from "@coder/ladder/Budget"
import * as Baseline from "@coder/patch-units/Baseline"
import * as ContextPack from "@coder/patch-units/ContextPack"
import * as Executor from "@coder/patch-units/Executor"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import * as Proof from "@coder/patch-units/Proof"
import type { Work } from "@coder/patch-units/UnitResult"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import * as Ref from "effect/Ref"
import type { Delegate, Delegates } from "../Delegate.js"
import type { Input } from "../Fix.js"
import type { JobError } from "../JobError.js"
import { usage } from "../unstable/Errors.js"
import { search } from "../unstable/Search.js"
import { isModel } from "./agent.js"
import type { Search } from "./fixReport.js"

type Job = typeof Input.Type

export interface Execution {
  /** One for each unit that was reached. What they spent counts even when the outcome is an error. */
  readonly searches: ReadonlyArray<Search>
  readonly outcome: Either.Either<
    { readonly result: Executor.Result; readonly proof: Proof.Proof },
    JobError | VerifierError
  >
}

/** Half of a model's window, at about three bytes a token, leaves room for the failures and the reply. */
const contextBytes = (job: Job, { model }: Delegates): number | undefined => {
  const tokens = isModel(model) ? model.contextTokens : undefined
  return job.contextBytes ?? (tokens === undefined ? undefined : Math.min(tokens * 1.5, 200_000))
}

const searchUnit = (
  job: Job,
  delegates: Delegates,
  work: Work
): Effect.Effect<Search, VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const { unit, baseline, verifier } = work
    const { snapshot, timeout } = baseline
    const red = Baseline.failures(baseline).length
    const failing = red === 0 ? "the checks pass" : `${red} ${red === 1 ? "check" : "checks"} failing`
    const standing = baseline.results.some(({ timedOut }) => timedOut) ? "timed out" : failing
    yield* Effect.logInfo(`${job.plan === undefined ? "Baseline" : `Unit ${unit.patch_id}`}: ${standing}.`)
    const maxBytes = contextBytes(job, delegates)
    const executed = yield* ContextPack.trace({ baseline, maxBytes })
    const briefing = yield* ContextPack.briefing({ unit, baseline, executed, maxBytes })
    const proposer = (delegate: Delegate) => {
      if (!isModel(delegate)) return delegate.patch({ snapshot, briefing })
      const inToolLoop = delegate.agent === true || (job.agent !== undefined && job.agent.everyModel !== false)
      if (!inToolLoop) return Edits.proposer({ model: delegate, snapshot, briefing, maxBytes })
      return CodeAgent.proposer({ ...job.agent, model: delegate, snapshot, briefing, verifier, timeout })
    }
    return yield* search({ task: unit.goal, proposer, verifier }, job.search, delegates)
  })

export const execute = (
  {
    job,
    units,
    snapshot
  }: { readonly job: Job; readonly units: ReadonlyArray<PatchUnit>; readonly snapshot: Snapshot },
  delegates: Delegates
): Effect.Effect<Execution, never, Budget | FileSystem> =>
  Effect.gen(function* () {
    // The executor's error says nothing of the searches before it, so they are kept as each ends.
    const searches = yield* Ref.make<ReadonlyArray<Search>>([])
    yield* Effect.logInfo("Running the checks on an unchanged copy.")
    const outcome = yield* Executor.run({
      snapshot,
      units,
      targets: job.targets,
      timeout: Duration.seconds(job.timeout),
      refactor: job.refactor,
      strict: job.strict,
      onlyIfRed: job.plan === undefined && (job.task ?? "").trim() === "",
      apply: (work) =>
        searchUnit(job, delegates, work).pipe(
          Effect.tap((found) => Ref.update(searches, (earlier) => [...earlier, found])),
          Effect.zip(Effect.flatMap(Budget, ({ remaining }) => remaining)),
          Effect.map(([{ candidate, gensSpent, usage }, { time }]) => ({
            patch: candidate,
            outOfTime: Duration.isZero(time),
            spend: { generations: gensSpent, ...usage }
          }))
        )
    }).pipe(
      Effect.catchTag("UnitError", ({ message }) => usage(message)),
      Effect.flatMap((result) => Effect.map(Proof.make(result), (proof) => ({ result, proof }))),
      Effect.either
    )
    return { searches: yield* Ref.get(searches), outcome }
  })
