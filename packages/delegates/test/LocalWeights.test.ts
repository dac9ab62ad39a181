import { createHash, randomBytes } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as FileSystem from "@effect/platform/FileSystem"
import { afterEach, expect, it, vi } from "@effect/vitest"
import { GGMLQuantizationType, gguf } from "@huggingface/gguf"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import * as Reference from "../src/internal/local/reference.js"
import type { Report } from "../src/internal/local/setup.js"
import * as Weights from "../src/internal/local/weights.js"
import * as Local from "../src/Local.js"
import { type Handler, logged, serve } from "./loopback.js"

const NAME = "hf:o/r/m.gguf"
const content = Buffer.concat([Buffer.from("GGUF"), randomBytes(200_000)])
const sha256 = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex")

const file =
  (bytes: Buffer, etag = sha256(bytes)): Handler =>
  (response, { headers }) => {
    const start = Number(/\d+/.exec(headers.range ?? "0")?.[0])
    response.writeHead(start > 0 ? 206 : 200, { etag: `"${etag}"`, "content-length": bytes.length - start })
    response.end(bytes.subarray(start))
  }
const firstHalf: Handler = (response) =>
  response.writeHead(200, { "content-length": content.length }).write(content.subarray(0, 100_000))
const repository =
  (files: Record<string, Buffer | undefined>): Handler =>
  (response, request) => {
    const bytes = files[request.url?.split("/main/")[1] ?? ""]
    return bytes === undefined ? response.writeHead(404).end() : file(bytes)(response, request)
  }

const hub = (...handlers: ReadonlyArray<Handler>) =>
  Effect.gen(function* () {
    const { origin, seen } = yield* serve(...handlers)
    const cache = yield* (yield* FileSystem.FileSystem).makeTempDirectoryScoped({ prefix: "coder é " })
    vi.stubEnv("CODER_CACHE_DIR", cache).stubEnv("HF_ENDPOINT", `${origin}/`).stubEnv("HF_TOKEN", "hf_secret")
    return { seen, cache }
  })

const obtain = (name: string | undefined, report: Report = () => {}) =>
  Effect.flatMap(Reference.parse(name), (reference) => Weights.obtain(reference, report))

const test = <E>(name: string, body: () => Effect.Effect<void, E, FileSystem.FileSystem | Scope.Scope>) =>
  it.scopedLive(name, () => body().pipe(logged, Effect.provide(NodeContext.layer)))

afterEach(() => vi.unstubAllEnvs())

test("downloads once for any number of callers, with progress and the token", () =>
  Effect.gen(function* () {
    const { seen, cache } = yield* hub(file(content))
    const report = vi.fn<Report>()
    const paths = yield* Effect.all([obtain(NAME, report), obtain(NAME, report)], { concurrency: 2 })
    for (const path of [...paths, yield* obtain(NAME)]) expect(sha256(readFileSync(path))).toBe(sha256(content))
    expect(seen).toMatchObject([
      { method: "HEAD", url: "/o/r/resolve/main/m.gguf" },
      { method: "GET", headers: { authorization: "Bearer hf_secret" } }
    ])
    expect(report).toHaveBeenLastCalledWith({ label: "downloading m.gguf", done: 200_004, total: 200_004 })
    expect(readdirSync(join(cache, "downloads"))).toEqual([])
  }))

test("uses the token that `hf auth login` stored, unless told not to", () =>
  Effect.gen(function* () {
    const { seen, cache } = yield* hub(file(content))
    yield* (yield* FileSystem.FileSystem).writeFileString(join(cache, "token"), "hf_stored\n")
    vi.stubEnv("HF_TOKEN", "").stubEnv("HF_TOKEN_PATH", "").stubEnv("HF_HOME", cache)
    yield* obtain(NAME)
    expect(seen.at(-1)?.headers.authorization).toBe("Bearer hf_stored")
    vi.stubEnv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
    yield* obtain("hf:o/other/m.gguf")
    expect(seen.at(-1)?.headers.authorization).toBeUndefined()
  }))

