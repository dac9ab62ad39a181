/** Runs a folder's checks on a sandboxed copy, as `coder verify` does. */
import * as Verification from "@coder/sentinel/Verification"
import { withPython } from "@coder/verifier/unstable/Languages"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Workspace from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { defaultCommand } from "./internal/defaultCommand.js"
import { VerifyReport, verifyReport } from "./internal/verifyReport.js"
import type { JobError } from "./JobError.js"
import * as Errors from "./unstable/Errors.js"
import * as Inputs from "./unstable/Inputs.js"
import { Text } from "./unstable/Values.js"

/** The shape of the input. */
export const Input = Schema.Struct({
  ...Inputs.repository,
  /** The path of a `proof.json` to run again, in place of commands. The folder may hold its base or its result. */
  proof: Schema.optional(Text)
})

/** What to check, as plain data. Without `commands`, the project's config files name one. */
export type Input = typeof Input.Encoded

/** The shape of the result. */
export const Result = VerifyReport

/** What `coder verify --json` prints. */
export type Result = typeof Result.Type

/**
 * Runs the commands in order, until one fails. One that cannot work, whatever the code says, gives a result with an `error`.
 *
 * @example Verify.run({ directory: ".", commands: ["pytest -q"] })
 */
export const run = (input: Input): Effect.Effect<Result, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { directory, proof, python, ...job } = yield* Inputs.read(Input, input)
    const commands = (yield* Inputs.argvs(job.commands)).map((argv) => withPython(argv, python))
    const timeout = Duration.seconds(job.timeout)
    if (proof !== undefined) {
      if (commands.length > 0) return yield* Errors.usage("give commands or --proof, not both: a proof has its own.")
      // A Stop hook runs this job often, and never needs the code of patch units.
      const { rerunProof } = yield* Effect.promise(() => import("./internal/proof.js"))
      return yield* rerunProof({ file: proof, directory, timeout })
    }
    const snapshot = yield* Workspace.snapshot(directory)
    const chosen =
      commands.length > 0 ? commands : [withPython(yield* defaultCommand(snapshot, Errors.nothingToVerify), python)]
    return verifyReport(yield* Verification.run(snapshot, { commands: chosen, timeout }))
  }).pipe(Effect.scoped)
