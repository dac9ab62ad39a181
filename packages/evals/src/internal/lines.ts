/** JSON Lines, a line at a time, so that memory does not grow with the file. */
import * as Decode from "@coder/host/Decode"
import * as Text from "@coder/host/Text"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import * as Stream from "effect/Stream"
import { createReadStream } from "node:fs"
import { pipeline } from "node:stream"
import { createGunzip } from "node:zlib"
import { EvalError } from "../EvalError.js"

const MAX_LINE_MIB = 64
const NEWLINE = 0x0a

export interface Line {
  /** Counts from 1. */
  readonly number: number
  readonly offset: number
  readonly bytes: Buffer
  /** False for a last line with no line end. */
  readonly ended: boolean
}

/** The lines that end in each chunk come together, since a stream's cost is for each step. */
async function* split(chunks: AsyncIterable<Buffer>): AsyncGenerator<ReadonlyArray<Line>> {
  let pending: Array<Buffer> = []
  let number = 1
  let offset = 0
  for await (let chunk of chunks) {
    const lines: Array<Line> = []
    for (let end = chunk.indexOf(NEWLINE); end !== -1; end = chunk.indexOf(NEWLINE)) {
      const bytes = Buffer.concat([...pending, chunk.subarray(0, end)])
      lines.push({ number: number++, offset, bytes, ended: true })
      offset += bytes.length + 1
      pending = []
      chunk = chunk.subarray(end + 1)
    }
    yield lines
    pending.push(chunk)
    if (pending.reduce((sum, part) => sum + part.length, 0) > MAX_LINE_MIB * 2 ** 20) {
      throw new Error(`line ${number} is over the limit of ${MAX_LINE_MIB} MiB`)
    }
  }
  yield [{ number, offset, bytes: Buffer.concat(pending), ended: false }]
}

const open = (path: string): AsyncIterable<Buffer> =>
  path.endsWith(".gz") ? pipeline(createReadStream(path), createGunzip(), () => {}) : createReadStream(path)

/** The lines that are not blank. */
export const read = (path: string): Stream.Stream<Line, EvalError> =>
  Stream.suspend(() =>
    Stream.fromAsyncIterable(
      split(open(path)),
      (error) =>
        new EvalError({
          reason: "usage",
          message: `cannot read ${path}: ${error instanceof Error ? error.message : ""}.`
        })
    )
  ).pipe(
    Stream.flattenIterables,
    Stream.filter((line) => line.bytes.toString().trim() !== "")
  )

export const parse = (bytes: Uint8Array): Either.Either<unknown, string> =>
  Either.liftPredicate(bytes, Text.isText, () => "it is not UTF-8 text; save the file as UTF-8").pipe(
    Either.flatMap(() =>
      Either.try({
        try: (): unknown => JSON.parse(Text.decode(bytes)),
        catch: () =>
          "it is not JSON Lines: one whole object on each line, with LF or CRLF line ends and no array around them"
      })
    )
  )

const LINE_START = '{"id":"'

/** What a kill leaves in the middle of writing a row or a reply. */
export const isTorn = ({ ended, bytes }: Line): boolean =>
  !ended && LINE_START.startsWith(bytes.toString("utf8", 0, LINE_START.length)) && Either.isLeft(parse(bytes))

export const decode =
  <A, I>(schema: Schema.Schema<A, I>) =>
  (value: unknown): Either.Either<A, string> =>
    Either.mapLeft(Decode.decode(schema, value, { unknownKeys: "ignore" }), (problem) => problem.replace(/\.$/, ""))

/** Data sets number their tasks as often as they name them. */
export const Id = Schema.transform(Schema.Union(Schema.NonEmptyString, Schema.Number), Schema.String, {
  decode: String,
  encode: (id) => id
})
