/** How a Llama model's Hugging Face files map to what llama.cpp reads. */
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as ParseResult from "effect/ParseResult"
import * as Schema from "effect/Schema"
import { rejected } from "../errors.js"
import type { Value } from "./gguf.js"

const Config = Schema.Struct({
  model_type: Schema.Literal("llama"),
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
})

const ByteLevel = Schema.Struct({
  type: Schema.Literal("ByteLevel"),
  add_prefix_space: Schema.Literal(false),
  use_regex: Schema.optional(Schema.Literal(true))
})
const Digits = Schema.Struct({ type: Schema.Literal("Digits"), individual_digits: Schema.Literal(true) })

const Tokenizer = Schema.Struct({
  normalizer: Schema.optional(Schema.Null),
  // llama.cpp knows ways of splitting text only by name. These two are its "gpt-2" and "smollm".
  pre_tokenizer: Schema.Union(
    ByteLevel,
    Schema.Struct({ type: Schema.Literal("Sequence"), pretokenizers: Schema.Tuple(Digits, ByteLevel) })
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
  chat_template: Schema.String,
  add_bos_token: Schema.optional(Schema.Boolean),
  bos_token: Special,
  eos_token: Special
})

const Files = Schema.Struct({
  "config.json": Schema.parseJson(Config),
  "tokenizer.json": Schema.parseJson(Tokenizer),
  "tokenizer_config.json": Schema.parseJson(TokenizerConfig)
})

/** The small files that describe a model. */
export const FILES = Object.keys(Files.fields)

export interface Architecture {
  readonly metadata: Readonly<Record<string, Value>>
  readonly headSize: number
}

const TOKEN_TYPE = { normal: 1, control: 3, userDefined: 4, unused: 5 }
const MOSTLY_Q8_0 = 7

const vocabulary = (files: typeof Files.Type): Record<string, Value> => {
  const { model, added_tokens, pre_tokenizer } = files["tokenizer.json"]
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
    "tokenizer.ggml.pre": pre_tokenizer.type === "Sequence" ? "smollm" : "gpt-2",
    "tokenizer.ggml.tokens": { strings: tokens },
    "tokenizer.ggml.token_type": { int32s: types },
    "tokenizer.ggml.merges": {
      strings: model.merges.map((pair) => (typeof pair === "string" ? pair : pair.join(" ")))
    },
    "tokenizer.ggml.add_bos_token": settings.add_bos_token ?? false,
    ...special("bos"),
    ...special("eos"),
    "tokenizer.chat_template": settings.chat_template
  }
}

/** Reads the text of {@link FILES}, and refuses a model that would convert wrongly. */
export const describe = (name: string, texts: Record<string, string>): Effect.Effect<Architecture, ProposerError> =>
  Effect.mapBoth(Schema.decodeUnknown(Files)(texts), {
    onFailure: (error) => {
      const where = ParseResult.ArrayFormatter.formatErrorSync(error)[0]?.path.join(": ")
      return rejected(
        `cannot convert ${name} (unsupported ${where}): only chat models built like SmolLM2 are converted. ` +
          "Name a GGUF file instead, as hf:owner/repo/file.gguf"
      )
    },
    onSuccess: (files) => {
      const config = files["config.json"]
      const headSize = config.head_dim ?? config.hidden_size / config.num_attention_heads
      const metadata = {
        "general.architecture": "llama",
        "general.name": name,
        "general.file_type": { uint32: MOSTLY_Q8_0 },
        "general.quantization_version": { uint32: 2 },
        "llama.vocab_size": { uint32: config.vocab_size },
        "llama.context_length": { uint32: config.max_position_embeddings },
        "llama.embedding_length": { uint32: config.hidden_size },
        "llama.feed_forward_length": { uint32: config.intermediate_size },
        "llama.block_count": { uint32: config.num_hidden_layers },
        "llama.attention.head_count": { uint32: config.num_attention_heads },
        "llama.attention.head_count_kv": { uint32: config.num_key_value_heads ?? config.num_attention_heads },
        "llama.attention.key_length": { uint32: headSize },
        "llama.attention.value_length": { uint32: headSize },
        "llama.attention.layer_norm_rms_epsilon": { float32: config.rms_norm_eps },
        "llama.rope.dimension_count": { uint32: headSize },
        "llama.rope.freq_base": { float32: config.rope_parameters?.rope_theta ?? config.rope_theta ?? 10_000 },
        ...vocabulary(files)
      }
      return { metadata, headSize }
    }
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
