import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import { afterEach, vi } from "vitest"
import * as Anthropic from "../src/Anthropic.js"
import type { Message, Request } from "../src/Model.js"
import { type Handler, json, message, serve, stream } from "./loopback.js"

const KEY = "sk-ant-a-key-for-tests-only"
const COUNTS = { input_tokens: 5, output_tokens: 9, cache_read_input_tokens: 100, cache_creation_input_tokens: 20 }
const OK = [{ type: "text", text: "all well" }]
const fine = message(OK, COUNTS)
const hello: Request = { messages: [{ role: "user", content: "hi" }], temperature: 1.2 }
const refusal = (status: number, type: string, text: string) =>
  json(status, { type: "error", error: { type, message: text } }, { "retry-after": "0" })
const invalid = (text: string) => refusal(400, "invalid_request_error", text)

const open = (options: Partial<Anthropic.Options>, ...handlers: ReadonlyArray<Handler>) =>
  Effect.map(serve(...handlers), ({ origin, seen }) => {
    const all = { url: origin, model: "claude-x", apiKey: Redacted.make(KEY), ...options }
    return { model: Anthropic.model(all), status: Anthropic.status(all), seen }
  })

afterEach(() => vi.unstubAllEnvs())

it.scopedLive.each([true, false])("signed thinking goes back in its place, with stream %s", (streamed) =>
  Effect.gen(function* () {
    const blocks = [
      { type: "thinking", thinking: "Let me look", signature: "c2ln" },
      { type: "text", text: "Reading." },
      { type: "redacted_thinking", data: "ZGF0YQ" },
      { type: "tool_use", id: "t1", name: "read", input: { path: "a" } },
      { type: "tool_use", id: "t2", name: "read", input: { path: "b" } }
    ]
    const { model, seen } = yield* open(
      { stream: streamed, reasoningEffort: "low" },
      message(blocks, COUNTS, "tool_use")
    )
    const tools = [{ name: "read", description: "Reads", parameters: { type: "object" } }]
    const opening: ReadonlyArray<Message> = [{ role: "system", content: "Be brief" }, ...hello.messages]
    const { text, toolCalls = [], opaque, usage } = yield* model.complete({ ...hello, messages: opening, tools })
    expect(usage).toEqual({ inputTokens: 125, outputTokens: 9, cachedTokens: 100, cacheWriteTokens: 20 })
    const results = toolCalls.map(({ id }): Message => ({ role: "tool", toolCallId: id, content: "x" }))
    const turn: Message = { role: "assistant", content: text, toolCalls, opaque }
    yield* model.complete({ ...hello, messages: [...opening, turn, ...results], tools })
    expect(seen[1]?.body).toEqual({
      model: "claude-x",
      max_tokens: 32_000,
      stream: streamed,
      thinking: { type: "adaptive" },
      output_config: { effort: "low" },
      tools: [{ name: "read", description: "Reads", input_schema: { type: "object" } }],
      system: [{ type: "text", text: "Be brief" }],
      messages: [
        { role: "user", content: [{ type: "text", text: "hi" }] },
        { role: "assistant", content: blocks },
        { role: "user", content: ["t1", "t2"].map((id) => ({ type: "tool_result", tool_use_id: id, content: "x" })) }
      ]
    })
  })
)

it.scopedLive("nothing comes from the environment, and the key follows no redirect", () =>
  Effect.gen(function* () {
    const other = yield* serve(fine)
    vi.stubEnv("ANTHROPIC_BASE_URL", other.origin)
    vi.stubEnv("ANTHROPIC_CUSTOM_HEADERS", "x-extra: ambient")
    for (const name of ["API_KEY", "AUTH_TOKEN", "PROFILE"]) vi.stubEnv(`ANTHROPIC_${name}`, "ambient")
    const keyless = yield* open({ apiKey: undefined }, fine)
    yield* keyless.model.complete(hello)
    expect(JSON.stringify(keyless.seen)).not.toMatch(/ambient|x-api-key|authorization/)
    const { model, seen } = yield* open({}, json(307, {}, { location: `${other.origin}/v1/messages` }))
    expect((yield* Effect.flip(model.complete(hello))).message).toContain("redirects")
    expect(seen).toMatchObject([
      { url: "/v1/messages", headers: { "x-api-key": KEY, "anthropic-version": "2023-06-01" } }
    ])
    expect(other.seen).toEqual([])
  })
)

