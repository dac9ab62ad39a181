/** The replay that one job runs under. */
import type { Remark } from "@coder/delegates/Interceptor"
import type { Message, Reply } from "@coder/delegates/Model"
import type { Attempt } from "@coder/ladder/Attempt"
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type { Place, Step } from "./step.js"

export interface Options {
  /** All that `onPaid` was given in earlier runs of the same job, in that order. */
  readonly paid?: ReadonlyArray<Step> | undefined
  /** Hears each new step. The job waits for it, even when interrupted. */
  readonly onPaid?: ((step: Step) => Effect.Effect<void>) | undefined
  /** Replies that have no place. They answer the calls in order, are charged as new, and no model is asked. */
  readonly script?: ReadonlyArray<Reply> | undefined
  /** Searches on past the ladder's last rung, while the budget lasts. Otherwise the job ends as an unbroken one would. */
  readonly goOn?: boolean | undefined
  /** Hears what each prompt adds to its conversation, and what an outside agent says and does. */
  readonly onSaid?: ((place: Place, messages: ReadonlyArray<Message | Remark>) => Effect.Effect<void>) | undefined
  /** Hears each attempt as it ends, replayed or not. */
  readonly onAttempt?: ((search: string, attempt: Attempt<unknown>) => Effect.Effect<void>) | undefined
}

export interface Session extends Options {
  readonly paid: ReadonlyArray<Step>
  /** What is left of the script. */
  readonly script: Array<Reply> | undefined
  /** The names of the searches that have begun. */
  readonly begun: Array<string>
}

export class Current extends Context.Reference<Current>()("@coder/jobs/Replay", {
  defaultValue: (): Session | undefined => undefined
}) {}
