import { inspect } from "node:util"
import * as Budget from "@coder/ladder/Budget"
import { afterEach, describe, expect, it, vi } from "@effect/vitest"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Redacted from "effect/Redacted"
import type { Request } from "../src/Model.js"
import * as OpenAi from "../src/OpenAi.js"
import * as Source from "../src/Source.js"
import { draft } from "./agentProject.js"
import { delta, event, failure, fine, type Handler, json, logged, serve, SSE, stream, usage } from "./loopback.js"

const KEY = "sk-test-0123456789abcdef"
const hello: Request = { messages: [{ role: "user", content: "hello" }], temperature: 0.2, maxTokens: 50 }
const page: Handler = (response) => response.writeHead(200, { "content-type": "text/html" }).end("<html>Chat</html>")
const endless =
  (status: number, type: string): Handler =>
  (response) => {
    const more = () => response.write("x".repeat(1 << 20))
    response.writeHead(status, { "content-type": type }).on("drain", more)
    more()
  }
const gemini429 = (quotaId: string, retryDelay: string) =>
  json(429, [{ error: { message: "You exceeded your current quota", details: [{ quotaId }, { retryDelay }] } }])
const atOnce = { "retry-after": "0" }

const setUp = (handlers: ReadonlyArray<Handler>, overrides: Partial<OpenAi.Options> = {}) =>
  Effect.map(serve(...handlers), ({ origin, seen }) => {
    const options = { url: `${origin}/v1`, model: "m", apiKey: Redacted.make(KEY), ...overrides }
    return { seen, options, model: OpenAi.model(options) }
  })

afterEach(() => vi.unstubAllEnvs())