test("takes the hash from the hub's redirect, and keeps the token from the storage", () =>
  Effect.gen(function* () {
    const storage = yield* serve(file(Buffer.from(content).reverse()), file(content, "0".repeat(64)))
    const linked = { "x-linked-etag": `"${sha256(content)}"`, "x-linked-size": content.length }
    yield* hub((response) => response.writeHead(302, { location: storage.origin, ...linked }).end())
    expect((yield* Effect.flip(obtain(NAME))).message).toContain("checksum")
    expect(sha256(readFileSync(yield* obtain(NAME)))).toBe(sha256(content))
    expect(JSON.stringify(storage.seen)).not.toContain("hf_secret")
  }))

const interruptedDownload = Effect.gen(function* () {
  const begun = yield* Deferred.make<void>()
  const first = yield* Effect.fork(obtain(NAME, () => Deferred.unsafeDone(begun, Effect.void)))
  yield* Effect.zipRight(begun, Fiber.interrupt(first))
})

test("resumes after an interruption", () =>
  Effect.gen(function* () {
    const { seen } = yield* hub(file(content), firstHalf, file(content))
    yield* interruptedDownload
    expect(sha256(readFileSync(yield* obtain(NAME)))).toBe(sha256(content))
    expect(seen.at(-1)?.headers.range).toMatch(/^bytes=[1-9]\d*-$/)
  }))

test("starts again when the hub ignores the range", () =>
  Effect.gen(function* () {
    yield* hub(file(content), firstHalf, file(content), (response) => response.end(content))
    yield* interruptedDownload
    expect(sha256(readFileSync(yield* obtain(NAME)))).toBe(sha256(content))
  }))

test("starts again when the file has changed", () =>
  Effect.gen(function* () {
    const changed = Buffer.from(content).reverse()
    yield* hub(file(content), firstHalf, file(changed))
    yield* interruptedDownload
    expect(sha256(readFileSync(yield* obtain(NAME)))).toBe(sha256(changed))
  }))

test("retries a dropped connection and a 503", () =>
  Effect.gen(function* () {
    const dropped: Handler = (r) => r.writeHead(200).write(content.subarray(0, 100_000), () => r.destroy())
    yield* hub(file(content), dropped, (response) => response.writeHead(503).end(), file(content))
    expect(sha256(readFileSync(yield* obtain(NAME)))).toBe(sha256(content))
  }))

test("fetches every part of a split file", () =>
  Effect.gen(function* () {
    yield* hub(repository({ "m-00001-of-00002.gguf": content, "m-00002-of-00002.gguf": Buffer.from("rest") }))
    const path = yield* obtain("hf:o/r/m-00001-of-00002.gguf")
    expect(readFileSync(path.replace("00001", "00002"), "utf8")).toBe("rest")
  }))

const jsonFile = (value: unknown) => Buffer.from(JSON.stringify(value))
const COLUMNS = 32
/** Whole numbers under 256, which BF16 holds exactly. A row can be told by its first. */
const weight = (row: number, column: number) => (column === 0 ? row : 127 * (column % 2 ? -1 : 1))

const safetensors = (shapes: Record<string, ReadonlyArray<number>>): Buffer => {
  const data: Array<number> = []
  const entries = Object.entries(shapes).map(([name, shape]) => {
    const begin = data.length * 2
    const count = shape.reduce((a, b) => a * b)
    const floats = Float32Array.from({ length: count }, (_, i) => weight(Math.floor(i / COLUMNS), i % COLUMNS))
    data.push(...new Uint32Array(floats.buffer).map((bits) => bits >>> 16))
    return [name, { dtype: "BF16", shape, data_offsets: [begin, data.length * 2] }]
  })
  const table = jsonFile({ __metadata__: { format: "pt" }, ...Object.fromEntries(entries) })
  const length = Buffer.from(BigUint64Array.of(BigInt(table.length)).buffer)
  return Buffer.concat([length, table, Buffer.from(Uint16Array.from(data).buffer)])
}

const config = {
  model_type: "llama",
  hidden_size: COLUMNS,
  intermediate_size: 64,
  max_position_embeddings: 128,
  num_attention_heads: 8,
  num_key_value_heads: 2,
  num_hidden_layers: 1,
  rms_norm_eps: 1e-5,
  vocab_size: 5
}
const tiny = {
  "config.json": jsonFile(config),
  "tokenizer.json": jsonFile({
    pre_tokenizer: { type: "ByteLevel", add_prefix_space: false },
    added_tokens: [{ id: 3, content: "<end>", special: true }],
    model: { type: "BPE", vocab: { a: 0, é: 1, aé: 2 }, merges: [["a", "é"]] }
  }),
  "tokenizer_config.json": jsonFile({ chat_template: "{{ messages }}", eos_token: "<end>" }),
  "model.safetensors": safetensors({
    "model.embed_tokens.weight": [5, COLUMNS],
    "model.layers.0.self_attn.k_proj.weight": [8, COLUMNS],
    "model.norm.weight": [COLUMNS]
  })
}

