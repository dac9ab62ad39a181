/** The ways to run one task: with a delegate, with recorded replies, or with its own reference. */
import type { Model } from "@coder/delegates/Model"
import * as Scripted from "@coder/delegates/Scripted"
import type { Delegate, Delegates } from "@coder/jobs/Delegate"
import * as Evaluate from "@coder/jobs/Evaluate"
import type { JobError } from "@coder/jobs/JobError"
import { isModel } from "@coder/jobs/unstable/DelegateTypes"
import * as Search from "@coder/jobs/unstable/Search"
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

const recorded = (delegate: Delegate, id: string, replies: Array<Recording.Reply | undefined>): Delegate => {
  if (!isModel(delegate)) return delegate
  const complete: Model["complete"] = (request) =>
    Effect.suspend(() => {
      // Replies keep the order of their requests, which is the order that a replay asks in.
      const place = replies.push(undefined) - 1
      return Effect.tap(delegate.complete(request), ({ text, truncated, usage }) => {
        const tokens = usage && { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens }
        replies[place] = { id, reply: text, truncated, usage: tokens }
      })
    })
  return { ...delegate, complete }
}

export const live =
  (template: Template, given: Delegates, record: string | undefined): Attempt =>
  ({ id, ...task }) =>
    Effect.gen(function* () {
      const replies: Array<Recording.Reply | undefined> = []
      const fusion = Search.stronger(given).map((delegate) => recorded(delegate, id, replies))
      const delegates = { model: recorded(given.model, id, replies), fusion }
      const step = yield* Evaluate.run({ ...template, ...task }, delegates)
      if (record !== undefined && step.outcome !== undefined && step.outcome.error === undefined) {
        yield* Recording.append(
          record,
          replies.filter((reply) => reply !== undefined)
        )
      }
      return step
    })

export const replayed =
  (template: Template, recording: Recording.Recording, fusionDelegates: number): Attempt =>
  ({ id, ...task }) =>
    Effect.gen(function* () {
      const replies = (yield* recording.replies(id)).map(({ reply, truncated, usage }) => ({
        text: reply,
        truncated,
        usage: usage && { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens }
      }))
      const model = yield* Scripted.model({ name: "replay", replies })
      // With a lower budget, running out of replies is never mistaken for reaching the run's cap.
      const search = { ...template.search, budget: Math.min(template.search.budget, replies.length) }
      return yield* Evaluate.run(
        { ...template, ...task, search },
        { model, fusion: Array.from({ length: fusionDelegates }, () => model) }
      )
    })

export const reference =
  (template: Template): Attempt =>
  (task) =>
    Evaluate.reference({ ...template, ...Struct.omit(task, "id") })
