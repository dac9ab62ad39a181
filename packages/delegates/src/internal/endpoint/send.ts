/** One try: a request, what was served for it, and what its counts say of the server. */
import * as Effect from "effect/Effect"
import type { Reply, Request } from "../../Model.js"
import { estimateTokens, replyTokens } from "../ask.js"
import { Meter, type Served } from "../meter.js"
import * as Answer from "./answer.js"
import type { Body } from "./api.js"
import { limitName } from "./body.js"
import type { Endpoint } from "./endpoint.js"
import { diagnose, type Fault } from "./fault.js"
import { type Memory, warnOnce } from "./memory.js"

const study = (memory: Memory, request: Request, reply: Reply): void => {
  const { usage } = reply
  if (usage === undefined) return
  memory.unseenTokens = Math.max(memory.unseenTokens, usage.outputTokens - replyTokens(reply))
  if ((usage.cacheWriteTokens ?? 0) > 0) memory.marker ??= "prompt_cache_breakpoint"
  // Some servers count a few tokens of their own beyond the limit.
  if (usage.outputTokens > (request.maxTokens ?? Infinity) + 32) memory.ignoresLimit = true
}

export const send = (endpoint: Endpoint, memory: Memory, request: Request, body: Body): Effect.Effect<Reply, Fault> =>
  Effect.gen(function* () {
    const { api } = memory
    const unlimited = memory.ignoresLimit || limitName(memory) === undefined
    if (unlimited && request.maxTokens !== undefined) {
      yield* warnOnce(
        memory,
        "limit",
        `${endpoint.url} does not keep to the limit on a reply's tokens. coder hangs up on a stream that passes it, ` +
          "but hidden thinking or a reply that is not streamed can overrun a cap"
      )
    }
    // A server that seems to keep to the limit is left alone until the reply is plainly past it.
    const mostGenerated = (request.maxTokens ?? Infinity) * (unlimited ? 3 : 8)
    const draft = api.draft()
    let streamed = body["stream"] === true
    let answered = false
    let outcome: { readonly reply: Reply } | Fault | undefined

    const served = (): Served | undefined => {
      if (outcome !== undefined && "reply" in outcome) return { reply: outcome.reply, unseen: memory.unseenTokens }
      if (outcome?.free === true && draft.generated === 0) return undefined
      const reply = draft.reply()
      // Counts that came before the end are not the last word.
      if (draft.finish !== undefined) return { reply, unseen: memory.unseenTokens }
      const counted = (reply.usage?.outputTokens ?? 0) - replyTokens(reply)
      // A complaint about a tool call quotes it.
      const quoted = outcome?.kind === "call" ? estimateTokens(outcome.complaint) : 0
      const unseen = streamed || quoted > 0 ? Math.max(memory.unseenTokens + quoted, counted) : Infinity
      return { reply: { ...reply, usage: undefined }, unseen }
    }
    const exchange = Effect.tryPromise({
      try: async (signal) => {
        const response = await endpoint.client.generate(api, body, signal)
        answered = memory.reached = true
        streamed &&= response.headers.get("content-type")?.includes("json") !== true
        outcome = { reply: await Answer.read(response, draft, mostGenerated) }
        return outcome.reply
      },
      catch: (error) => (outcome = diagnose(endpoint, error, answered))
    })
    const reply = yield* (yield* Meter).attempt(exchange, served)
    study(memory, request, reply)
    // Through the Responses API, llama.cpp's server calls a reply complete although the limit cut it.
    const atLimit = api.limits.some((name) => name in body && body[name] === reply.usage?.outputTokens)
    return atLimit ? { ...reply, truncated: true } : reply
  })