describe("replies", () => {
  it.scopedLive("streams text and usage, asking for one choice", () =>
    Effect.gen(function* () {
      const { model, seen } = yield* setUp([fine])
      expect(yield* model.complete(hello)).toEqual({
        text: "ok",
        truncated: false,
        usage: { inputTokens: 5, outputTokens: 2 }
      })
      expect(seen[0]).toMatchObject({ url: "/v1/chat/completions", headers: { authorization: `Bearer ${KEY}` } })
      expect(seen[0]?.body).toEqual({
        model: "m",
        messages: hello.messages,
        stream: true,
        stream_options: { include_usage: true },
        temperature: 0.2,
        max_tokens: 50
      })
    })
  )

  const whole = { choices: [{ message: { content: "ok" }, finish_reason: "stop" }] }
  it.scopedLive.each<[string, Handler]>([
    ["plain JSON", json(200, whole)],
    ["a stream with no finish reason", stream(delta({ content: "ok" }), "[DONE]")],
    ["a stream with no [DONE]", stream(delta({ content: "ok" }, "stop"))],
    ["a stream left open", (r) => r.writeHead(200, SSE).write(event(delta({ content: "ok" })) + event("[DONE]"))],
    ["a stream with no content type", (r) => r.end(`: ping\n\n${event(delta({ content: "ok" }, "stop"))}`)],
    ["counts of zero", stream(delta({ content: "ok" }, "stop"), usage(0))]
  ])("reads %s", ([, handler]) =>
    Effect.gen(function* () {
      const { model, seen } = yield* setUp([handler])
      expect(yield* model.complete(hello)).toEqual({ text: "ok", truncated: false })
      expect(seen).toHaveLength(1)
    })
  )

  it.scopedLive("keeps reasoning apart, and notes the token limit", () =>
    Effect.gen(function* () {
      const { model } = yield* setUp([stream(delta({ content: null, reasoning_content: "hm" }, "length"))])
      expect(yield* model.complete(hello)).toEqual({ text: "", reasoning: "hm", truncated: true })
    })
  )

  it.scopedLive(
    "through the Responses API, types its past replies, and sees a cut that the server calls complete",
    () =>
      Effect.gen(function* () {
        const output = [{ type: "message", content: [{ text: "half" }] }]
        const answer = { status: "completed", output, usage: { input_tokens: 9, output_tokens: hello.maxTokens } }
        const { model, seen } = yield* setUp([json(200, answer)], { api: "responses" })
        const reply = yield* model.complete({ ...hello, messages: [{ role: "assistant", content: "hi" }] })
        expect(reply).toMatchObject({ text: "half", truncated: true })
        expect(seen[0]?.body["input"]).toEqual([{ type: "message", role: "assistant", content: "hi" }])
      })
  )

  it.scopedLive("carries tool calls both ways", () =>
    Effect.gen(function* () {
      const piece = (index: number, call: object, id?: string) => delta({ tool_calls: [{ index, id, function: call }] })
      const { model, seen } = yield* setUp([
        stream(
          piece(0, { name: "read", arguments: '{"p":' }, "a"),
          piece(1, { name: "list" }, "b"),
          piece(0, { arguments: "1}" }),
          piece(1, { name: "list", arguments: { p: 2 } }, "c"),
          "[DONE]"
        )
      ])
      const tool = { name: "read", description: "Reads", parameters: { type: "object" } }
      const reply = yield* model.complete({
        tools: [tool],
        messages: [
          { role: "assistant", content: "", toolCalls: [{ id: "z", name: "read", arguments: "{}" }] },
          { role: "tool", content: "text", toolCallId: "z" }
        ]
      })
      expect(reply.toolCalls).toEqual([
        { id: "a", name: "read", arguments: '{"p":1}' },
        { id: "b", name: "list", arguments: "" },
        { id: "c", name: "list", arguments: '{"p":2}' }
      ])
      expect(seen[0]?.body).toMatchObject({
        tools: [{ type: "function", function: tool }],
        messages: [{ tool_calls: [{ id: "z", function: { name: "read", arguments: "{}" } }] }, { tool_call_id: "z" }]
      })
    })
  )

  it.scopedLive("keeps apart calls that have no index and no id", () =>
    Effect.gen(function* () {
      const piece = (call: object) => delta({ tool_calls: [{ function: call }] })
      const read = (text: string) => piece({ name: "read", arguments: text })
      const pieces = [read('{"p":"}'), read('"}'), read('{"p":'), piece({ arguments: "2}" }), piece({ name: "list" })]
      const { model } = yield* setUp([stream(...pieces, "[DONE]")])
      const { toolCalls = [] } = yield* model.complete(hello)
      expect(toolCalls.map((call) => call.name + call.arguments)).toEqual(['read{"p":"}"}', 'read{"p":2}', "list"])
    })
  )

  it.scopedLive.each<[object, object]>([
    [{ total_tokens: 900 }, { outputTokens: 800 }],
    [{ prompt_tokens_details: { cached_tokens: 64 } }, { cachedTokens: 64 }],
    [{ prompt_cache_hit_tokens: 64, cost: { total: 1 } }, { cachedTokens: 64 }],
    [{ cost: 0.5, cost_details: { upstream_inference_cost: 2 } }, { costUsd: 0.5 }],
    [{ cost: 0.5, cost_details: { upstream_inference_cost: 2 }, is_byok: true }, { costUsd: 2.5 }]
  ])("reads the usage %j", ([more, expected]) =>
    Effect.gen(function* () {
      const counts = { usage: { prompt_tokens: 100, completion_tokens: 2, ...more } }
      const { model } = yield* setUp([stream(delta({ content: "ok" }, "stop"), counts)])
      expect((yield* model.complete(hello)).usage).toEqual({ inputTokens: 100, outputTokens: 2, ...expected })
    })
  )

  it.scopedLive.each<[Partial<OpenAi.Options>, object]>([
    [{ stream: false }, { stream: false, reasoning_effort: "low" }],
    [{ api: "responses" }, { store: false, reasoning: { effort: "low" }, max_output_tokens: 50 }]
  ])("sends the settings %j", ([settings, expected]) =>
    Effect.gen(function* () {
      const output = [{ type: "message", content: [{ text: "ok" }] }]
      const { model, seen } = yield* setUp([json(200, { ...whole, status: "completed", output })], {
        ...settings,
        reasoningEffort: "low",
        extraBody: { top_k: 5 },
        headers: { "X-Team": Redacted.make("blue") }
      })
      expect(yield* model.complete(hello)).toEqual({ text: "ok", truncated: false })
      expect(seen).toMatchObject([{ headers: { "x-team": "blue" }, body: { ...expected, top_k: 5 } }])
      expect(seen[0]?.body).not.toHaveProperty("stream_options")
    })
  )

  it.scopedLive("takes the count of a cut prompt as the window, and asks again within it", () =>
    Effect.gen(function* () {
      const sizeOf = (body: object) => Math.ceil(JSON.stringify(body).length / 4)
      const { model, seen } = yield* setUp(
        [
          (response, request) =>
            stream(
              delta({ content: "```python\ndef add(a, b): pass\n```" }, "stop"),
              usage(Math.min(2048, sizeOf(request.body)))
            )(response, request)
        ],
        { contextTokens: 64_000 }
      )
      const tests = `from solution import add\n${"assert add(1, 2) == 3\n".repeat(2000)}`
      const propose = Effect.provide(Source.proposer({ model, tests }).propose(draft), Budget.layer({}))
      const [, lines] = yield* logged(Effect.all([propose, propose]))
      expect(seen.map(({ body }) => sizeOf(body) > 2048)).toEqual([true, false, false])
      expect(lines).toEqual([expect.stringContaining("cut the prompt at 2048 tokens")])
    })
  )

  it.scopedLive.each<[string, number, string]>([
    ["invalid_prompt", 1, "unavailable"],
    ["bio_policy", 1, "unavailable"],
    ["data_residency_mismatch", 1, "rejected"],
    ["server_error", 4, "unavailable"]
  ])("retries response.failed with %s only if that may pass", ([code, tries, reason]) =>
    Effect.gen(function* () {
      const response = { status: "failed", error: { code, message: "No. Try again in 1ms" } }
      const { model, seen } = yield* setUp([stream({ type: "response.failed", response })], { api: "responses" })
      expect([(yield* Effect.flip(model.complete(hello))).reason, seen.length]).toEqual([reason, tries])
    })
  )
})

