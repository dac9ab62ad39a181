/** The executor of patch units, with the ladder as its `apply`. */
import { option } from "@coder/host/Spelling"
import { Budget } from "@coder/ladder/Budget"
import * as ContextPack from "@coder/patch-units/ContextPack"
import * as Drafts from "@coder/patch-units/Drafts"
import * as Executor from "@coder/patch-units/Executor"
import type { Work } from "@coder/patch-units/UnitResult"
import * as Baseline from "@coder/referee/Baseline"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { usage } from "../Errors.js"
import type { JobError } from "../JobError.js"
import { spending } from "../Reports.js"
import { search } from "../Search.js"
import type { Delegate, Delegates } from "./agent.js"
import { after, brokenOff } from "./drafts/drafting.js"
import { draftPatch, patchSuspects } from "./drafts/patch.js"
import type { Input } from "./fixInput.js"
import { type Execution, type Search, searchesOf } from "./fixReport.js"
import { contextBytes, patchProposer } from "./patchProposer.js"
import { asStep } from "./planStep.js"

type Job = typeof Input.Type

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
    const fill = job.contextBytes !== undefined
    const briefing = yield* ContextPack.briefing({ unit, baseline, executed, maxBytes, fill })
    const proposer = (delegate: Delegate) =>
      asStep(patchProposer(job, delegate, { snapshot, briefing, maxBytes, verifier, timeout }), briefing)
    return yield* search({ task: unit.goal, proposer, verifier, baseline: briefing.failures }, job.search, delegates)
  })

/** The executor's `apply`: one search for each unit. `drafts` count towards the first one's spending. */
const searching =
  (job: Job, delegates: Delegates, drafts: ReadonlyArray<Search>, earlier = [...drafts]) =>
  (work: Work) =>
    Effect.gen(function* () {
      const isFirst = earlier.length === drafts.length
      const found = yield* searchUnit(job, delegates, work).pipe(after(earlier))
      earlier.push(found)
      const { time } = yield* (yield* Budget).remaining
      const { gens_spent: generations, usage: used } = spending([...(isFirst ? drafts : []), found], 0)
      const spend = {
        generations,
        inputTokens: used.input_tokens,
        outputTokens: used.output_tokens,
        costUsd: used.cost_usd
      }
      return { patch: found.candidate, outOfTime: Duration.isZero(time), spend, search: found }
    })

export interface Request extends Pick<Executor.Options<never, never>, "units" | "snapshot" | "onlyIfRed"> {
  readonly job: Job
}

/** No test can show that documentation was written. */
const isDrafting = (job: Job, units: Request["units"]): boolean =>
  job.draftTests === true && units.some(({ kind }) => kind !== "docs")

const warnOfBudget = (job: Job, units: Request["units"]): Effect.Effect<void> => {
  const least = isDrafting(job, units) ? 1 + units.filter(({ kind }) => kind !== "tests").length : units.length
  return job.plan === undefined || least <= job.search.budget
    ? Effect.void
    : Effect.logWarning(
        `the plan takes at least ${least} generations, and ${option("budget")} is ${job.search.budget}.`
      )
}

/** It fails only when nothing has been spent. */
export const execute = (
  { job, units, snapshot, onlyIfRed }: Request,
  delegates: Delegates
): Effect.Effect<Execution, JobError | VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    yield* Effect.logInfo("Running the checks on an unchanged copy.")
    const options = {
      ...Struct.pick(job, "targets", "refactor", "strict", "acceptTests"),
      snapshot,
      units,
      limits: { max_files_changed: job.maxFiles, max_lines_changed: job.maxLines },
      timeout: Duration.seconds(job.timeout),
      onlyIfRed: onlyIfRed ?? (job.plan === undefined && (job.task ?? "").trim() === "")
    }
    yield* warnOfBudget(job, units)
    if (!isDrafting(job, units)) {
      const result = yield* Executor.run({ ...options, apply: searching(job, delegates, []) })
      return { drafts: [], result: yield* Drafts.notingOwnTests(result) }
    }

    const unit = Drafts.whole(units, job.plan?.task)
    const baseline = yield* Drafts.baseline(unit, options)
    const { searches: drafts, frozen } = yield* draftPatch(job, delegates, { unit, baseline })
    if (frozen === undefined) return { drafts, result: undefined }
    const { tests: draft, accepted } = frozen
    const apply = searching(job, delegates, drafts)
    return yield* Drafts.run({ ...options, baseline, draft, accepted, apply }).pipe(
      Effect.map((result) => ({ drafts, result, suspects: patchSuspects(searchesOf(result), baseline, draft) })),
      Effect.catchTag("VerifierError", (error) =>
        Effect.succeed({ drafts: brokenOff(drafts, error), result: undefined })
      )
    )
  }).pipe(Effect.catchTag("UnitError", ({ message }) => usage(message)))
