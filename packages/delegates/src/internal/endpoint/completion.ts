/** One call to an endpoint, with its retries. */
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Reply, Request } from "../../Model.js"
import { forfeit } from "../uncounted.js"
import { promptTokens } from "../ask.js"
import { rejected, unavailable } from "../errors.js"
import { BAD_CALL, backoffMs, Meter, RETRIES } from "../meter.js"
import * as Body from "./body.js"
import { hasBreakpoints, type Marker } from "./breakpoints.js"
import { chat } from "./chat.js"
import * as ContextWindow from "./contextWindow.js"
import type { Endpoint } from "./endpoint.js"
import { inTurn, type Memory, warnOnce } from "./memory.js"
import { responses } from "./responses.js"
import { send } from "./send.js"

/** The share of a refused prompt to take as the window, when the refusal states none that explains it. */
const SHRINK = 0.7

/** Without the key, and with opaque fields only where a later turn needs them. */
const delivered = ({ conceal }: Endpoint, { tools = [] }: Request, reply: Reply): Reply =>
  JSON.parse(
    JSON.stringify({ ...reply, opaque: tools.length === 0 ? undefined : reply.opaque }),
    (key, value: unknown) => (typeof value === "string" && key !== "arguments" ? conceal(value) : value)
  ) as Reply

export const complete = (endpoint: Endpoint, memory: Memory, asked: Request): Effect.Effect<Reply, ProposerError> =>
  Effect.gen(function* () {
    const { url, options } = endpoint
    const meter = yield* Meter
    let request = asked
    let fillsWindow = false
    let retries = 0
    /** The marker that this call has dropped, to see whether that was what the server objects to. */
    let suspect: Marker | undefined
    while (true) {
      const { api } = memory
      const known = new Set(memory.refused)
      const asking = suspect === undefined ? memory : { ...memory, marker: undefined }
      const marker = hasBreakpoints(request.messages) ? Body.markerOf(asking) : undefined
      const body = Body.make(options, asking, fillsWindow ? { ...request, maxTokens: undefined } : request)
      const result = yield* Effect.either(inTurn(memory, send(endpoint, memory, request, body)))
      if (Either.isRight(result)) {
        if (suspect !== undefined) memory.refused.add(suspect)
        if (meter.unpriced && result.right.usage?.costUsd === undefined) {
          yield* forfeit(options.model, { tokens: true, cost: false }, "Give it a price.")
        }
        yield* ContextWindow.refuseIfCut(endpoint, memory, request, result.right)
        return delivered(endpoint, request, result.right)
      }
      const { kind, message, complaint, retryAfterMs } = result.left

      // Another call may have changed the API since this one was sent.
      if (api !== memory.api) continue
      if (kind === "api" && options.api === undefined && api === chat) {
        memory.api = responses
        yield* Effect.logInfo(`${url} wants the Responses API for ${options.model}, so that is used`)
        continue
      }
      if (kind === "request" && Body.learn(memory, { body, known }, complaint, options.extraBody)) continue
      // A server may object to the marker, to content in blocks or to two user messages, in any words. Refusals are free.
      if (kind === "request" && marker !== undefined) {
        suspect = marker
        continue
      }
      if (kind === "context") {
        const [size, stated] = [promptTokens(request), ContextWindow.statedIn(complaint)]
        const tooLong = stated !== undefined && size > stated
        const limited = api.limits.some((name) => name in body) && /max_\w*tokens|completion|output/.test(complaint)
        if (stated !== undefined) ContextWindow.shrink(memory, stated)
        if (limited && !tooLong && api.usualLimit === undefined) {
          // The prompt may fit with a shorter reply. The room that is left is under our limit, so the limit still holds.
          fillsWindow = true
          continue
        }
        if (!tooLong) ContextWindow.shrink(memory, size * SHRINK)
        return yield* unavailable(message)
      }

      if (kind === "crowded") {
        memory.crowded = true
        yield* warnOnce(memory, kind, `${url} has too little context for several calls at once, so they now take turns`)
      }
      // A server that has answered before may only be restarting.
      const transient = ["transient", "call", "crowded"].includes(kind) || (kind === "unreachable" && memory.reached)
      if (!transient) return yield* kind === "request" || kind === "content" ? unavailable(message) : rejected(message)
      if (retries++ === RETRIES) return yield* unavailable(message)
      if (kind === "call") {
        request = { ...request, messages: [...asked.messages, BAD_CALL] }
      } else {
        const wait = retryAfterMs ?? (yield* backoffMs(retries - 1))
        if (wait >= 5000) yield* Effect.logInfo(`${url} is busy: waiting ${Math.round(wait / 1000)} s`)
        yield* Effect.sleep(wait)
      }
      const renewed = yield* meter.renew(request)
      if (renewed === undefined) return yield* unavailable(`${message}. The budget cannot pay for another try`)
      request = renewed
      fillsWindow = false
    }
  })
