/** Finds a patch that makes a repository's checks pass, as `coder fix` does. */
import { Mask } from "@coder/host/Mask"
import type { Budget } from "@coder/ladder/Budget"
import * as Plan from "@coder/patch-units/Plan"
import * as Proof from "@coder/patch-units/Proof"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type { Delegates } from "./Delegate.js"
import { describe, usage } from "./Errors.js"
import * as Inputs from "./Inputs.js"
import { apply } from "./internal/apply.js"
import { execute, reportOf } from "./internal/execute.js"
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
import { count, Flag, Text } from "./Values.js"

const Globs = Schema.optional(Schema.Array(Text))

/** The shape of the input. */
export const Input = Schema.Struct({
  ...Inputs.repository,
  /** Default: make the checks pass. */
  task: Schema.optional(Text),
  ...Inputs.drafts,
  /** Units to carry out in place of the task. `commands` run beside each unit's own. */
  plan: Schema.optional(Plan.Plan),
  /** Without a plan these are all that may change. With one, they are added to each unit. */
  allow: Globs,
  forbid: Globs,
  /** The test ids that must pass. Other tests that were red may stay red. */
  targets: Globs,
  maxFiles: Schema.optional(count(1)),
  maxLines: Schema.optional(count(1)),
  /** Green staying green is the goal. */
  refactor: Schema.optional(Flag),
  /** A candidate that passes with a concern fails instead, and the search goes on. */
  strict: Schema.optional(Flag),
  /** Present when models are to work through the built-in tool loop. `{}` takes its defaults. */
  agent: Schema.optional(
    Schema.Struct({
      shell: Schema.optional(Flag),
      maxTurns: Schema.optional(count(1)),
      goal: Schema.optional(Text),
      /** With `false`, only the models that have `agent: true` do. */
      everyModel: Schema.optional(Flag)
    })
  ),
  /** How much of the repository a model is shown. */
  contextBytes: Schema.optional(count(1)),
  /** Writes the patch to the folder, if it passed. */
  apply: Schema.optional(Flag),
  /** Where to write `proof.json`, `proof.md` and `patch.diff`. They are not part of the base. */
  reportFolder: Schema.optional(Text),
  /** Puts the proof in the result. */
  includeProof: Schema.optional(Flag),
  search: Search.field
})

/** What to fix, as plain data. It needs a `directory`. Without `commands`, the project's config files name one. */
export type Input = typeof Input.Encoded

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
