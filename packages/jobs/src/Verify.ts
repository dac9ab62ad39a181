/** Runs a folder's checks on a sandboxed copy, as `coder verify` does. */
import { keepWarm } from "@coder/host/Launcher"
import { Sandbox } from "@coder/host/Sandbox"
import { option } from "@coder/host/Spelling"
import * as Commits from "@coder/verifier/Commits"
import * as Memory from "@coder/verifier/Memory"
import type { VerifierError } from "@coder/verifier/Verifier"
import { withPython } from "@coder/verifier/WithPython"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { identity } from "effect/Function"
import * as Schema from "effect/Schema"
import * as Errors from "./Errors.js"
import * as Inputs from "./Inputs.js"
import { defaultCommand } from "./internal/defaultCommand.js"
import { snapshotWithoutReport } from "./internal/reportFolder.js"
import * as Secrets from "./internal/secrets.js"
import { onlyIfChanged } from "./internal/verifyAgain.js"
import { verifyChecks } from "./internal/verifyChecks.js"
import { prepareReportFolder, REPORT_FILES, writeReport } from "./internal/verifyFiles.js"
import { VerifyReport } from "./internal/verifyReport.js"
import type { JobError } from "./JobError.js"
import { traced } from "./Reports.js"
import { Flag, Text } from "./Values.js"

export { type Cause, causes, cure, headline, otherWarnings } from "./internal/verifySummary.js"

/** The shape of the input. */
export const Input = Schema.Struct({
  ...Inputs.repository,
  ...Inputs.acceptance,
  /** The path of a `proof.json` to run again, in place of commands. The folder may hold its base or its result. */
  proof: Schema.optional(Text),
  /** A git commit. The difference between it and the folder is judged: its tests must pass too, as it has them. */
  base: Schema.optional(Text),
  /** With `base`: a file outside the project. A change that passes is kept there, and is the base of later runs. */
  checkpoint: Schema.optional(Text),
  /** With `base`: the files, folders and globs whose change is deliberate. */
  allow: Schema.optional(Schema.Array(Text)),
  /** A concern or a review item fails the change. */
  strict: Schema.optional(Flag),
  /** Runs every check, even one whose result is known from an earlier job. */
  fresh: Schema.optional(Flag),
  /** Where to write `verify.json` and `verify.md`. They are not part of the change. */
  reportFolder: Schema.optional(Text)
})

/** What to check, as plain data. Without `commands`, the project's config files name one. */
export type Input = typeof Input.Encoded

/** The shape of the result. */
export const Result = VerifyReport

/** What `coder verify --json` prints. */
export type Result = typeof Result.Type

const check = (job: typeof Input.Type): Effect.Effect<Result, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { directory, proof, python, checkpoint, allow = [], strict = false } = job
    const commands = (yield* Inputs.argvs(job.commands)).map((argv) => withPython(argv, python))
    const timeout = Duration.seconds(job.timeout)
    if (job.base === undefined && allow.length > 0)
      return yield* Errors.usage(`${option("allow")} needs ${option("base")}, such as HEAD.`)
    if (proof !== undefined) {
      if (commands.length > 0)
        return yield* Errors.usage(`give commands or ${option("proof")}, not both: a proof has its own.`)
      if (job.base !== undefined)
        return yield* Errors.usage(`give ${option("base")} or ${option("proof")}, not both: a proof has its own.`)
      // A Stop hook runs this job often, and loads the code of patch units only if it needs it.
      const { rerunProof } = yield* Effect.promise(() => import("./internal/proof.js"))
      return yield* rerunProof({ file: proof, directory, timeout, strict })
    }
    // Trying the sandbox takes as long as a snapshot, so the two go together, and the checks reuse what it started.
    yield* keepWarm
    const level = yield* Effect.fork(Effect.either((yield* Sandbox).isolation))
    const commit = job.base === undefined ? undefined : yield* Commits.resolve(directory, job.base)
    const snapshot = yield* snapshotWithoutReport(directory, job.reportFolder, Object.values(REPORT_FILES), {
      programs: Inputs.programs(job),
      kept: true
    })
    yield* Memory.restOn(yield* Memory.ofFolder(snapshot))
    yield* Effect.flatten(Fiber.join(level))
    const masked = Secrets.masked(yield* Secrets.inRepository(snapshot))
    if (commit !== undefined) {
      const { verifyChange } = yield* Effect.promise(() => import("./internal/verifyChange.js"))
      return yield* masked(
        verifyChange({ changed: snapshot, commit, commands, python, timeout, allow, strict, checkpoint })
      )
    }
    const chosen =
      commands.length > 0 ? commands : [withPython(yield* defaultCommand(snapshot, Errors.nothingToVerify), python)]
    return yield* masked(verifyChecks({ snapshot, commands: chosen, timeout, strict }))
  }).pipe(Effect.scoped, job.proof === undefined ? onlyIfChanged(job) : identity, Inputs.accepting(job))

/**
 * Runs the commands in order, until one fails. One that cannot work, whatever the code says, gives a result with an `error`.
 *
 * @example Verify.run({ directory: ".", commands: ["pytest -q"], base: "HEAD" })
 */
export const run = (input: Input): Effect.Effect<Result, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* Inputs.read(Input, input)
    if (job.reportFolder === undefined) return yield* check(job)
    yield* prepareReportFolder(job.reportFolder)
    return yield* writeReport(job.reportFolder, yield* check(job))
  }).pipe(traced("coder.verify"))
