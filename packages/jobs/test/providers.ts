/** How each provider departs from plain Chat Completions, as its source says. None of these is the provider itself. */

type Json = Record<string, unknown>

export interface Body extends Json {
  readonly messages?: ReadonlyArray<Json & { readonly tool_calls?: ReadonlyArray<Json> }>
  readonly input?: ReadonlyArray<Json>
}

/** What the model means to say. */
export interface Turn {
  readonly text: string
  readonly call?: { readonly name: string; readonly input: Json }
}

export interface Provider {
  readonly name: string
  readonly source: string
  /** Of the delegate. Default: `openai`. */
  readonly type?: "anthropic"
  /** Its context window, where that is too small for the jobs' first prompts. */
  readonly window?: number
  /** Its answers outside `/v1/chat/completions`, given the paths asked for so far. */
  readonly pages?: (asked: ReadonlyArray<string>) => Json
  /** The body of a 400. `index` counts the calls that it has had. */
  readonly refuse?: (body: Body, tokens: number, index: number) => unknown
  /** The refusals that it takes to teach coder, over the three jobs. */
  readonly refusals?: number
  /** The pieces of a message, in place of the usual one. */
  readonly deltas?: (turn: Turn, usual: Json) => ReadonlyArray<Json>
  /** In place of 5,000 tokens in and 100 out. */
  readonly usage?: Json
  /** Of one call, at $1 for a million tokens in, $0.10 if cached, and $10 out. */
  readonly costUsd?: number
}

const error = (message: string, more: Json = {}) => ({ error: { message, ...more } })
const models = (entry: Json) => ({ "/v1/models": { data: [{ id: "m", ...entry }] } })
const said = ({ messages = [] }: Body) => messages.filter(({ role }) => role === "assistant")
const unsupported = (body: Body, ...names: Array<string>) => {
  const param = names.find((name) => body[name] !== undefined && body[name] !== false)
  return param && error(`Unsupported parameter: '${param}' is not supported with this model.`, { param })
}

const SIGNED = { extra_content: { google: { thought_signature: "c2ln" } } }
const THOUGHT = { type: "reasoning.text", index: 0 }
export const THINKING = { type: "thinking", thinking: "I see", signature: "c2ln" }
export const REASONING = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "gAAA" }

