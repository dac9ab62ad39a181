/** One call to an endpoint, with its retries. */
import { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Random from "effect/Random"
import type { Reply, Request } from "../../Model.js"
import * as Answer from "./answer.js"
import * as Body from "./body.js"
import type { Endpoint } from "./endpoint.js"
import { diagnose, type Fault } from "./fault.js"

/** What earlier calls have taught about a server. */
export interface Memory {
  readonly refused: Set<Body.Parameter>
  reached: boolean
  warnedOfCut: boolean
}

const RETRIES = 3
const FIRST_WAIT_MS = 500

const send = (endpoint: Endpoint, memory: Memory, body: Body.Body): Effect.Effect<Reply, Fault> =>
  Effect.suspend(() => {
    let answered = false
    return Effect.tryPromise({
      try: async (signal) => {
        const response = await endpoint.client.chat.completions.create(body, { signal }).asResponse()
        answered = memory.reached = true
        return Answer.read(response)
      },
      catch: (error) => diagnose(endpoint, error, answered)
    })
  })

/** Errs low: runs of one character, such as indentation, are nearly free, and other text runs at about four a token. */
const fewestTokens = (request: Request): number =>
  request.messages.reduce((sum, { content }) => sum + content.replace(/(.)\1+/gs, "$1").length, 0) / 7

const warnIfCut = (endpoint: Endpoint, memory: Memory, request: Request, { usage }: Reply): Effect.Effect<void> => {
  const fewest = fewestTokens(request)
  // No server's context is so small that it cuts a short prompt.
  if (memory.warnedOfCut || usage === undefined || fewest < 1000 || usage.inputTokens >= fewest) return Effect.void
  memory.warnedOfCut = true
  return Effect.logWarning(
    `${endpoint.url} counted ${usage.inputTokens} tokens in a prompt of more than ${Math.floor(fewest)}, so it ` +
      "probably cut the prompt. Give the model a larger context (for Ollama, set OLLAMA_CONTEXT_LENGTH)"
  )
}

const learn = (endpoint: Endpoint, memory: Memory, parameter: Body.Parameter): Effect.Effect<void> => {
  if (memory.refused.has(parameter)) return Effect.void
  memory.refused.add(parameter)
  return parameter === "max_completion_tokens"
    ? Effect.logWarning(`${endpoint.url} refuses the limit on a reply's tokens, so only the model's own limit holds`)
    : Effect.logDebug(`${endpoint.url} refuses ${parameter}`)
}

export const complete = (endpoint: Endpoint, memory: Memory, asked: Request): Effect.Effect<Reply, ProposerError> =>
  Effect.gen(function* () {
    let request = asked
    let retries = 0
    while (true) {
      const body = Body.make(endpoint.model, request, memory.refused)
      const result = yield* Effect.either(send(endpoint, memory, body))
      if (Either.isRight(result)) {
        const { text, reasoning } = result.right
        yield* warnIfCut(endpoint, memory, request, result.right)
        return { ...result.right, text: endpoint.conceal(text), reasoning: reasoning && endpoint.conceal(reasoning) }
      }
      const { kind, message, complaint, retryAfterMs } = result.left
      const parameter = kind === "request" ? Body.blamed(body, complaint) : undefined
      // A server that has answered before may only be restarting.
      const transient = kind === "transient" || (kind === "unreachable" && memory.reached)
      if (parameter !== undefined) {
        yield* learn(endpoint, memory, parameter)
      } else if (kind === "context" && request.maxTokens !== undefined && /max_tokens|completion/.test(complaint)) {
        // The prompt may fit with a shorter reply. The room that is left is under our limit, so the limit still holds.
        request = { ...request, maxTokens: undefined }
      } else if (transient && retries < RETRIES) {
        const backoff = FIRST_WAIT_MS * 2 ** retries++ * (yield* Random.nextRange(0.75, 1.25))
        const wait = retryAfterMs ?? backoff
        if (wait >= 5000) yield* Effect.logInfo(`${endpoint.url} is busy: waiting ${Math.round(wait / 1000)} s`)
        yield* Effect.sleep(wait)
      } else {
        const mayWorkLater = transient || kind === "context" || kind === "request"
        return yield* new ProposerError({ reason: mayWorkLater ? "unavailable" : "rejected", message })
      }
    }
  })
