/** Finds a patch that makes a repository's checks pass, as `coder fix` does. */
import { keepWarm } from "@coder/host/Launcher"
import { option } from "@coder/host/Spelling"
import * as Proof from "@coder/patch-units/Proof"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, usage } from "./Errors.js"
import { accepting, programs } from "./Inputs.js"
import type { Delegates } from "./internal/agent.js"
import { apply } from "./internal/apply.js"
import { execute, type Request } from "./internal/execute.js"
import { Input } from "./internal/fixInput.js"
import { FixReport, fixReport } from "./internal/fixReport.js"
import { prepareProofFolder, PROOF_FILES, writeProof } from "./internal/proof.js"
import { recorded } from "./internal/records/recorder.js"
import { ofFix } from "./internal/records/subject.js"
import { snapshotWithoutReport } from "./internal/reportFolder.js"
import * as Secrets from "./internal/secrets.js"
import { unitsOf } from "./internal/units.js"
import type { JobError } from "./JobError.js"
import { RunId, traced } from "./Reports.js"
import * as Resuming from "./Resuming.js"
import * as Search from "./Search.js"

export { Globs, Input } from "./internal/fixInput.js"

/** The shape of the result. */
export const Result = Schema.Struct({ ...FixReport.fields, run_id: RunId, proof: Schema.optional(Proof.Proof) })

/** What `coder fix --json` prints. Trust `patch` only when `passed` is true. */
export type Result = typeof Result.Type

/** The search, and then what was asked to be written. Trouble with either output is the result's `error`. */
const carryOut = (request: Request, delegates: Delegates, started: number) =>
  Effect.gen(function* () {
    const { job } = request
    const execution = yield* execute(request, delegates)
    const { result } = execution
    const found = fixReport(execution, (yield* Clock.currentTimeMillis) - started)
    if (result === undefined || result.error !== undefined) return found

    const report = job.apply === true && result.status === "passed" ? yield* apply(found, request, result) : found
    if (job.reportFolder === undefined && job.includeProof !== true) return report
    return yield* Proof.make(result).pipe(
      Effect.tap((proof) => (job.reportFolder === undefined ? Effect.void : writeProof(job.reportFolder, proof))),
      Effect.match({
        onSuccess: (proof): Result => (job.includeProof === true ? { ...report, proof } : report),
        onFailure: (error): Result => ({ ...report, error: report.error ?? describe(error) })
      })
    )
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
    if (job.draftTests === true && job.refactor === true) {
      return yield* usage(
        `${option("draftTests")} does not go with ${option("refactor")}: it needs a task that changes behaviour.`
      )
    }
    if (job.draftTests === true && job.plan === undefined && (job.task ?? "").trim() === "") {
      return yield* usage(`${option("draftTests")} needs a task to draft them from. Give the report as the task.`)
    }
    yield* keepWarm
    const budget = yield* Layer.build(Search.budget(job.search))
    const started = yield* Clock.currentTimeMillis
    if (job.reportFolder !== undefined) yield* prepareProofFolder(job.reportFolder)
    const snapshot = yield* snapshotWithoutReport(job.directory, job.reportFolder, PROOF_FILES, {
      programs: programs(job),
      kept: true
    })
    const units = yield* unitsOf(job, snapshot)

    return yield* recorded(job, Effect.succeed(ofFix(job, snapshot)), (asked) =>
      Effect.provide(carryOut({ job: asked, units, snapshot }, delegates, started), budget)
    ).pipe(accepting(job), Secrets.masked(yield* Secrets.inRepository(snapshot, job.task?.trim()), delegates))
  }).pipe(Effect.scoped, traced("coder.fix"))