export const PROVIDERS: ReadonlyArray<Provider> = [
  {
    name: "OpenAI",
    source: "https://github.com/BerriAI/litellm/issues/34569",
    refuse: (body) => {
      if (body.input !== undefined) {
        const count = (type: string) => body.input?.filter((item) => item["type"] === type).length
        const kept = body.input.filter((item) => item["encrypted_content"] === REASONING.encrypted_content).length
        return kept === count("function_call") ? undefined : error("function_call was provided without its reasoning")
      }
      const advice = "To use function tools, use /v1/responses or set reasoning_effort to 'none'."
      return body["tools"] === undefined ? unsupported(body, "temperature") : error(advice)
    },
    refusals: 2
  },
  {
    name: "OpenAI, to an organization that is not verified",
    source: "https://github.com/charmbracelet/crush/issues/1216",
    refuse: (body) =>
      body["stream"] === true
        ? error("Your organization must be verified to stream this model.", { param: "stream" })
        : unsupported(body, "stream_options"),
    refusals: 1
  },
  {
    name: "Anthropic",
    source: "https://platform.claude.com/docs/en/build-with-claude/thinking",
    type: "anthropic",
    window: 4000,
    pages: () => ({ "/v1/models?limit=1000": { data: [{ id: "m", max_input_tokens: 4000 }] } }),
    refuse: (body) => {
      const isSigned = ({ content }: Json) => JSON.stringify(content).startsWith(`[${JSON.stringify(THINKING)}`)
      if (body["max_tokens"] === undefined) return error("max_tokens: Field required")
      if (body["temperature"] !== undefined) return error("`temperature` is deprecated for this model.")
      return !said(body).every(isSigned) && error("A final `assistant` message must start with a thinking block.")
    },
    refusals: 1,
    usage: { input_tokens: 1000, cache_read_input_tokens: 3000, cache_creation_input_tokens: 1000 },
    costUsd: 0.00355
  },
  {
    name: "Anthropic's compatible layer",
    source: "https://platform.claude.com/docs/en/api/openai-sdk",
    window: 4000,
    refuse: (_, tokens) => tokens > 4000 && error(`prompt is too long: ${tokens} tokens > 4000 maximum`),
    refusals: 1
  },
  {
    name: "Gemini",
    source: "https://ai.google.dev/gemini-api/docs/thought-signatures",
    refuse: (body) =>
      said(body).some(({ tool_calls = [] }) => tool_calls.some((call) => call["extra_content"] === undefined)) && [
        error("Function call is missing a thought_signature in functionCall parts.")
      ],
    deltas: ({ call }, usual) =>
      call === undefined
        ? [usual]
        : [{ tool_calls: [{ ...SIGNED, function: { name: call.name, arguments: JSON.stringify(call.input) } }] }],
    usage: { total_tokens: 6000 },
    costUsd: 0.015
  },
  {
    name: "OpenRouter",
    source: "https://openrouter.ai/docs/use-cases/usage-accounting",
    window: 4000,
    pages: () => models({ context_length: 4000 }),
    refuse: (body) =>
      said(body).some(
        (one) => !/^\[\{[^{]*"text":"I see","signature":"s"\}\]$/.test(JSON.stringify(one["reasoning_details"]))
      ) && error("Invalid signature in thinking block"),
    deltas: (_, usual) => [
      ...[{ text: "I " }, { text: "see" }, { signature: "s" }].map((piece) => ({
        reasoning_details: [{ ...THOUGHT, ...piece }]
      })),
      usual
    ],
    usage: { cost: 0.02 },
    costUsd: 0.02
  },
  {
    name: "DeepSeek",
    source: "https://api-docs.deepseek.com/guides/thinking_mode",
    refuse: (body) =>
      said(body).some((one) => one["reasoning_content"] !== "I see") &&
      error("The reasoning_content in the thinking mode must be passed back to the API."),
    deltas: (_, usual) => [{ reasoning_content: "I " }, { reasoning_content: "see" }, usual],
    usage: { prompt_cache_hit_tokens: 4000 },
    costUsd: 0.0024
  },
  {
    name: "Groq",
    source: "https://github.com/groq/groq-typescript/issues/103",
    refuse: (body, _, index) =>
      body["tools"] !== undefined &&
      index === 2 &&
      error("Failed to call a function.", { code: "tool_use_failed", failed_generation: "<tool-use>" }),
    refusals: 1
  },
  {
    name: "vLLM behind a gateway that lists no size",
    source: "https://github.com/vllm-project/vllm/issues/20409",
    window: 4096,
    refuse: (_, tokens) =>
      tokens > 4096 && {
        object: "error",
        message: `This model's maximum context length is 4096 tokens. However, you requested ${tokens} tokens.`
      },
    refusals: 1,
    deltas: ({ call }, usual) => {
      if (call === undefined) return [usual]
      const inside = Object.entries(call.input).map(
        ([name, value]) => `<parameter=${name}>\n${String(value)}\n</parameter>`
      )
      return [{ content: `<tool_call>\n<function=${call.name}>\n${inside.join("\n")}\n</function>\n</tool_call>` }]
    }
  },
  {
    name: "Ollama",
    source: "https://github.com/ollama/ollama/blob/main/docs/context-length.mdx",
    window: 4096,
    pages: (asked) => ({
      ...models({ id: "m:latest", owned_by: "library" }),
      "/api/generate": { done_reason: "load" },
      "/api/ps": { models: asked.includes("/api/generate") ? [{ name: "m:latest", context_length: 4096 }] : [] }
    }),
    deltas: ({ call }, usual) => [
      call ? { content: JSON.stringify({ name: call.name, arguments: call.input }) } : usual
    ]
  },
  {
    name: "llama.cpp",
    source: "https://github.com/ggml-org/llama.cpp/blob/master/tools/server/README.md",
    window: 4096,
    pages: () => ({
      ...models({ id: "any.gguf", owned_by: "llamacpp", meta: { n_ctx_train: 131_072 } }),
      "/props": { default_generation_settings: { n_ctx: 4096 } }
    })
  }
]
