/** Finds a patch that makes a repository's checks pass, as `coder fix` does. */
import { Mask } from "@coder/host/Mask"
import type { Budget } from "@coder/ladder/Budget"
import * as Proof from "@coder/patch-units/Proof"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, usage } from "./Errors.js"
import type { Delegates } from "./internal/agent.js"
import { apply } from "./internal/apply.js"
import { execute, reportOf } from "./internal/execute.js"
import { Input } from "./internal/fixInput.js"
import { FixReport } from "./internal/fixReport.js"
import { prepareProofFolder, PROOF_FILES, writeProof } from "./internal/proof.js"
import { recorded } from "./internal/records/recorder.js"
import { ofFix } from "./internal/records/subject.js"
import { snapshotWithoutReport } from "./internal/reportFolder.js"
import * as Secrets from "./internal/secrets.js"
import { unitsOf } from "./internal/units.js"
import type { JobError } from "./JobError.js"
import { RunId } from "./Reports.js"
import * as Resuming from "./Resuming.js"
import * as Search from "./Search.js"

export { Globs, Input } from "./internal/fixInput.js"

/** The shape of the result. */
export const Result = Schema.Struct({ ...FixReport.fields, run_id: RunId, proof: Schema.optional(Proof.Proof) })

/** What `coder fix --json` prints. Trust `patch` only when `passed` is true. */
export type Result = typeof Result.Type

const saveProof = (
  report: FixReport,
  folder: string,
  proof: Proof.Proof
): Effect.Effect<FixReport, never, Mask | FileSystem> =>
  Effect.match(writeProof(folder, proof), {
    onSuccess: () => report,
    onFailure: (error) => ({ ...report, error: report.error ?? describe(error) })
  })

const carryOut = (
  work: Parameters<typeof execute>[0],
  delegates: Delegates,
  started: number
): Effect.Effect<Result, JobError | VerifierError, Budget | Mask | FileSystem> =>
  Effect.gen(function* () {
    const { job } = work
    const execution = yield* execute(work, delegates)
    const { drafts, searches, outcome } = execution
    if (Either.isLeft(outcome) && drafts.length + searches.length === 0) return yield* outcome.left
    let report = reportOf(execution, (yield* Clock.currentTimeMillis) - started)
    if (Either.isLeft(outcome) || outcome.right === undefined) return report

    const { result, proof } = outcome.right
    if (job.apply === true && result.status === "passed") report = yield* apply(report, work, result)
    if (job.reportFolder !== undefined) report = yield* saveProof(report, job.reportFolder, proof)
    return job.includeProof === true ? { ...report, proof } : report
  })

/**
 * Works on private copies, under a budget of its own that also debits any budget around it. It fails only when nothing
 * has been spent: later trouble is the result's `error`.
 *
 * @example Fix.run({ directory: ".", commands: ["pytest -q"], apply: true }, { model })
 */
export const run = (input: Input, delegates: Delegates): Effect.Effect<Result, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* Resuming.read(Input, "fix", input)
    if (job.draftTests === true && (job.plan !== undefined || job.refactor === true)) {
      return yield* usage(
        "--draft-tests goes with neither --plan nor --refactor: it needs one task that changes behaviour."
      )
    }
    if (job.draftTests === true && (job.task ?? "").trim() === "") {
      return yield* usage("--draft-tests needs a task to draft them from. Give the report, or --task-file.")
    }
    const budget = yield* Layer.build(Search.budget(job.search))
    const started = yield* Clock.currentTimeMillis
    if (job.reportFolder !== undefined) yield* prepareProofFolder(job.reportFolder)
    const snapshot = yield* snapshotWithoutReport(job.directory, job.reportFolder, PROOF_FILES)
    const units = yield* unitsOf(job, snapshot)

    return yield* recorded(job, Effect.succeed(ofFix(job, snapshot)), (asked) =>
      Effect.provide(carryOut({ job: asked, units, snapshot }, delegates, started), budget)
    ).pipe(Secrets.masked(yield* Secrets.inRepository(snapshot, job.task?.trim()), delegates))
  }).pipe(Effect.scoped)
