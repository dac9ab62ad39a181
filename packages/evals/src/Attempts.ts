/** The ways to run one task: with a delegate, with recorded replies, or with its own reference. */
import * as Scripted from "@coder/delegates/Scripted"
import type { Delegates } from "@coder/jobs/Delegate"
import * as Evaluate from "@coder/jobs/Evaluate"
import type { JobError } from "@coder/jobs/JobError"
import * as Replay from "@coder/jobs/unstable/Replay"
import type * as Search from "@coder/jobs/unstable/Search"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { EvalError } from "./EvalError.js"
import * as Recording from "./Recording.js"
import type { Task } from "./TaskFile.js"

/** What the tasks of one eval have in common. */
export interface Template extends Pick<Evaluate.Input, "language" | "solutionName" | "python" | "strict"> {
  readonly search: Search.Settings
}

export type Attempt = (task: Task) => Effect.Effect<Evaluate.Result, EvalError | JobError, FileSystem>

export const live =
  (template: Template, delegates: Delegates, record: string | undefined): Attempt =>
  ({ id, ...task }) =>
    Effect.gen(function* () {
      const job = Evaluate.run({ ...template, ...task }, delegates)
      if (record === undefined) return yield* job
      const steps: Array<Replay.Step> = []
      const result = yield* job.pipe(Replay.around({ onPaid: (step) => Effect.sync(() => steps.push(step)) }))
      if (result.outcome !== undefined && result.outcome.error === undefined) {
        yield* Recording.append(record, Recording.fromSteps(id, steps))
      }
      return result
    })

export const replayed =
  (template: Template, recording: Recording.Recording, fusionDelegates: number): Attempt =>
  ({ id, ...task }) =>
    Effect.gen(function* () {
      const script = Recording.toScript(yield* recording.replies(id))
      // It only lends its name, and has the calls made one at a time.
      const model = yield* Scripted.model({ name: "replay", replies: [] })
      // With a lower budget, running out of replies is never mistaken for reaching the run's cap.
      const search = { ...template.search, budget: Math.min(template.search.budget, script.length) }
      return yield* Evaluate.run(
        { ...template, ...task, search },
        { model, fusion: Array.from({ length: fusionDelegates }, () => model) }
      ).pipe(Replay.around({ script }))
    })

export const reference =
  (template: Template): Attempt =>
  (task) =>
    Evaluate.reference({ ...template, ...Struct.omit(task, "id") })
