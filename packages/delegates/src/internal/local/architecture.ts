/** How the Hugging Face files of a Llama model, or of one of its near kin, map to what llama.cpp reads. */
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as ParseResult from "effect/ParseResult"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { rejected } from "../errors.js"
import type { Value } from "./gguf.js"

const LLAMA = {
  hidden_act: Schema.optional(Schema.Literal("silu")),
  rope_scaling: Schema.optional(Schema.Null),
  rope_parameters: Schema.optional(Schema.Struct({ rope_type: Schema.Literal("default"), rope_theta: Schema.Number })),
  rope_theta: Schema.optional(Schema.Number),
  attention_bias: Schema.optional(Schema.Literal(false)),
  mlp_bias: Schema.optional(Schema.Literal(false)),
  hidden_size: Schema.Int,
  head_dim: Schema.optionalWith(Schema.Int, { nullable: true }),
  intermediate_size: Schema.Int,
  max_position_embeddings: Schema.Int,
  num_attention_heads: Schema.Int,
  num_key_value_heads: Schema.optional(Schema.Int),
  num_hidden_layers: Schema.Int,
  rms_norm_eps: Schema.Number,
  vocab_size: Schema.Int
}

/** Each `model_type` is also llama.cpp's name for the architecture. */
const Config = Schema.Union(
  Schema.Struct({ model_type: Schema.Literal("llama"), ...LLAMA }),
  Schema.Struct({
    model_type: Schema.Literal("smollm3"),
    ...LLAMA,
    // llama.cpp leaves the rotation out of every fourth layer, and has no setting for it.
    no_rope_layer_interval: Schema.Literal(4),
    use_sliding_window: Schema.optional(Schema.Literal(false))
  }),
  Schema.Struct({
    model_type: Schema.Literal("granite"),
    ...LLAMA,
    attention_multiplier: Schema.Number,
    embedding_multiplier: Schema.Number,
    residual_multiplier: Schema.Number,
    logits_scaling: Schema.Number
  })
)

const ByteLevel = Schema.Struct({
  type: Schema.Literal("ByteLevel"),
  add_prefix_space: Schema.Literal(false),
  use_regex: Schema.optional(Schema.Literal(true))
})
const Digits = Schema.Struct({ type: Schema.Literal("Digits"), individual_digits: Schema.Literal(true) })

const LLAMA_3_WORDS = String.raw`(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`
const Words = Schema.Struct({
  type: Schema.Literal("Split"),
  pattern: Schema.Struct({ Regex: Schema.Literal(LLAMA_3_WORDS) })
})
const Bytes = Schema.Struct({ ...ByteLevel.fields, use_regex: Schema.Literal(false) })

const Tokenizer = Schema.Struct({
  normalizer: Schema.optional(Schema.Null),
  pre_tokenizer: Schema.Union(
    ByteLevel,
    Schema.Struct({
      type: Schema.Literal("Sequence"),
      pretokenizers: Schema.Union(Schema.Tuple(Digits, ByteLevel), Schema.Tuple(Words, Bytes))
    })
  ),
  added_tokens: Schema.Array(Schema.Struct({ id: Schema.Int, content: Schema.String, special: Schema.Boolean })),
  model: Schema.Struct({
    type: Schema.Literal("BPE"),
    vocab: Schema.Record({ key: Schema.String, value: Schema.Number }),
    merges: Schema.Array(Schema.Union(Schema.String, Schema.Tuple(Schema.String, Schema.String)))
  })
})

const Special = Schema.optionalWith(Schema.Union(Schema.String, Schema.Struct({ content: Schema.String })), {
  nullable: true
})
const TokenizerConfig = Schema.Struct({
  chat_template: Schema.optional(Schema.String),
  add_bos_token: Schema.optional(Schema.Boolean),
  bos_token: Special,
  eos_token: Special
})

const REQUIRED = {
  "config.json": Schema.parseJson(Config),
  "tokenizer.json": Schema.parseJson(Tokenizer),
  "tokenizer_config.json": Schema.parseJson(TokenizerConfig)
}

/** The small files that describe a model. */
export const FILES = Object.keys(REQUIRED)

/** Where newer repositories keep the chat template. */
export const TEMPLATE_FILE = "chat_template.jinja"

const Files = Schema.Struct({ ...REQUIRED, [TEMPLATE_FILE]: Schema.optional(Schema.String) })
type Files = typeof Files.Type

export interface Architecture {
  readonly metadata: Readonly<Record<string, Value>>
  readonly headSize: number
}

const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 }

/** llama.cpp knows ways of splitting text only by name. */
const splitting = ({ "config.json": config, "tokenizer.json": { pre_tokenizer } }: Files): string => {
  if (pre_tokenizer.type === "Sequence") return pre_tokenizer.pretokenizers[0].type === "Split" ? "smaug-bpe" : "smollm"
  return config.model_type === "granite" ? "refact" : "gpt-2"
}

