/** A task that asks for a patch to a repository. */
import type { Budget } from "@coder/ladder/Budget"
import * as Executor from "@coder/patch-units/Executor"
import * as Commits from "@coder/verifier/Commits"
import * as Patch from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Workspace from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { usage } from "../../Errors.js"
import * as Inputs from "../../Inputs.js"
import type { JobError } from "../../JobError.js"
import * as Search from "../../Search.js"
import { Flag, Text } from "../../Values.js"
import type { Delegates } from "../agent.js"
import { execute } from "../execute.js"
import { fixReport } from "../fixReport.js"
import { withoutFiles } from "../reportFolder.js"
import * as Secrets from "../secrets.js"
import { unitsOf } from "../units.js"
import { onReference, type Outcome, type Tried, unscored, withCandidates } from "./outcome.js"

export const Input = Schema.Struct({
  ...Inputs.repository,
  /** Default: make the checks pass. */
  task: Schema.optional(Text),
  /** Default: the folder as it is. What is installed in the folder serves either way. */
  commit: Schema.optional(Text),
  /** A diff to apply first, such as the task's tests. */
  patch: Schema.optional(Text),
  /** The test ids that must pass. Other tests that were red may stay red. */
  targets: Schema.optional(Schema.Array(Text)),
  /** A diff that is known to be right. No model sees it. */
  reference: Schema.optional(Text),
  /** Files that would give the answer away, should they lie in the folder. Copies lack them. */
  hidden: Schema.optional(Schema.Array(Text)),
  strict: Schema.optional(Flag),
  search: Search.field
})
type Job = typeof Input.Type

/** `fix` calls this a pass, but to count it would credit a model with a task that asked nothing. */
const ALREADY_GREEN = unscored({ kind: "tests-broken", message: "its checks pass before any change" })

const patched = (snapshot: Workspace.Snapshot, field: string, diff = "") =>
  diff.trim() === ""
    ? Effect.succeed(snapshot)
    : Effect.mapError(snapshot.patched(diff), (error) =>
        error.reason === "conflict" ? usage(`its ${field}: ${error.message}`) : error
      )

const prepare = (job: Job) =>
  Effect.gen(function* () {
    const commit = job.commit === undefined ? undefined : yield* Commits.resolve(job.directory, job.commit)
    const present = yield* Workspace.snapshot(job.directory)
    const base = commit === undefined ? present : yield* Commits.snapshotAt(present, commit)
    const snapshot = yield* patched(yield* withoutFiles(base, job.hidden ?? []), "patch", job.patch)
    return { snapshot, units: yield* unitsOf(job, snapshot) }
  })

export const attempt = (
  job: Job,
  delegates: Delegates
): Effect.Effect<Tried, JobError | VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const started = yield* Clock.currentTimeMillis
    const { snapshot, units } = yield* prepare(job)
    return yield* Effect.gen(function* () {
      const execution = yield* execute({ job, snapshot, units, onlyIfRed: true }, delegates)
      const elapsed = (yield* Clock.currentTimeMillis) - started
      const search = execution.result?.applied[0]?.search
      if (search === undefined) return { outcome: ALREADY_GREEN }
      const report = fixReport(execution, elapsed)
      const attempts = withCandidates(search.attempts, ({ diff }) => diff)
      return { outcome: { ...report, holdout: null, attempts }, search }
    }).pipe(Secrets.masked(yield* Secrets.inRepository(snapshot, job.task), delegates))
  }).pipe(Effect.scoped)

/** The reference meets the same policy and checks as a model's patch. */
export const judge = (job: Job, diff: string): Effect.Effect<Outcome, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const started = yield* Clock.currentTimeMillis
    const { snapshot, units } = yield* prepare(job)
    const fixed = yield* patched(snapshot, "reference", diff)
    const patch = fixed === snapshot ? Patch.empty : yield* snapshot.diff(fixed)
    const { targets, strict } = job
    const options = { snapshot, units, targets, strict, timeout: Duration.seconds(job.timeout), onlyIfRed: true }
    const result = yield* Executor.run({ ...options, apply: () => Effect.succeed({ patch }) }).pipe(
      Effect.catchTag("UnitError", ({ message }) => usage(message))
    )
    if (result.applied.length === 0) return ALREADY_GREEN
    if (result.error !== undefined) return yield* result.error
    const report = fixReport(
      { drafts: [], result: { ...result, applied: [] } },
      (yield* Clock.currentTimeMillis) - started
    )
    const outcome = Effect.succeed({ ...report, ...onReference(report, diff) })
    return yield* Secrets.masked(yield* Secrets.inRepository(snapshot))(outcome)
  }).pipe(Effect.scoped)
