/** Turns a Llama model's safetensors into a quantized GGUF file, a few rows at a time. */
import type { ProposerError } from "@coder/ladder/Proposer"
import type { PlatformError } from "@effect/platform/Error"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { rejected } from "../errors.js"
import { type Architecture, interleave, isRotary, tensorName } from "./architecture.js"
import * as Gguf from "./gguf.js"
import * as Safetensors from "./safetensors.js"

const ROWS_AT_ONCE = 256

export const convert = (options: {
  readonly architecture: Architecture
  readonly weights: ReadonlyArray<string>
  readonly quantization: Gguf.Quantization
  readonly target: string
  readonly onProgress: (done: number, total: number) => void
}): Effect.Effect<void, ProposerError | PlatformError, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const { architecture, quantization } = options
    const { headSize } = architecture
    const metadata = {
      ...architecture.metadata,
      "general.file_type": { uint32: Gguf.FILE_TYPE[quantization] },
      "general.quantization_version": { uint32: 2 }
    }
    const sources = (yield* Effect.forEach(options.weights, Safetensors.open)).flat()
    const tensors = yield* Effect.forEach(
      // Older checkpoints store the rotary frequencies, which llama.cpp works out for itself.
      sources.filter(({ name }) => !name.endsWith(".inv_freq")),
      (source) => {
        const name = tensorName(source.name)
        if (name === undefined) return rejected(`cannot convert the tensor ${source.name}. Name a GGUF file instead`)
        const [rows = 1, columns = 1] = source.shape
        // The vocabulary's tensors, which are in no layer, lose the most from rounding.
        const quantized = name.startsWith("blk.") ? quantization : "Q8_0"
        const encoding: Gguf.Encoding = columns % Gguf.BLOCK === 0 ? quantized : "F32"
        return Effect.succeed({ ...source, name, rows, columns, encoding })
      }
    )

    const file = yield* (yield* FileSystem.FileSystem).open(options.target, { flag: "w" })
    yield* file.writeAll(Gguf.header(metadata, tensors))
    const total = tensors.reduce((sum, tensor) => sum + Gguf.byteLength(tensor), 0)
    let done = 0
    for (const tensor of tensors) {
      const { rows, columns, encoding } = tensor
      const rotary = isRotary(tensor.name)
      const step = rotary ? headSize : ROWS_AT_ONCE
      for (let row = 0; row < rows; row += step) {
        const values = yield* tensor.read(row * columns, Math.min(step, rows - row) * columns)
        yield* file.writeAll(Gguf.encode(rotary ? interleave(values, columns) : values, encoding))
      }
      const padding = Gguf.padding(Gguf.byteLength(tensor))
      if (padding.length > 0) yield* file.writeAll(padding)
      done += Gguf.byteLength(tensor)
      options.onProgress(done, total)
    }
    yield* file.sync
  }).pipe(Effect.scoped)
