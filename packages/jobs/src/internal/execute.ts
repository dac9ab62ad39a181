/** The executor of patch units, with the ladder as its `apply`. */
import { Budget } from "@coder/ladder/Budget"
import * as ContextPack from "@coder/patch-units/ContextPack"
import * as Drafts from "@coder/patch-units/Drafts"
import * as Executor from "@coder/patch-units/Executor"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import * as Proof from "@coder/patch-units/Proof"
import type { Work } from "@coder/patch-units/UnitResult"
import * as Baseline from "@coder/referee/Baseline"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Ref from "effect/Ref"
import { describe, usage } from "../Errors.js"
import type { JobError } from "../JobError.js"
import { spending } from "../Reports.js"
import { search } from "../Search.js"
import type { Delegate, Delegates } from "./agent.js"
import { after } from "./drafts/drafting.js"
import { draftPatch, patchSuspects } from "./drafts/patch.js"
import type { Input } from "./fixInput.js"
import { brokenOffReport, type Ended, type FixReport, fixReport, noTestsReport, type Search } from "./fixReport.js"
import { contextBytes, patchProposer } from "./patchProposer.js"

type Job = typeof Input.Type

export interface Execution {
  /** One for each unit that was reached. What they spent counts even when the outcome is an error. */
  readonly searches: ReadonlyArray<Search>
  /** Those for the tests, which came first. */
  readonly drafts: ReadonlyArray<Search>
  /** Undefined if no draft of the tests was usable. */
  readonly outcome: Either.Either<Ended | undefined, JobError | VerifierError>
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
    const proposer = (delegate: Delegate) =>
      patchProposer(job, delegate, { snapshot, briefing, maxBytes, verifier, timeout })
    return yield* search({ task: unit.goal, proposer, verifier }, job.search, delegates)
  })

/** Says so if a patch that shows nothing by the user's tests has a test of its own that does. */
const withOwnTests = (result: Executor.Result) =>
  Effect.gen(function* () {
    const own = result.status === "unverified" ? yield* Drafts.ownTests(result) : []
    if (own.length === 0) return { result, evidence: result.status === "unverified" ? null : "given" }
    const named = own.slice(0, 3).join(", ") + (own.length > 3 ? ` and ${own.length - 3} more` : "")
    const note = `unverified: only the patch's own tests went from red to green, and nobody accepted them: ${named}`
    return { result: { ...result, note }, evidence: "drafted" }
  })

interface Request extends Pick<Executor.Options<never, never>, "units" | "snapshot" | "onlyIfRed"> {
  readonly job: Job
}

export const execute = (
  { job, units, snapshot, onlyIfRed }: Request,
  delegates: Delegates
): Effect.Effect<Execution, never, Budget | FileSystem> =>
  Effect.gen(function* () {
    // The executor's error says nothing of the searches before it, so they are kept as each ends.
    const searches = yield* Ref.make<ReadonlyArray<Search>>([])
    const drafts = yield* Ref.make<ReadonlyArray<Search>>([])
    yield* Effect.logInfo("Running the checks on an unchanged copy.")
    const options = {
      snapshot,
      units,
      targets: job.targets,
      timeout: Duration.seconds(job.timeout),
      refactor: job.refactor,
      strict: job.strict,
      onlyIfRed: onlyIfRed ?? (job.plan === undefined && (job.task ?? "").trim() === ""),
      apply: (work: Work) =>
        Effect.gen(function* () {
          const earlier = yield* drafts
          const found = yield* searchUnit(job, delegates, work).pipe(after(earlier))
          yield* Ref.update(searches, Arr.append(found))
          const { time } = yield* (yield* Budget).remaining
          const { gens_spent: generations, usage } = spending([...earlier, found], 0)
          const spend = {
            generations,
            inputTokens: usage.input_tokens,
            outputTokens: usage.output_tokens,
            costUsd: usage.cost_usd
          }
          return { patch: found.candidate, outOfTime: Duration.isZero(time), spend }
        })
    }

    const withDrafts = (unit: PatchUnit) =>
      Effect.gen(function* () {
        const baseline = yield* Drafts.baseline(unit, options)
        const { searches: spent, frozen } = yield* draftPatch(job, delegates, { unit, baseline })
        yield* Ref.set(drafts, spent)
        if (frozen === undefined) return undefined
        const { tests: draft, accepted } = frozen
        const result = yield* Drafts.run({ ...options, unit, baseline, draft, accepted })
        return { result, evidence: "drafted", suspects: patchSuspects(yield* searches, baseline, draft) }
      })

    const [unit] = units
    const outcome = yield* Effect.gen(function* () {
      const ended =
        job.draftTests === true && unit !== undefined
          ? yield* withDrafts(unit)
          : yield* Effect.flatMap(Executor.run(options), withOwnTests)
      return ended && { ...ended, proof: yield* Proof.make(ended.result) }
    }).pipe(
      Effect.catchTag("UnitError", ({ message }) => usage(message)),
      Effect.either
    )
    return { drafts: yield* drafts, searches: yield* searches, outcome }
  })

export const reportOf = ({ drafts, searches, outcome }: Execution, elapsedMs: number): FixReport => {
  if (Either.isRight(outcome)) {
    return outcome.right ? fixReport(outcome.right, { drafts, searches }, elapsedMs) : noTestsReport(drafts, elapsedMs)
  }
  // A draft is no candidate for the fix.
  const spent = [...drafts.map((draft) => ({ ...draft, candidate: undefined })), ...searches]
  return brokenOffReport(describe(outcome.left), spent, elapsedMs)
}
