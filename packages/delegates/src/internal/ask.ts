/** The one way that proposers and agents call a model: with its settings applied, secrets masked, and within the budget. */
import * as Mask from "@coder/host/Mask"
import { Budget, spanAttributes } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { Interceptor } from "../Interceptor.js"
import type { Message, Model, Reply, Request } from "../Model.js"
import { exhausted, Oversized } from "./errors.js"
import { joined } from "./joined.js"
import { genAiSpan } from "./spans.js"
import { Meter, type Served } from "./meter.js"

/** What to set aside for a reply that has no limit. A budget that can pay for this much sends no limit either. */
const LONGEST_REPLY_TOKENS = 128_000
/** No shorter reply is worth its prompt, and the Responses API takes no lower limit. */
export const SHORTEST_REPLY_TOKENS = 16
/** Charged for a reply that was lost unseen and had no limit. */
const USUAL_REPLY_TOKENS = 8192

/** Errs high for English and code, which run at about four bytes a token. */
export const estimateTokens = (text: string): number => Math.ceil(Buffer.byteLength(text) / 3)

const withSystemPrompt = (prompt: string | undefined, messages: ReadonlyArray<Message>): ReadonlyArray<Message> => {
  if (prompt === undefined || prompt === "") return messages
  const [first, ...rest] = messages
  // Many chat templates take only one system message.
  return first?.role === "system"
    ? [{ role: "system", content: `${prompt}\n\n${first.content}` }, ...rest]
    : [{ role: "system", content: prompt }, ...messages]
}

export const promptTokens = ({ messages, tools = [], begun }: Request): number =>
  estimateTokens(JSON.stringify([messages, tools]) + (begun?.text ?? ""))

export const replyTokens = ({ text, reasoning = "", toolCalls = [] }: Reply): number =>
  estimateTokens(text + reasoning + toolCalls.map((call) => call.name + call.arguments).join(""))

/** The only place where a model's tokens are charged: as the provider counted them, or else by an estimate. */
const charge = ({ price }: Model, request: Request, { reply, unseen }: Served): Effect.Effect<void, never, Budget> =>
  Effect.flatMap(Budget, (budget) => {
    if (reply.usage !== undefined) return budget.charge({ ...reply.usage, price })
    const seen = replyTokens(reply)
    const most = request.maxTokens ?? (unseen === Infinity ? USUAL_REPLY_TOKENS : Infinity)
    const outputTokens = Math.max(seen, Math.min(seen + unseen, most))
    return budget.charge({ inputTokens: promptTokens(request), outputTokens, price, estimated: true })
  })

/** Sets the cost of one try aside, and limits the reply if the budget must. Nothing, if it cannot pay for the prompt. */
const hold = (model: Model, request: Request): Effect.Effect<Request | undefined, never, Budget | Scope.Scope> =>
  Effect.gen(function* () {
    const wanted = request.maxTokens ?? Math.min(model.contextTokens ?? Infinity, LONGEST_REPLY_TOKENS)
    const call = { inputTokens: promptTokens(request), outputTokens: wanted, price: model.price }
    const granted = yield* (yield* Budget).hold(call)
    if (granted >= wanted) return request
    return granted < SHORTEST_REPLY_TOKENS ? undefined : { ...request, maxTokens: granted }
  })

const metered = (
  model: Model,
  asked: Request,
  complete?: Model["complete"]
): Effect.Effect<Reply, ProposerError, Budget> =>
  Effect.gen(function* () {
    const budget = yield* Budget
    const scope = yield* Effect.scope
    let held: Scope.CloseableScope | undefined
    let request = asked
    const pay = (served: Served | undefined) =>
      served === undefined ? Effect.void : Effect.provideService(charge(model, request, served), Budget, budget)
    const renew = (next: Request) =>
      Effect.gen(function* () {
        if (held !== undefined) yield* Scope.close(held, Exit.void)
        held = yield* Scope.fork(scope, ExecutionStrategy.sequential)
        const granted = yield* hold(model, next).pipe(Scope.extend(held), Effect.provideService(Budget, budget))
        request = granted ?? request
        return granted
      })
    if ((yield* renew(request)) === undefined) return yield* exhausted("the budget cannot pay for another prompt")

    let lastTry: Exit.Exit<unknown, unknown> | undefined
    const meter = Meter.of({
      attempt: (send, served) =>
        Effect.onExit(send, (exit) => {
          lastTry = exit
          return pay(served())
        }),
      renew,
      unpriced: model.price === undefined && (yield* budget.remaining).costUsd < Infinity
    })
    // A model that does not use the meter makes one try.
    return yield* Effect.provideService(complete?.(request) ?? model.complete(request), Meter, meter).pipe(
      Effect.onExit((exit) => {
        if (Exit.isSuccess(exit)) return pay(lastTry?._tag === "Success" ? undefined : { reply: exit.value, unseen: 0 })
        // A provider bills the prompt of a call that we abandon.
        return pay(Exit.isInterrupted(exit) && lastTry === undefined ? { reply: { text: "" }, unseen: 0 } : undefined)
      })
    )
  }).pipe(
    Effect.scoped,
    Effect.tap(({ usage }) =>
      Effect.annotateCurrentSpan(usage ? spanAttributes({ ...usage, costUsd: usage.costUsd ?? null }) : {})
    ),
    genAiSpan("chat", model.name)
  )

/** Every prompt and tool result leaves through here, so this is where secrets are masked. */
export const ask = (model: Model, asked: Request): Effect.Effect<Reply, ProposerError, Budget> =>
  Effect.gen(function* () {
    const mask = yield* Mask.forSending(asked.messages)
    const messages = yield* mask.hide(withSystemPrompt(model.systemPrompt, asked.messages))
    const begun = model.takesBegunReply === true ? yield* mask.hide(asked.begun?.text) : undefined
    const plain = {
      ...asked,
      begun: asked.begun && begun !== undefined ? { ...asked.begun, text: begun } : undefined,
      messages: joined(messages),
      maxTokens: asked.maxTokens ?? model.maxTokens
    }
    const request = model.takesBreakpoints === true ? { ...plain, messages } : plain
    const { call } = yield* Interceptor
    return yield* mask.reveal(yield* call(plain, (complete) => metered(model, request, complete)))
  })

/** The model, with the size of its context window as far as that is known by now. */
export const sized = (model: Model): Effect.Effect<Model> =>
  model.learnContext === undefined
    ? Effect.succeed(model)
    : Effect.map(model.learnContext, (contextTokens = model.contextTokens) => ({ ...model, contextTokens }))

const MOST_REFITS = 4

/** Runs `use`, which fits a prompt to the model and asks. It runs again if a refusal has shown a smaller window. */
export const fitted = <A, R>(
  model: Model,
  use: (model: Model) => Effect.Effect<A, ProposerError, R>
): Effect.Effect<A, ProposerError, R> =>
  Effect.gen(function* () {
    let before = yield* sized(model)
    for (let refits = 0; ; refits++) {
      const result = yield* Effect.either(use(before))
      if (result._tag === "Right" || result.left.reason !== "unavailable" || refits === MOST_REFITS)
        return yield* result
      // Dense text, such as digits, narrows the window for this prompt alone.
      const now =
        result.left instanceof Oversized ? { ...model, contextTokens: result.left.window } : yield* sized(model)
      if (now.contextTokens === before.contextTokens) return yield* result
      before = now
    }
  })