describe("faults", () => {
  it.scopedLive.each<[string, Handler]>([
    ["a rate limit", failure(429, "Quota of requests reached, see billing", atOnce)],
    ["a passing limit that speaks of a quota", failure(429, "Resource has been exhausted (e.g. check quota).")],
    ["a tool call that the server could not read", json(400, { error: { code: "tool_use_failed" } })],
    ["a 503", failure(503, "Loading model", atOnce)],
    ["a dropped connection", (response) => response.destroy()],
    ["a stream that ends early", stream(delta({ content: "half" }))],
    ["a stream that breaks", (r) => r.writeHead(200, SSE).write(event(delta({ content: "half" })), () => r.destroy())],
    ["a malformed event", stream('{"choices": [')],
    ["an error inside the stream", stream(delta({ content: "half" }), { error: { message: "overloaded" } })]
  ])("retries %s within the call", ([, handler]) =>
    Effect.gen(function* () {
      const { model, seen } = yield* setUp([handler, fine])
      expect((yield* model.complete(hello)).text).toBe("ok")
      expect(seen).toHaveLength(2)
    })
  )

  it.scopedLive("waits as long as Retry-After says", () =>
    Effect.gen(function* () {
      const { model } = yield* setUp([failure(429, "slow down", { "retry-after": "1" }), fine])
      const start = performance.now()
      yield* model.complete(hello)
      expect(performance.now() - start).toBeGreaterThan(950)
    })
  )

  it.scopedLive.each<[string, Handler, string, number]>([
    ["rejected the API key", failure(401, `Incorrect key: ${KEY}`), "rejected", 1],
    ["rejected the API key", json(400, [{ error: { message: "API key not valid" } }]), "rejected", 1],
    ['does not serve the model "m"', failure(404, "The model `m` does not exist"), "rejected", 1],
    ['does not serve the model "m"', json(404, { object: "error", message: "model 'm' not found" }), "rejected", 1],
    ["quota is spent", json(429, { error: { code: "insufficient_quota" } }, atOnce), "rejected", 1],
    ["quota is spent", failure(402, "Payment required"), "rejected", 1],
    ["a wait of 7200 s", failure(429, "later", { "retry-after": "7200" }), "rejected", 1],
    ["a wait of 90 s", gemini429("RequestsPerMinute", "90s"), "rejected", 1],
    ["a wait of 130 s", failure(429, "Rate limit reached. Please try again in 2m9.6s."), "rejected", 1],
    ["quota is spent", gemini429("GenerateRequestsPerDayPerProject", "36s"), "rejected", 1],
    ["in moderation", failure(403, "This model requires moderation and your input was flagged"), "unavailable", 1],
    ["content filter", stream(delta({}, "content_filter"), "[DONE]"), "unavailable", 1],
    ["more than 8 MiB", endless(200, "application/json"), "unavailable", 1],
    ["more than 8 MiB", endless(200, "text/event-stream"), "unavailable", 1],
    ["more than 8 MiB", endless(500, "text/plain"), "unavailable", 1],
    ["more than 8 MiB", (r) => r.writeHead(200, { "content-length": 3e8 }).write("{"), "unavailable", 1],
    ["has no such API", json(404, { detail: "Not Found" }), "rejected", 1],
    ["not an OpenAI-compatible API", page, "rejected", 1],
    ["prompt is too long", failure(400, "the request exceeds the available context size"), "unavailable", 1],
    ["roles must alternate", failure(400, "roles must alternate"), "unavailable", 1],
    ["Try again later", failure(500, `${"x".repeat(380)} Bearer ${KEY}`, atOnce), "unavailable", 4]
  ])("says %s, without the key", ([phrase, handler, reason, requests]) =>
    Effect.gen(function* () {
      const { model, seen } = yield* setUp([handler])
      const [error, lines] = yield* logged(Effect.flip(model.complete(hello)))
      expect(error.reason).toBe(reason)
      expect(error.message).toContain(phrase)
      expect(inspect([error, lines], { depth: null })).not.toContain(KEY.slice(0, 6))
      expect(seen).toHaveLength(requests)
    })
  )

  it.live("rejects an endpoint where nothing listens", () =>
    Effect.gen(function* () {
      const { model } = yield* Effect.scoped(setUp([]))
      const error = yield* Effect.flip(model.complete(hello))
      expect([error.reason, error.message]).toEqual(["rejected", expect.stringMatching(/cannot reach.*ECONNREFUSED/)])
    })
  )

  it.scopedLive("rejects a malformed url or key before sending", () =>
    Effect.gen(function* () {
      const { options, seen } = yield* setUp([fine])
      for (const bad of [
        { url: options.url.replace("http://", "") },
        { url: options.url.replace("//", "//me:secret@") },
        { apiKey: Redacted.make("secret\nsecret") },
        { headers: { "x-key": Redacted.make("secret\nsecret") } },
        { extraBody: { max_tokens: 1e6 } }
      ]) {
        const error = yield* Effect.flip(OpenAi.model({ ...options, ...bad }).complete(hello))
        expect([error.reason, error.message]).toEqual(["rejected", expect.not.stringContaining("secret\n")])
        expect(error.message).not.toContain("secret@")
      }
      expect(seen).toEqual([])
    })
  )

  it.scopedLive("drops or renames refused parameters, and remembers", () =>
    Effect.gen(function* () {
      const picky: Handler = (response, request) => {
        const name = ["temperature", "max_tokens", "stream_options"].find((key) => key in request.body)
        const advice = name === "max_tokens" ? " Use 'max_completion_tokens' instead." : ""
        return (name ? failure(400, `Unsupported parameter: '${name}'.${advice}`) : fine)(response, request)
      }
      const { model, seen } = yield* setUp([picky])
      yield* Effect.all([model.complete(hello), model.complete(hello)], { concurrency: 2 })
      const before = seen.length
      yield* model.complete(hello)
      expect(seen.slice(before).map(({ body }) => body)).toEqual([
        { model: "m", messages: hello.messages, stream: true, max_completion_tokens: 50 }
      ])
    })
  )

  it.scopedLive.each([
    "max_tokens is too large: 90000. This model supports at most 8192 completion tokens, whereas you provided 90000.",
    "max_tokens: 90000 > 8192, which is the maximum allowed number of output tokens for claude-20250514",
    "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]"
  ])("keeps a limit, but a lower one, after: %s", (complaint) =>
    Effect.gen(function* () {
      const { model, seen } = yield* setUp([failure(400, complaint), fine])
      yield* Effect.all([model.complete({ ...hello, maxTokens: 90_000 }), model.complete(hello)])
      expect(seen.map(({ body }) => body["max_tokens"])).toEqual([90_000, 8192, 50])
    })
  )

  it.scopedLive("lets the server size a reply that would overflow the context, for that call alone", () =>
    Effect.gen(function* () {
      const { model, seen } = yield* setUp([failure(400, "max_tokens is too large for the context length"), fine])
      yield* Effect.all([model.complete(hello), model.complete(hello)])
      expect(seen.map(({ body }) => body["max_tokens"])).toEqual([50, undefined, 50])
    })
  )

  it.scopedLive("takes turns, with the window unchanged, once calls have overflowed one that they share", () =>
    Effect.gen(function* () {
      let [open, later] = [0, 0]
      const full = json(500, { error: { code: 500, message: "Context size has been exceeded." } }, atOnce)
      const slow: Handler = (response, request) => {
        later = Math.max(later, ++open)
        setTimeout(() => {
          open--
          fine(response, request)
        }, 20)
      }
      const waiting: Array<Parameters<Handler>> = []
      const crowd: Handler = (...call) => {
        if (waiting.push(call) === 3) for (const one of waiting) full(...one)
      }
      const { model } = yield* setUp([crowd, crowd, crowd, slow], { contextTokens: 8000 })
      const call = model.complete({ messages: [{ role: "user", content: "x".repeat(9000) }] })
      const [replies, lines] = yield* logged(Effect.all([call, call, call], { concurrency: 3 }))
      expect(replies.map(({ text }) => text)).toEqual(["ok", "ok", "ok"])
      expect([later, yield* model.learnContext ?? Effect.void]).toEqual([1, 8000])
      expect(lines).toEqual([expect.stringContaining("take turns")])
    })
  )

  it.scopedLive("times out on a silent server", () =>
    Effect.gen(function* () {
      const { model } = yield* setUp([() => {}], { timeout: "200 millis" })
      const error = yield* Effect.flip(model.complete(hello))
      expect([error.reason, error.message]).toEqual(["unavailable", expect.stringContaining("timeout_s")])
    })
  )

  it.scopedLive("closes the connection when interrupted", () =>
    Effect.gen(function* () {
      const [opened, closed] = yield* Effect.all([Deferred.make<void>(), Deferred.make<string>()])
      const { model } = yield* setUp([
        (response) => {
          response.on("close", () => Deferred.unsafeDone(closed, Effect.succeed("closed")))
          response.writeHead(200, SSE).write(event(delta({})), () => Deferred.unsafeDone(opened, Effect.void))
        }
      ])
      const call = yield* Effect.fork(model.complete(hello))
      yield* Effect.zipRight(opened, Fiber.interrupt(call))
      expect(yield* closed).toBe("closed")
    })
  )
})

