/** Writes the GGUF container, version 3: https://github.com/ggml-org/ggml/blob/master/docs/gguf.md */

export type Value =
  | string
  | boolean
  | { readonly uint32: number }
  | { readonly float32: number }
  | { readonly strings: ReadonlyArray<string> }
  | { readonly int32s: ReadonlyArray<number> }

export type Quantization = "Q8_0" | "Q4_0"
export type Encoding = "F32" | Quantization

export interface Tensor {
  readonly name: string
  /** Outermost first, as in safetensors. */
  readonly shape: ReadonlyArray<number>
  readonly encoding: Encoding
}

/** Quantized weights are stored in blocks: a 16-bit float scale, then this many small integers. */
export const BLOCK = 32
const BLOCK_BYTES = { Q8_0: 2 + BLOCK, Q4_0: 2 + BLOCK / 2 }

/** The values of `general.file_type`. */
export const FILE_TYPE = { Q4_0: 2, Q8_0: 7 }

const ALIGNMENT = 32
const VALUE_TYPE = { uint32: 4, int32: 5, float32: 6, bool: 7, string: 8, array: 9 }
const TENSOR_TYPE = { F32: 0, Q4_0: 2, Q8_0: 8 }

const uint32 = (value: number): Buffer => Buffer.from(Uint32Array.of(value).buffer)
const uint64 = (value: number): Buffer => Buffer.from(BigUint64Array.of(BigInt(value)).buffer)
const string = (value: string): Buffer => Buffer.concat([uint64(Buffer.byteLength(value)), Buffer.from(value)])

const array = (type: number, items: ReadonlyArray<Buffer>): Array<Buffer> => [
  uint32(VALUE_TYPE.array),
  uint32(type),
  uint64(items.length),
  Buffer.concat(items)
]

const typed = (value: Value): Array<Buffer> => {
  if (typeof value === "string") return [uint32(VALUE_TYPE.string), string(value)]
  if (typeof value === "boolean") return [uint32(VALUE_TYPE.bool), Buffer.of(Number(value))]
  if ("uint32" in value) return [uint32(VALUE_TYPE.uint32), uint32(value.uint32)]
  if ("float32" in value) return [uint32(VALUE_TYPE.float32), Buffer.from(Float32Array.of(value.float32).buffer)]
  if ("strings" in value) return array(VALUE_TYPE.string, value.strings.map(string))
  return array(VALUE_TYPE.int32, value.int32s.map(uint32))
}

/** The zeros that follow a section of `length` bytes. */
export const padding = (length: number): Buffer => Buffer.alloc((ALIGNMENT - (length % ALIGNMENT)) % ALIGNMENT)

export const byteLength = ({ shape, encoding }: Tensor): number => {
  const count = shape.reduce((product, size) => product * size, 1)
  return encoding === "F32" ? count * 4 : (count / BLOCK) * BLOCK_BYTES[encoding]
}

/** All that precedes the tensors' data, which must follow in the same order, each with its padding. */
export const header = (metadata: Readonly<Record<string, Value>>, tensors: ReadonlyArray<Tensor>): Buffer => {
  const entries = Object.entries(metadata)
  const parts = [Buffer.from("GGUF"), uint32(3), uint64(tensors.length), uint64(entries.length)]
  for (const [key, value] of entries) parts.push(string(key), ...typed(value))
  let offset = 0
  for (const tensor of tensors) {
    const { name, shape, encoding } = tensor
    parts.push(string(name), uint32(shape.length), ...shape.toReversed().map(uint64))
    parts.push(uint32(TENSOR_TYPE[encoding]), uint64(offset))
    offset += byteLength(tensor) + padding(byteLength(tensor)).length
  }
  const unpadded = Buffer.concat(parts)
  return Buffer.concat([unpadded, padding(unpadded.length)])
}

/** The bits of the nearest 16-bit float. Node 20 has no `Float16Array`. */
const half = (value: number): number => {
  if (value < 0) return 0x8000 | half(-value)
  const exponent = Math.max(-14, Math.floor(Math.log2(value)))
  return (exponent + 14) * 1024 + Math.round(value * 2 ** (10 - exponent))
}

export const encode = (values: Float32Array, encoding: Encoding): Uint8Array => {
  if (encoding === "F32") return new Uint8Array(values.buffer, values.byteOffset, values.byteLength)
  const bytes = new Uint8Array((values.length / BLOCK) * BLOCK_BYTES[encoding])
  let out = 0
  for (let start = 0; start < values.length; start += BLOCK) {
    let largest = 0
    let extreme = 0
    for (let i = start; i < start + BLOCK; i++) {
      const size = Math.abs(values[i] ?? 0)
      if (size > largest) {
        largest = size
        extreme = values[i] ?? 0
      }
    }
    // Four bits run from -8 to 7, so the scale's sign is chosen to put the extreme weight at -8.
    const scale = encoding === "Q8_0" ? largest / 127 : extreme / -8
    const bits = half(scale)
    bytes[out++] = bits & 0xff
    bytes[out++] = bits >> 8
    const inverse = largest === 0 ? 0 : 1 / scale
    // Truncating a sum that is kept positive rounds several times faster than `Math.round`.
    if (encoding === "Q8_0") {
      for (let i = start; i < start + BLOCK; i++) bytes[out++] = (((values[i] ?? 0) * inverse + 128.5) | 0) - 128
    } else {
      for (let i = start; i < start + BLOCK / 2; i++) {
        const low = ((values[i] ?? 0) * inverse + 8.5) | 0
        const high = ((values[i + BLOCK / 2] ?? 0) * inverse + 8.5) | 0
        bytes[out++] = Math.min(15, low) | (Math.min(15, high) << 4)
      }
    }
  }
  return bytes
}