const vocabulary = (files: Files): Record<string, Value> => {
  const { model, added_tokens } = files["tokenizer.json"]
  const settings = files["tokenizer_config.json"]
  const tokens = Array.from({ length: files["config.json"].vocab_size }, (_, id) => `[PAD${id}]`)
  const types = tokens.map(() => TOKEN_TYPE.unused)
  for (const [text, id] of Object.entries(model.vocab)) {
    tokens[id] = text
    types[id] = TOKEN_TYPE.normal
  }
  for (const { id, content, special } of added_tokens) {
    tokens[id] = content
    types[id] = special ? TOKEN_TYPE.control : TOKEN_TYPE.userDefined
  }
  const special = (role: "bos" | "eos"): Record<string, Value> => {
    const token = settings[`${role}_token`]
    const id = token === undefined ? -1 : tokens.indexOf(typeof token === "string" ? token : token.content)
    return id < 0 ? {} : { [`tokenizer.ggml.${role}_token_id`]: { uint32: id } }
  }
  return {
    "tokenizer.ggml.model": "gpt2",
    "tokenizer.ggml.pre": splitting(files),
    "tokenizer.ggml.tokens": { strings: tokens },
    "tokenizer.ggml.token_type": { int32s: types },
    "tokenizer.ggml.merges": {
      strings: model.merges.map((pair) => (typeof pair === "string" ? pair : pair.join(" ")))
    },
    "tokenizer.ggml.add_bos_token": settings.add_bos_token ?? false,
    ...special("bos"),
    ...special("eos")
  }
}

const headSizeOf = (config: typeof Config.Type): number =>
  config.head_dim ?? config.hidden_size / config.num_attention_heads

/** The keys that go under the architecture's name. */
const dimensions = (config: typeof Config.Type): Record<string, Value> => ({
  vocab_size: { uint32: config.vocab_size },
  context_length: { uint32: config.max_position_embeddings },
  embedding_length: { uint32: config.hidden_size },
  feed_forward_length: { uint32: config.intermediate_size },
  block_count: { uint32: config.num_hidden_layers },
  "attention.head_count": { uint32: config.num_attention_heads },
  "attention.head_count_kv": { uint32: config.num_key_value_heads ?? config.num_attention_heads },
  "attention.key_length": { uint32: headSizeOf(config) },
  "attention.value_length": { uint32: headSizeOf(config) },
  "attention.layer_norm_rms_epsilon": { float32: config.rms_norm_eps },
  "rope.dimension_count": { uint32: headSizeOf(config) },
  "rope.freq_base": { float32: config.rope_parameters?.rope_theta ?? config.rope_theta ?? 10_000 },
  ...(config.model_type === "granite" && {
    "attention.scale": { float32: config.attention_multiplier },
    embedding_scale: { float32: config.embedding_multiplier },
    residual_scale: { float32: config.residual_multiplier },
    logit_scale: { float32: config.logits_scaling }
  })
})

/** Reads the text of {@link FILES} and {@link TEMPLATE_FILE}, and refuses a model that would convert wrongly. */
export const describe = (
  name: string,
  texts: Record<string, string | undefined>
): Effect.Effect<Architecture, ProposerError> =>
  Effect.gen(function* () {
    const unsupported = (where: string | undefined) =>
      rejected(
        `cannot convert ${name} (unsupported ${where}): only chat models built like SmolLM2, SmolLM3 or Granite 3 are converted. ` +
          "Name a GGUF file instead, as hf:owner/repo/file.gguf"
      )
    const files = yield* Effect.mapError(Schema.decodeUnknown(Files)(texts), (error) =>
      unsupported(ParseResult.ArrayFormatter.formatErrorSync(error)[0]?.path.join(": "))
    )
    const template = files[TEMPLATE_FILE] ?? files["tokenizer_config.json"].chat_template
    if (template === undefined) return yield* unsupported("tokenizer_config.json: chat_template")
    const config = files["config.json"]
    const metadata = {
      "general.architecture": config.model_type,
      "general.name": name,
      ...Record.mapKeys(dimensions(config), (key) => `${config.model_type}.${key}`),
      ...vocabulary(files),
      "tokenizer.chat_template": template
    }
    return { metadata, headSize: headSizeOf(config) }
  })

const NAMES = new Map([
  ["model.embed_tokens", "token_embd"],
  ["model.norm", "output_norm"],
  ["lm_head", "output"],
  ["input_layernorm", "attn_norm"],
  ["self_attn.q_proj", "attn_q"],
  ["self_attn.k_proj", "attn_k"],
  ["self_attn.v_proj", "attn_v"],
  ["self_attn.o_proj", "attn_output"],
  ["post_attention_layernorm", "ffn_norm"],
  ["mlp.gate_proj", "ffn_gate"],
  ["mlp.up_proj", "ffn_up"],
  ["mlp.down_proj", "ffn_down"]
])

/** llama.cpp's name for a tensor, if it has one. */
export const tensorName = (name: string): string | undefined => {
  const [, layer, part = ""] = /^(?:model\.layers\.(\d+)\.)?(.+)\.weight$/.exec(name) ?? []
  const known = NAMES.get(part)
  return known && `${layer === undefined ? "" : `blk.${layer}.`}${known}.weight`
}

/** Whether a tensor's rows need {@link interleave}. */
export const isRotary = (name: string): boolean => /\.attn_[qk]\./.test(name)

/**
 * Reorders the rows of one head. Hugging Face's rotary embedding pairs row `i` with row `i + half`, and llama.cpp's
 * pairs neighbours.
 */
export const interleave = (head: Float32Array, columns: number): Float32Array => {
  const rows = head.length / columns
  const result = new Float32Array(head.length)
  for (let row = 0; row < rows; row++) {
    const from = (row >> 1) + (row % 2) * (rows / 2)
    result.set(head.subarray(from * columns, (from + 1) * columns), row * columns)
  }
  return result
}
