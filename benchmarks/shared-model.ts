/**
 * Serves a model on loopback and remembers its replies. Runs that ask the same thing get the same samples, so that
 * strategies differ by what they ask and not by luck, and no reply is paid for twice.
 */
import type { Model, Reply } from "@coder/delegates/Model"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import * as Schema from "effect/Schema"
import { createHash } from "node:crypto"
import { once } from "node:events"
import { createServer, type IncomingMessage } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"
import { readLines, writeLines } from "./evaluation.js"

const Body = Schema.parseJson(
  Schema.Struct({
    model: Schema.String,
    messages: Schema.Array(Schema.Struct({ role: Schema.Literal("system", "user"), content: Schema.String })),
    temperature: Schema.optional(Schema.Number)
  })
)

const Memo = Schema.Struct({
  key: Schema.String,
  text: Schema.String,
  truncated: Schema.optional(Schema.Boolean),
  usage: Schema.optional(Schema.Struct({ inputTokens: Schema.Number, outputTokens: Schema.Number }))
})

const completion = ({ text: content, truncated, usage }: Reply) => ({
  choices: [{ index: 0, message: { role: "assistant", content }, finish_reason: truncated ? "length" : "stop" }],
  usage: { prompt_tokens: usage?.inputTokens, completion_tokens: usage?.outputTokens }
})

/** The embedded model's error for a long prompt has a `window`. This code makes the caller cut the prompt and ask again. */
const complaint = (error: Error) => ({
  message: error.message,
  code: "window" in error ? "context_length_exceeded" : undefined
})

/** Gives the URL. Each run must ask under a model name of its own. Replies are kept in `file`. */
export const serve = (model: Model, file: string) =>
  Effect.gen(function* () {
    yield* writeLines(file, [], "a")
    const known = new Map<string, Effect.Effect<Reply, Error, FileSystem>>(
      (yield* readLines(file, Memo)).map((memo) => [memo.key, Effect.succeed(memo)])
    )
    const asked = new Map<string, number>()

    const answer = (request: IncomingMessage) =>
      Effect.gen(function* () {
        const {
          model: run,
          messages,
          temperature = 0
        } = yield* Effect.flatMap(
          Effect.promise(() => text(request)),
          Schema.decode(Body)
        )
        const question = createHash("sha256")
          .update(JSON.stringify([messages, temperature]))
          .digest("hex")
        // A run that asks again wants another sample.
        const sample = asked.get(run + question) ?? 0
        asked.set(run + question, sample + 1)
        const key = `${question} ${sample}`
        const fresh = yield* model.complete({ messages, temperature, maxTokens: model.maxTokens }).pipe(
          Effect.tap((reply) => writeLines(file, [{ key, ...reply }], "a")),
          Effect.cached
        )
        const reply = known.get(key) ?? fresh
        known.set(key, reply)
        return yield* reply
      })

    const fork = yield* FiberSet.makeRuntime<FileSystem>()
    const server = createServer((request, response) => {
      const send = (status: number, body: object) =>
        response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body))
      fork(
        Effect.match(answer(request), {
          onSuccess: (reply) => send(200, completion(reply)),
          onFailure: (error) => send(400, { error: complaint(error) })
        })
      )
    })
    yield* Effect.acquireRelease(
      Effect.promise(() => once(server.listen(0, "127.0.0.1"), "listening")),
      () => Effect.sync(() => server.close().closeAllConnections())
    )
    return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  })