test("converts safetensors to a file that Hugging Face's GGUF parser reads", () =>
  Effect.gen(function* () {
    yield* hub(repository(tiny))
    const path = yield* obtain("hf:o/r")
    const parsed = yield* Effect.promise(() => gguf(path, { allowLocalFile: true }))
    expect(parsed.metadata).toMatchObject({
      "llama.attention.head_count_kv": 2,
      "llama.rope.dimension_count": 4,
      "tokenizer.ggml.tokens": ["a", "é", "aé", "<end>", "[PAD4]"],
      "tokenizer.ggml.token_type": [1, 1, 1, 3, 5],
      "tokenizer.ggml.merges": ["a é"],
      "tokenizer.ggml.eos_token_id": 3,
      "tokenizer.chat_template": "{{ messages }}"
    })
    expect(parsed.tensorInfos).toMatchObject([
      { name: "token_embd.weight", shape: [32n, 5n], dtype: GGMLQuantizationType.Q8_0, offset: 0n },
      { name: "blk.0.attn_k.weight", shape: [32n, 8n], dtype: GGMLQuantizationType.Q8_0, offset: 192n },
      { name: "output_norm.weight", shape: [32n], dtype: GGMLQuantizationType.F32, offset: 480n }
    ])
    const data = readFileSync(path).subarray(Number(parsed.tensorDataOffset))
    const keyRows = Array.from({ length: 8 }, (_, row) => data.subarray(192 + row * 34))
    expect(keyRows.map((block) => block.readInt8(2))).toEqual([0, 2, 1, 3, 4, 6, 5, 7])
    // 0x3c00 is 1 as a 16-bit float.
    expect([data.readUInt16LE(0), data.readInt8(3), data.readInt8(4)]).toEqual([0x3c00, -127, 127])
    expect(data.readFloatLE(484)).toBe(-127)
  }))

test("converts the layers to Q4_0 on request, and lets the download go", () =>
  Effect.gen(function* () {
    const { cache } = yield* hub(repository(tiny))
    const path = yield* obtain("hf:o/r:Q4_0")
    const parsed = yield* Effect.promise(() => gguf(path, { allowLocalFile: true }))
    expect(parsed.tensorInfos).toMatchObject([
      { dtype: GGMLQuantizationType.Q8_0 },
      { dtype: GGMLQuantizationType.Q4_0, offset: 192n },
      { dtype: GGMLQuantizationType.F32, offset: 352n }
    ])
    // The first row is 0, -127, 127, -127... Its scale is 15.875, and a byte holds weights 16 apart, each plus 8.
    const block = readFileSync(path).subarray(Number(parsed.tensorDataOffset) + 192)
    expect([block.readUInt16LE(0), ...block.subarray(2, 5)]).toEqual([0x4bf0, 0xf8, 0x00, 0xff])
    expect(readdirSync(join(cache, "downloads"))).toEqual([])
    expect(yield* obtain("hf:o/r")).not.toBe(path)
  }))

test("converts sharded weights to the same file", () =>
  Effect.gen(function* () {
    yield* hub(repository(tiny))
    const whole = readFileSync(yield* obtain("hf:o/r"))
    yield* hub(
      repository({
        ...tiny,
        "model.safetensors": undefined,
        "model.safetensors.index.json": jsonFile({ weight_map: { a: "one", b: "one", c: "two" } }),
        one: safetensors({ "model.embed_tokens.weight": [5, 32], "model.layers.0.self_attn.k_proj.weight": [8, 32] }),
        two: safetensors({ "model.norm.weight": [32] })
      })
    )
    expect(readFileSync(yield* obtain("hf:o/r"))).toEqual(whole)
  }))

