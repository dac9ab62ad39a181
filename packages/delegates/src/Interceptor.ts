/** Stands between every proposer and its model, so that calls can be recorded and replayed. */
import type { Budget } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Model, Reply, Request } from "./Model.js"

type Answer = Effect.Effect<Reply, ProposerError, Budget>

/** What passes between coder and an outside agent, which makes its own calls. */
export interface Remark {
  readonly role: "user" | "assistant" | "tool"
  readonly content: string
}

export interface Service {
  /** `send` makes the call and charges for it. Given a `complete`, that answers in place of the model. */
  readonly call: (request: Request, send: (complete?: Model["complete"]) => Answer) => Answer
  readonly remark: (remark: Remark) => Effect.Effect<void>
}

export class Interceptor extends Context.Reference<Interceptor>()("@coder/delegates/Interceptor", {
  defaultValue: (): Service => ({ call: (_, send) => send(), remark: () => Effect.void })
}) {}
