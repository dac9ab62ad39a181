/** Files of model replies: written by `--record`, served by `--replay`. */
import type * as Model from "@coder/delegates/Model"
import * as Outputs from "@coder/jobs/Outputs"
import * as Replay from "@coder/jobs/Replay"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { createHash } from "node:crypto"
import { createReadStream } from "node:fs"
import { buffer } from "node:stream/consumers"
import { EvalError } from "./EvalError.js"
import * as Lines from "./internal/lines.js"

export const Reply = Schema.Struct({
  id: Lines.Id,
  reply: Schema.String,
  tool_calls: Schema.optional(Schema.Array(Replay.ToolCall)),
  truncated: Schema.optional(Schema.Boolean),
  usage: Schema.optional(Schema.Struct({ input_tokens: Schema.Number, output_tokens: Schema.Number }))
})

/** One reply to the task `id`. */
export type Reply = typeof Reply.Type

/** A task's replies in the order that a replay asks for them: one generation after another. */
export const fromSteps = (id: string, steps: ReadonlyArray<Replay.Step>): ReadonlyArray<Reply> => {
  const searches = [...new Set(steps.map(({ search }) => search))]
  return steps
    .filter((step) => step.kind === "reply")
    .toSorted((a, b) => searches.indexOf(a.search) - searches.indexOf(b.search) || a.attempt - b.attempt)
    .map(({ reply: { text, toolCalls, truncated, usage } }) => ({
      id,
      reply: text,
      tool_calls: toolCalls?.length ? toolCalls : undefined,
      truncated,
      usage: usage && { input_tokens: usage.inputTokens, output_tokens: usage.outputTokens }
    }))
}

/** The replies as the `script` of a replay. */
export const toScript = (replies: ReadonlyArray<Reply>): ReadonlyArray<Model.Reply> =>
  replies.map(({ reply, tool_calls, truncated, usage }) => ({
    text: reply,
    toolCalls: tool_calls,
    truncated,
    usage: usage && { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens }
  }))

/** A file of replies, indexed. */
export interface Recording {
  /** The replies to a task, in file order. */
  readonly replies: (id: string) => Effect.Effect<ReadonlyArray<Reply>, EvalError>
  readonly hash: string
}

const decode = (path: string, line: number, bytes: Uint8Array): Either.Either<Reply, EvalError> =>
  Lines.parse(bytes).pipe(
    Either.flatMap(Lines.decode(Reply)),
    Either.mapLeft((problem) => new EvalError({ reason: "usage", message: `${path}, line ${line}: ${problem}.` }))
  )

/** Checks every line and remembers only where each is. */
export const open = (path: string): Effect.Effect<Recording, EvalError> =>
  Effect.gen(function* () {
    if (path.endsWith(".gz")) return yield* new EvalError({ reason: "usage", message: `unpack ${path} first.` })
    const places = new Map<string, Array<{ readonly line: number; readonly start: number; readonly end: number }>>()
    const hash = createHash("sha256")
    yield* Stream.runForEach(Lines.read(path), ({ number, offset, bytes }) =>
      Either.map(decode(path, number, bytes), (reply) => {
        const place = { line: number, start: offset, end: offset + bytes.length - 1 }
        places.set(reply.id, [...(places.get(reply.id) ?? []), place])
        hash.update(JSON.stringify(reply))
      })
    )
    if (places.size === 0) return yield* new EvalError({ reason: "usage", message: `${path} holds no reply.` })
    return {
      hash: hash.digest("hex").slice(0, 16),
      replies: (id) =>
        Effect.forEach(places.get(id) ?? [], ({ line, start, end }) =>
          Effect.tryPromise({
            try: () => buffer(createReadStream(path, { start, end })),
            catch: () =>
              new EvalError({ reason: "usage", message: `cannot read ${path} again. It must be an ordinary file.` })
          }).pipe(Effect.flatMap((bytes) => decode(path, line, bytes)))
        )
    }
  })

const unwritten = ({ message }: { readonly message: string }) => new EvalError({ reason: "write", message })

/** A file that `--record` wrote. */
export const KIND: Outputs.Kind = {
  name: "a recording",
  matches: (start) => /^\{"id":"([^"\\]|\\.)*","reply":"/.test(start)
}

/**
 * Readies a file for more replies. A replay would serve older replies to the same task first, so those to the tasks
 * that are `due` go, and so does a line that a kill cut short. A copy of the file is kept then.
 */
export const prepare = (path: string, due: (id: string) => boolean): Effect.Effect<void, EvalError, FileSystem> =>
  Effect.gen(function* () {
    if (!(yield* Outputs.holds(path, KIND))) return
    const lines = Stream.mapEffect(Lines.read(path), (line) =>
      Lines.isTorn(line)
        ? Effect.succeed({ line, stays: false })
        : Either.map(decode(path, line.number, line.bytes), ({ id }) => ({ line, stays: !due(id) }))
    )
    if (yield* Stream.runFold(lines, true, (all, { line, stays }) => all && stays && line.ended)) return
    const text = yield* Stream.mkString(
      Stream.map(lines, ({ line, stays }) => (stays ? `${line.bytes.toString()}\n` : ""))
    )
    yield* Effect.forEach(yield* Effect.mapError(Outputs.replace(path, text), unwritten), (note) =>
      Effect.logInfo(note)
    )
  })

/** Adds one task's replies to a file. */
export const append = (path: string, replies: ReadonlyArray<Reply>): Effect.Effect<void, EvalError, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    yield* Effect.mapError(Outputs.checkAgain(path, KIND), unwritten)
    const text = replies.map((reply) => `${JSON.stringify(reply)}\n`).join("")
    yield* Effect.mapError(fs.writeFileString(path, text, { flag: "a" }), ({ message }) =>
      unwritten({ message: `cannot write ${path}: ${message}` })
    )
  })