describe("secrets", () => {
  it.scopedLive("takes nothing from the environment", () =>
    Effect.gen(function* () {
      const other = yield* serve(fine)
      for (const name of ["API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) vi.stubEnv(`OPENAI_${name}`, "ambient")
      vi.stubEnv("OPENAI_CUSTOM_HEADERS", "X-Secret: ambient")
      vi.stubEnv("OPENAI_BASE_URL", other.origin)
      const { model, seen } = yield* setUp([fine], { apiKey: undefined })
      yield* model.complete(hello)
      expect(seen[0]?.headers).not.toHaveProperty("authorization")
      expect(JSON.stringify(seen)).not.toContain("ambient")
      expect(other.seen).toEqual([])
    })
  )

  it.scopedLive("keeps headers out of messages, and from a server that a redirect names", () =>
    Effect.gen(function* () {
      const other = yield* serve(fine)
      const moved: Handler = (response) => response.writeHead(307, { location: other.origin }).end()
      const headers = { "X-Auth": Redacted.make("Token hush-1"), "X-Team": Redacted.make("hush-2") }
      const { model } = yield* setUp([failure(400, "bad hush-1 for hush-2"), moved], { headers })
      expect((yield* Effect.flip(model.complete(hello))).message).toContain("bad <redacted> for <redacted>")
      expect((yield* Effect.flip(model.complete(hello))).message).toContain("redirects")
      expect(other.seen).toEqual([])
    })
  )

  it.scopedLive("keeps the key out of a reply, and from a server that a redirect names", () =>
    Effect.gen(function* () {
      const other = yield* serve(stream(delta({ content: `key = ${KEY}` }, "stop")))
      const { model } = yield* setUp([(response) => response.writeHead(307, { location: other.origin }).end()])
      expect((yield* model.complete(hello)).text).toBe("key = <redacted>")
      expect(other.seen[0]?.headers).not.toHaveProperty("authorization")
    })
  )
})

it.scopedLive.each<[string, string, Handler]>([
  ["ok", "serves m", json(200, { data: [{ id: "m" }] })],
  ["ok", "serves any.gguf", json(200, { data: [{ id: "any.gguf", owned_by: "llamacpp" }] })],
  ["warning", "against: other", json(200, { data: [{ id: "other" }] })],
  ["warning", "no list of models", failure(404, "Not Found")]
])("status is %s when it says %s", ([level, phrase, handler]) =>
  Effect.gen(function* () {
    const { options, seen } = yield* setUp([handler])
    expect(yield* OpenAi.status(options)).toEqual({ level, message: expect.stringContaining(phrase) })
    expect(seen).toMatchObject([{ method: "GET", url: "/v1/models" }])
  })
)

it.scopedLive.each<[string, string, Handler]>([
  ["warning", "takes the key", failure(400, "messages must not be empty")],
  ["fault", "rejected the API key (401 bad <redacted>)", failure(401, `bad ${KEY}`)]
])("where the list refuses the key, an empty call decides: %s", ([level, phrase, handler]) =>
  Effect.gen(function* () {
    const { options, seen } = yield* setUp([failure(401, "Missing scopes: api.model.read"), handler])
    expect(yield* OpenAi.status(options)).toEqual({ level, message: expect.stringContaining(phrase) })
    expect(seen[1]?.body["messages"]).toEqual([])
  })
)