it.scopedLive.each<[string, Handler, string, number]>([
  ["rejected the API key", refusal(401, "authentication_error", `invalid x-api-key ${KEY}`), "rejected", 1],
  ["does not serve the model", refusal(404, "not_found_error", "model: claude-x"), "rejected", 1],
  ["quota is spent", invalid("Your credit balance is too low"), "rejected", 1],
  ["too long", invalid("prompt is too long: 9000 tokens > 4000 maximum"), "unavailable", 1],
  ["too long", invalid("input length and `max_tokens` exceed context limit: 9 + 32000 > 8000"), "unavailable", 1],
  ["is limiting requests", refusal(429, "rate_limit_error", "Slow down"), "unavailable", 4],
  ["Overloaded", refusal(529, "overloaded_error", "Overloaded"), "unavailable", 4],
  ["content filter", message([], COUNTS, "refusal"), "unavailable", 1]
])("a fault that says %s", ([words, handler, reason, tries]) =>
  Effect.gen(function* () {
    const { model, seen } = yield* open({}, handler)
    const error = yield* Effect.flip(model.complete(hello))
    expect([error.message, error.reason, seen.length]).toEqual([expect.stringContaining(words), reason, tries])
    expect(error.message).not.toContain(KEY)
  })
)

it.scopedLive("an error within a stream is retried, and a reply that the limit cut says so", () =>
  Effect.gen(function* () {
    const overloaded = stream({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } })
    const { model } = yield* open({}, overloaded, message(OK, COUNTS, "max_tokens"))
    expect(yield* model.complete(hello)).toMatchObject({ text: "all well", truncated: true })
  })
)

it.scopedLive.each<[string, Partial<Anthropic.Options>, object]>([
  ["`temperature` is deprecated for this model.", {}, { max_tokens: 32_000 }],
  ["max_tokens: 32000 > 8192, which is the maximum allowed", {}, { max_tokens: 8192, temperature: 1 }],
  [
    "adaptive thinking is not supported on this model",
    { reasoningEffort: "low" },
    { max_tokens: 32_000, thinking: { type: "enabled", budget_tokens: 2048 } }
  ]
])("it learns from %s", ([complaint, options, fields]) =>
  Effect.gen(function* () {
    const { model, seen } = yield* open(options, invalid(complaint), fine)
    yield* Effect.replicateEffect(model.complete(hello), 2)
    const body = { model: "claude-x", stream: true, messages: expect.anything(), ...fields }
    expect(seen.slice(1).map((one) => one.body)).toEqual([body, body])
  })
)

it.scopedLive("of many breakpoints, the first and the last three are sent", () =>
  Effect.gen(function* () {
    const { model, seen } = yield* open({}, fine)
    yield* model.complete({ messages: Array.from("abcdef", (content) => ({ role: "user", content, cache: true })) })
    expect(JSON.stringify(seen[0]?.body).match(/\w(?=","cache_control)/g)).toEqual(["a", "d", "e", "f"])
  })
)

it.scopedLive("the list of models gives the status and the window, for an alias too", () =>
  Effect.gen(function* () {
    const { model, status } = yield* open(
      {},
      json(200, { data: [{ id: "claude-x-20260101", max_input_tokens: 200_000 }] })
    )
    expect((yield* status).level).toBe("ok")
    expect(yield* model.learnContext ?? Effect.void).toBe(200_000)
    const refused = yield* open({}, refusal(401, "authentication_error", "invalid x-api-key"))
    expect(yield* refused.status).toMatchObject({ level: "fault", message: expect.stringContaining("API key") })
  })
)
