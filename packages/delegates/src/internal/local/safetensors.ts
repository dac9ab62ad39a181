/** Reads weights in the safetensors format: a length, a JSON table of tensors, and their bytes. */
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { rejected } from "../errors.js"

const Entry = Schema.Struct({
  dtype: Schema.Literal("BF16", "F16", "F32"),
  shape: Schema.Array(Schema.NonNegativeInt),
  data_offsets: Schema.Tuple(Schema.NonNegativeInt, Schema.NonNegativeInt)
})
const Table = Schema.parseJson(Schema.Record({ key: Schema.String, value: Schema.Unknown }))

const LARGEST_TABLE = 100_000_000

const fromHalf = (bits: number): number => {
  const exponent = (bits >> 10) & 0x1f
  const size = exponent === 0 ? (bits & 0x3ff) * 2 ** -24 : ((bits & 0x3ff) + 1024) * 2 ** (exponent - 25)
  return bits & 0x8000 ? -size : size
}

const toFloats = (bytes: Uint8Array, dtype: typeof Entry.Type.dtype): Float32Array => {
  if (dtype === "F32") return new Float32Array(bytes.buffer, bytes.byteOffset, bytes.length / 4)
  const halves = new Uint16Array(bytes.buffer, bytes.byteOffset, bytes.length / 2)
  if (dtype === "F16") return new Float32Array(halves).map(fromHalf)
  const words = new Uint32Array(halves.length)
  for (let i = 0; i < halves.length; i++) words[i] = (halves[i] ?? 0) << 16
  return new Float32Array(words.buffer)
}

/** The tensors of a file, which stays open for the scope. `read` takes a range of a tensor's elements. */
export const open = (path: string) =>
  Effect.gen(function* () {
    const file = yield* (yield* FileSystem.FileSystem).open(path)
    const damaged = () =>
      rejected("the model's weights are not safetensors of BF16, F16 or F32. Name a GGUF file of this model instead")
    const bytesAt = (position: number, length: number) =>
      Effect.gen(function* () {
        yield* file.seek(position, "start")
        const bytes = Option.getOrUndefined(yield* file.readAlloc(length))
        return bytes?.length === length ? Buffer.from(bytes.buffer, bytes.byteOffset, length) : yield* damaged()
      })

    const tableLength = Number((yield* bytesAt(0, 8)).readBigUInt64LE())
    if (tableLength > LARGEST_TABLE) return yield* damaged()
    const table = yield* Effect.mapError(Schema.decode(Table)((yield* bytesAt(8, tableLength)).toString()), damaged)
    return yield* Effect.forEach(
      Object.keys(table).filter((name) => name !== "__metadata__"),
      (name) =>
        Effect.mapBoth(Schema.decodeUnknown(Entry)(table[name]), {
          onFailure: damaged,
          onSuccess: ({ dtype, shape, data_offsets: [begin] }) => {
            const width = dtype === "F32" ? 4 : 2
            const read = (first: number, count: number) =>
              Effect.map(bytesAt(8 + tableLength + begin + first * width, count * width), (b) => toFloats(b, dtype))
            return { name, shape, read }
          }
        })
    )
  })
