/** Reads the bytes of an answer, within one bound on memory. */
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { createParser } from "eventsource-parser"

/** An answer with a good status that is not a completion. */
export class BadAnswer extends Error {
  constructor(
    readonly kind: "incomplete" | "foreign" | "huge" | "filtered",
    message: string
  ) {
    super(message)
  }
}

/** An error inside an answer with a good status. It has the shape of the SDK's `APIError`. */
export class ReportedError extends Error {
  constructor(readonly error: unknown) {
    super(Predicate.hasProperty(error, "message") ? String(error.message) : JSON.stringify(error))
  }
}

/** For a whole answer, for one event of a stream, and for the reply that its events add up to. */
export const MOST_BYTES = 8 * 1024 * 1024

const huge = (): BadAnswer => new BadAnswer("huge", `sent more than ${MOST_BYTES / 2 ** 20} MiB in one piece`)

export const parseJson = Schema.decodeOption(Schema.parseJson())

/** A field that a server may leave out or set to null. */
export const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

export const textOf = async ({ body, headers }: Response): Promise<string> => {
  if (Number(headers.get("content-length")) > MOST_BYTES) {
    await body?.cancel()
    throw huge()
  }
  const pieces: Array<Uint8Array> = []
  let size = 0
  for await (const bytes of body ?? []) {
    if ((size += bytes.length) > MOST_BYTES) throw huge()
    pieces.push(bytes)
  }
  return new TextDecoder().decode(Buffer.concat(pieces))
}

/** The data of each event. The SDK's `Stream` hides `[DONE]`, which tells a finished stream from one that was cut. */
export async function* events({ body }: Response): AsyncGenerator<string> {
  const parsed: Array<string> = []
  const parser = createParser({ onEvent: ({ data }) => parsed.push(data) })
  const decoder = new TextDecoder()
  let pending = 0
  for await (const bytes of body ?? []) {
    if ((pending += bytes.length) > MOST_BYTES) throw huge()
    parser.feed(decoder.decode(bytes, { stream: true }))
    if (parsed.length > 0) pending = 0
    yield* parsed.splice(0)
  }
}
