/** The command for a job that was given none. */
import * as Check from "@coder/verifier/Check"
import { testCommand } from "@coder/verifier/TestCommand"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Argv } from "../Inputs.js"
import type { JobError } from "../JobError.js"

/** Takes it from the snapshot's config files, and says which. `refuse` gets the likely ones as a sentence, or "". */
export const defaultCommand = (
  snapshot: Snapshot,
  refuse: (likely: string) => JobError
): Effect.Effect<Argv, JobError | VerifierError> =>
  Effect.gen(function* () {
    const choice = yield* testCommand(snapshot)
    if (Either.isLeft(choice)) {
      const likely = choice.left.map(({ argv, source }) => `\`${Check.display(argv)}\` (${source})`)
      return yield* refuse(likely.length === 0 ? "" : ` Likely: ${likely.join(", ")}.`)
    }
    const { argv, source } = choice.right
    yield* Effect.logInfo(`No command was given, so using \`${Check.display(argv)}\`, from ${source}.`)
    return argv
  })
