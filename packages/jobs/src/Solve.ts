/** Writes one module that passes its tests, as `coder solve` does. */
import { option } from "@coder/host/Spelling"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { usage } from "./Errors.js"
import { accepting } from "./Inputs.js"
import type { Delegates } from "./internal/agent.js"
import { solveWithDrafts } from "./internal/drafts/solve.js"
import { recorded } from "./internal/records/recorder.js"
import { ofSolve } from "./internal/records/subject.js"
import * as Secrets from "./internal/secrets.js"
import { solve, SolveReport } from "./internal/solve.js"
import { Input } from "./internal/solveInput.js"
import type { JobError } from "./JobError.js"
import { RunId, traced } from "./Reports.js"
import * as Resuming from "./Resuming.js"
import * as Search from "./Search.js"

export { Input } from "./internal/solveInput.js"

/** The shape of the result. */
export const Result = Schema.Struct({ ...SolveReport.fields, run_id: RunId })

/** What `coder solve --json` prints. Trust `solution` only when `passed` is true. */
export type Result = typeof Result.Type

/**
 * Searches under a budget of its own, which also debits any budget around it. It fails only when nothing has been spent.
 *
 * @example Solve.run({ task: "Implement add(a, b).", tests }, { model })
 */
export const run = (input: Input, delegates: Delegates): Effect.Effect<Result, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* Resuming.read(Input, "solve", input)
    if (job.task.trim() === "") return yield* usage("there is no task. Say what to write.")
    if (job.draftTests === true && job.tests !== undefined) {
      return yield* usage(`give ${option("tests")} or ${option("draftTests")}, not both: your tests decide.`)
    }
    return yield* recorded(job, ofSolve(job), (job) =>
      Effect.provide(
        job.draftTests === true
          ? solveWithDrafts(job, delegates)
          : Effect.map(solve(job, delegates), ({ report }) => report),
        Search.budget(job.search)
      )
    ).pipe(accepting(job), Secrets.masked(Secrets.inModule(job), delegates))
  }).pipe(traced("coder.solve"))