test("converts Granite's scale factors, and a chat template in a file of its own", () =>
  Effect.gen(function* () {
    const scales = { attention_multiplier: 0.5, embedding_multiplier: 12, residual_multiplier: 0.25, logits_scaling: 8 }
    const granite = jsonFile({ ...config, model_type: "granite", ...scales })
    yield* hub(repository({ ...tiny, "config.json": granite, "chat_template.jinja": Buffer.from("{{ own }}") }))
    const path = yield* obtain("hf:o/r")
    expect((yield* Effect.promise(() => gguf(path, { allowLocalFile: true }))).metadata).toMatchObject({
      "general.architecture": "granite",
      "granite.block_count": 1,
      "granite.attention.scale": 0.5,
      "granite.embedding_scale": 12,
      "granite.residual_scale": 0.25,
      "granite.logit_scale": 8,
      "tokenizer.ggml.pre": "refact",
      "tokenizer.chat_template": "{{ own }}"
    })
  }))

test("refuses a SmolLM3 whose layers llama.cpp would rotate wrongly", () =>
  Effect.gen(function* () {
    const odd = jsonFile({ ...config, model_type: "smollm3", no_rope_layer_interval: 2 })
    yield* hub(repository({ ...tiny, "config.json": odd }))
    expect((yield* Effect.flip(obtain("hf:o/r"))).message).toContain("no_rope_layer_interval")
  }))

test("refuses another architecture before downloading its weights", () =>
  Effect.gen(function* () {
    const { seen } = yield* hub(repository({ ...tiny, "config.json": jsonFile({ ...config, model_type: "qwen2" }) }))
    expect((yield* Effect.flip(obtain("hf:o/r"))).message).toMatch(/config.json: model_type.*Name a GGUF file/)
    expect(JSON.stringify(seen)).not.toContain("safetensors")
  }))

test("converts the default where its GGUF is refused, says so, and then stays offline", () =>
  Effect.gen(function* () {
    const { seen } = yield* hub((response) => response.writeHead(403).end(), repository(tiny))
    const [path, lines] = yield* logged(obtain(undefined))
    expect(lines[0]).toMatch(/403 for .*GGUF.*Converting the same model/)
    const requests = seen.length
    expect(yield* obtain(undefined)).toBe(path)
    expect(seen).toHaveLength(requests)
  }))

test("finds a former default in the cache only when it is named", () =>
  Effect.gen(function* () {
    const { seen } = yield* hub(repository(tiny))
    const former = yield* obtain("hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")
    // Where the first release put it.
    expect(former).toMatch(/SmolLM2-1.7B-Instruct-e631a36d.SmolLM2-1.7B-Instruct-Q8_0.gguf$/)
    const requests = seen.length
    expect(yield* obtain("hf:HuggingFaceTB/SmolLM2-1.7B-Instruct")).toBe(former)
    expect(seen).toHaveLength(requests)

    expect(yield* obtain(undefined)).toMatch(/Q4_0.gguf$/)
    expect((yield* Local.status()).level).toBe("ok")
  }))

test("does not fall back when the hub is only failing", () =>
  Effect.gen(function* () {
    const { seen } = yield* hub((response) => response.writeHead(500).end())
    expect((yield* Effect.flip(obtain(undefined))).message).toContain("status 500")
    expect(seen.filter(({ url }) => !url?.endsWith(".gguf"))).toEqual([])
  }))

test("fetches nothing to make a model, report on it, or refuse a bad name", () =>
  Effect.gen(function* () {
    const { seen, cache } = yield* hub(file(content))
    yield* Local.model()
    expect(yield* Local.status()).toEqual({ level: "ok", message: expect.stringMatching(/downloads hf:.*gguf/) })
    for (const [model, phrase] of [
      ["hf:o/r/../m.gguf", "does not name a model"],
      ["hf:only-owner", "does not name a model"],
      [join(cache, "missing.gguf"), "cannot read the model"],
      [cache, "cannot read the model"],
      [import.meta.filename, "is not a GGUF file"]
    ] as const) {
      const error = yield* Effect.flip((yield* Local.model({ model })).complete({ messages: [] }))
      expect([error.reason, error.message]).toEqual(["rejected", expect.stringContaining(phrase)])
      expect(yield* Local.status({ model })).toEqual({ level: "fault", message: error.message })
    }
    vi.stubEnv("PATH", cache)
    expect(yield* Local.status()).toEqual({ level: "fault", message: expect.stringContaining("npm is needed") })
    expect([seen, readdirSync(cache)]).toEqual([[], []])
  }))
