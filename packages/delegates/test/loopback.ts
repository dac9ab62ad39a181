/** A real HTTP server on loopback for the length of a scope. */
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import type * as Scope from "effect/Scope"

export interface Seen extends Pick<IncomingMessage, "method" | "url" | "headers"> {
  readonly body: Record<string, unknown>
}

export type Handler = (response: ServerResponse, request: Seen) => void

/** Answers each request with the next handler, and with the last one when they run out. */
export const serve = (
  ...handlers: ReadonlyArray<Handler>
): Effect.Effect<{ readonly origin: string; readonly seen: ReadonlyArray<Seen> }, never, Scope.Scope> =>
  Effect.gen(function* () {
    const seen: Array<Seen> = []
    const server = createServer((incoming, response) => {
      void text(incoming).then((body) => {
        const { method, url, headers } = incoming
        const request: Seen = { method, url, headers, body: JSON.parse(body || "{}") }
        seen.push(request)
        handlers[Math.min(seen.length, handlers.length) - 1]?.(response, request)
      })
    })
    yield* Effect.acquireRelease(
      Effect.async<void>((resume) => void server.listen(0, "127.0.0.1", () => resume(Effect.void))),
      () => Effect.async<void>((resume) => server.close(() => resume(Effect.void)).closeAllConnections())
    )
    return { origin: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen }
  })

/** Runs an effect, and also gives what it logged. */
export const logged = <A, E, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<[A, Array<string>], E, R> => {
  const lines: Array<string> = []
  const logger = Logger.make(({ message }) => lines.push(String(message)))
  return effect.pipe(
    Effect.map((value): [A, Array<string>] => [value, lines]),
    Effect.provide(Logger.replace(Logger.defaultLogger, logger))
  )
}

export const SSE = { "content-type": "text/event-stream" }

export const event = (data: unknown) => `data: ${typeof data === "string" ? data : JSON.stringify(data)}\n\n`
export const delta = (part: object, finish_reason: string | null = null) => ({
  choices: [{ delta: part, finish_reason }]
})
export const usage = (prompt_tokens: number) => ({ choices: [], usage: { prompt_tokens, completion_tokens: 2 } })
export const stream =
  (...events: ReadonlyArray<unknown>): Handler =>
  (response) =>
    response.writeHead(200, SSE).end(events.map(event).join(""))
export const json =
  (status: number, body: unknown, headers: object = {}): Handler =>
  (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body))
export const failure = (status: number, message: string, headers: object = {}) =>
  json(status, { error: { message } }, headers)
export const fine = stream(delta({ content: "o" }), delta({ content: "k" }, "stop"), usage(5), "[DONE]")

type Block = Record<string, unknown>

/** The events that fill one block of Anthropic's, after its empty start. */
const filling = ({ text, thinking, signature, input }: Block): ReadonlyArray<object> => {
  const halves = (whole: string) => [whole.slice(0, 3), whole.slice(3)]
  if (typeof text === "string") return halves(text).map((piece) => ({ type: "text_delta", text: piece }))
  if (typeof thinking === "string") {
    const pieces = halves(thinking).map((piece) => ({ type: "thinking_delta", thinking: piece }))
    return [...pieces, { type: "signature_delta", signature }]
  }
  if (input === undefined) return []
  return halves(JSON.stringify(input)).map((partial_json) => ({ type: "input_json_delta", partial_json }))
}

const EMPTY: Record<string, Block> = {
  text: { text: "" },
  thinking: { thinking: "", signature: "" },
  tool_use: { input: {} }
}

/** A reply of Anthropic's Messages API, streamed or whole as the request asks. */
export const message =
  (content: ReadonlyArray<Block>, counts: Record<string, number>, stop_reason = "end_turn"): Handler =>
  (response, request) => {
    if (request.body["stream"] !== true) return json(200, { content, stop_reason, usage: counts })(response, request)
    stream(
      { type: "message_start", message: { content: [], stop_reason: null, usage: { ...counts, output_tokens: 1 } } },
      { type: "ping" },
      ...content.flatMap((block, index) => [
        { type: "content_block_start", index, content_block: { ...block, ...EMPTY[String(block["type"])] } },
        ...filling(block).map((piece) => ({ type: "content_block_delta", index, delta: piece })),
        { type: "content_block_stop", index }
      ]),
      {
        type: "message_delta",
        delta: { stop_reason },
        usage: { input_tokens: null, output_tokens: counts["output_tokens"] }
      },
      { type: "message_stop" }
    )(response, request)
  }
