/** The job behind `coder plan` and the `coder_plan` tool. */
import * as ContextPack from "@coder/patch-units/ContextPack"
import type { Plan } from "@coder/patch-units/Plan"
import * as Planner from "@coder/patch-units/Planner"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Workspace from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Errors from "./Errors.js"
import type { Argv } from "./Inputs.js"
import type { JobError } from "./JobError.js"

export interface PlanJob {
  readonly directory: string
  readonly task: string
  readonly commands: ReadonlyArray<Argv>
}

const HINTS = 8

/** Reads the folder and runs nothing. */
export const plan = (job: PlanJob): Effect.Effect<Plan, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const task = job.task.trim()
    if (task === "")
      return yield* Errors.usage('there is no task. Say what to change, as in: coder plan "add retries, with tests"')
    const { files } = yield* ContextPack.build({ snapshot: yield* Workspace.snapshot(job.directory), task })
    const contextPack = { files: files.slice(0, HINTS) }
    return Planner.plan({ task, commands: job.commands, contextPack, implementation: true })
  }).pipe(Effect.scoped)
