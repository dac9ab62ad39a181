/** Reads a reply from a response, streamed or whole. */
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { createParser } from "eventsource-parser"
import type { Reply, ToolCall } from "../../Model.js"
import { BadAnswer, ReportedError } from "./fault.js"

const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

const Part = Schema.Struct({
  content: maybe(Schema.Union(Schema.String, Schema.Array(Schema.Struct({ text: maybe(Schema.String) })))),
  refusal: maybe(Schema.String),
  reasoning_content: maybe(Schema.String),
  reasoning: maybe(Schema.Unknown),
  tool_calls: maybe(
    Schema.Array(
      Schema.Struct({
        index: maybe(Schema.Number),
        id: maybe(Schema.String),
        function: maybe(Schema.Struct({ name: maybe(Schema.String), arguments: maybe(Schema.Unknown) }))
      })
    )
  )
})

/** One event of a stream, or a whole completion. */
const Chunk = Schema.Struct({
  error: maybe(Schema.Unknown),
  choices: maybe(
    Schema.Array(Schema.Struct({ delta: maybe(Part), message: maybe(Part), finish_reason: maybe(Schema.String) }))
  ),
  usage: maybe(Schema.Struct({ prompt_tokens: maybe(Schema.Number), completion_tokens: maybe(Schema.Number) }))
})

const parse = Schema.decodeUnknownOption(Schema.parseJson(Chunk))

const LONGEST_REPLY = 8 * 1024 * 1024

class Draft {
  finish: string | undefined
  private text = ""
  private reasoning = ""
  private size = 0
  private usage: Reply["usage"]
  private readonly calls: Array<{ index: number | undefined; id: string; name: string; arguments: string }> = []

  /** Whether the server has sent more than any model writes, and so may never stop. */
  get overflowing(): boolean {
    return this.size > LONGEST_REPLY
  }

  add(chunk: typeof Chunk.Type): void {
    if (chunk.error !== undefined) throw new ReportedError(chunk.error)
    const { prompt_tokens: inputTokens = 0, completion_tokens: outputTokens } = chunk.usage ?? {}
    // Servers that do not count send zeros.
    if (inputTokens > 0 && outputTokens !== undefined) this.usage = { inputTokens, outputTokens }
    const choice = chunk.choices?.[0]
    this.finish = choice?.finish_reason || this.finish
    const part = choice?.delta ?? choice?.message ?? {}
    const content = part.content ?? part.refusal ?? ""
    const text = Predicate.isString(content) ? content : content.map((piece) => piece.text ?? "").join("")
    const reasoning = part.reasoning_content ?? (Predicate.isString(part.reasoning) ? part.reasoning : "")
    this.text += text
    this.reasoning += reasoning
    this.size += text.length + reasoning.length
    for (const call of part.tool_calls ?? []) this.addCall(call, choice?.delta === undefined)
  }

  private addCall(piece: NonNullable<typeof Part.Type.tool_calls>[number], whole: boolean): void {
    const { index, id = "", function: { name = "", arguments: given = "" } = {} } = piece
    let call = whole ? undefined : this.calls.findLast((known) => known.index === index)
    // Some servers give every call the same index, or none, and tell them apart by id alone.
    if (call === undefined || (name !== "" && id !== "" && call.id !== "" && id !== call.id)) {
      call = { index, id, name, arguments: "" }
      this.calls.push(call)
    }
    const text = Predicate.isString(given) ? given : JSON.stringify(given)
    call.id ||= id
    call.name ||= name
    call.arguments += text
    this.size += text.length
  }

  reply(): Reply {
    const toolCalls = this.calls.map((call, position): ToolCall => ({
      id: call.id || `call_${position}`,
      name: call.name,
      arguments: call.arguments
    }))
    return {
      text: this.text,
      reasoning: this.reasoning === "" ? undefined : this.reasoning,
      toolCalls: toolCalls.length === 0 ? undefined : toolCalls,
      truncated: this.finish === "length" || this.overflowing,
      usage: this.usage
    }
  }
}

/** The data of each event. The SDK's `Stream` hides `[DONE]`, which tells a finished stream from one that was cut. */
async function* events({ body }: Response): AsyncGenerator<string> {
  const parsed: Array<string> = []
  const parser = createParser({ onEvent: ({ data }) => parsed.push(data) })
  const decoder = new TextDecoder()
  for await (const bytes of body ?? []) {
    parser.feed(decoder.decode(bytes, { stream: true }))
    yield* parsed.splice(0)
  }
}

const readStream = async (response: Response): Promise<Reply> => {
  const draft = new Draft()
  try {
    for await (const data of events(response)) {
      if (data.startsWith("[DONE]")) return draft.reply()
      if (data.trim() === "") continue
      draft.add(Option.getOrThrowWith(parse(data), () => new BadAnswer("incomplete", "sent a malformed event")))
      if (draft.overflowing) return draft.reply()
    }
  } catch (error) {
    // After the finish reason only the token counts can be lost, and they are not worth a second reply.
    if (draft.finish === undefined || error instanceof ReportedError) throw error
  }
  if (draft.finish === undefined) throw new BadAnswer("incomplete", "ended the stream before the reply was complete")
  return draft.reply()
}

export const read = async (response: Response): Promise<Reply> => {
  const type = response.headers.get("content-type") ?? ""
  if (type.includes("text/event-stream")) return readStream(response)
  const text = await response.text()
  if (/^\s*(data|event)?:/.test(text)) return readStream(new Response(text))
  const whole = Option.getOrUndefined(parse(text))
  if (whole === undefined && (type.includes("json") || text === "")) {
    throw new BadAnswer("incomplete", "sent an empty or malformed answer")
  }
  if (whole?.choices === undefined && whole?.error === undefined) throw new BadAnswer("foreign", text)
  const draft = new Draft()
  draft.add(whole)
  return draft.reply()
}
