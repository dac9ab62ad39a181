import * as Budget from "@coder/ladder/Budget"
import * as Ladder from "@coder/ladder/Ladder"
import * as Rung from "@coder/ladder/Rung"
import * as Timeout from "@coder/verifier/Timeout"
import * as Pytest from "@coder/verifier/Pytest"
import * as LanguageModel from "@effect/ai/LanguageModel"
import * as OpenAiClient from "@effect/ai-openai/OpenAiClient"
import * as OpenAiLanguageModel from "@effect/ai-openai/OpenAiLanguageModel"
import * as FetchHttpClient from "@effect/platform/FetchHttpClient"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Stream from "effect/Stream"
import * as CodeAgent from "../src/CodeAgent.js"
import * as EffectAi from "../src/EffectAi.js"
import { ask } from "../src/internal/ask.js"
import * as Source from "../src/Source.js"
import { briefing, draft, project } from "./agentProject.js"
import { failure, type Handler, json, serve } from "./loopback.js"

const NULLS = ["error", "incomplete_details", "instructions", "metadata", "temperature", "top_p"]
const answer = (...output: ReadonlyArray<object>) =>
  json(200, {
    ...Object.fromEntries(NULLS.map((key) => [key, null])),
    id: "r",
    object: "response",
    created_at: 0,
    model: "m",
    tools: [],
    tool_choice: "auto",
    parallel_tool_calls: true,
    output,
    usage: {
      input_tokens: 10,
      input_tokens_details: { cached_tokens: 0 },
      output_tokens: 3,
      output_tokens_details: { reasoning_tokens: 0 },
      total_tokens: 13
    }
  })
const says = (text: string) => {
  const content = [{ type: "output_text", text, annotations: [] }]
  return answer({ type: "message", id: "m", role: "assistant", status: "completed", content })
}
const call = (name: string, input: object) => ({
  type: "function_call",
  id: `item_${name}`,
  call_id: `call_${name}`,
  name,
  arguments: JSON.stringify(input)
})

const served = Effect.fnUntraced(function* (...handlers: ReadonlyArray<Handler>) {
  const { origin, seen } = yield* serve(...handlers)
  const client = Layer.provide(OpenAiClient.layer({ apiUrl: origin }), FetchHttpClient.layer)
  const provider = yield* Layer.build(Layer.provide(OpenAiLanguageModel.layer({ model: "m" }), client))
  const model = yield* EffectAi.model({
    name: "m",
    configure: (call, { maxTokens, temperature }) =>
      OpenAiLanguageModel.withConfigOverride(call, { max_output_tokens: maxTokens, temperature, strict: false })
  }).pipe(Effect.provide(provider))
  return { model, seen }
})

const within = (limits: Budget.Limits) =>
  Effect.provide([NodeContext.layer, Budget.layer(limits), Timeout.layer({ verify: "60 seconds" })])
const hello = { messages: [{ role: "user", content: "hello" }] } as const

it.scopedLive("climbs the ladder within the cap, and charges the usage", () =>
  Effect.gen(function* () {
    const { model, seen } = yield* served(says("def f():\n    return 1\n"), says("def f():\n    return 2\n"))
    const tests = "from solution import f\n\ndef test_f():\n    assert f() == 2\n"
    const result = yield* Ladder.solve({
      task: "Write f.",
      proposer: Source.proposer({ model, tests }),
      verifier: Pytest.verifier({ tests }),
      rungs: [Rung.greedy, Rung.treeSearch({ depth: 1 })]
    })
    expect(result.passed).toBe(true)
    expect(yield* (yield* Budget.Budget).usage).toMatchObject({ inputTokens: 20, outputTokens: 6 })
    expect(seen[0]?.body["max_output_tokens"]).toBeLessThan(5000)
  }).pipe(within({ tokens: 5000 }))
)

it.scopedLive("drives the code agent, and sends reasoning and tool results back", () =>
  Effect.gen(function* () {
    const { model, seen } = yield* served(
      answer(call("no_such_tool", {})),
      answer(
        {
          type: "reasoning",
          id: "thought",
          summary: [{ type: "summary_text", text: "Look first." }],
          encrypted_content: "sealed"
        },
        call("read", { path: "src/answer.txt" })
      ),
      answer(call("write", { path: "src/answer.txt", content: "42\n" })),
      says("Done.")
    )
    const { snapshot } = yield* project()
    const patch = yield* CodeAgent.proposer({ model, snapshot, briefing }).propose(draft)
    expect(patch.diff).toContain("+42")
    expect(seen[0]?.body["tools"]).toContainEqual(
      expect.objectContaining({ name: "read", parameters: expect.objectContaining({ required: ["path"] }) })
    )
    expect(seen[2]?.body["input"]).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ type: "reasoning", encrypted_content: "sealed" }),
        call("read", { path: "src/answer.txt" }),
        expect.objectContaining({ call_id: "call_read", output: expect.stringContaining("41") })
      ])
    )
  }).pipe(within({}))
)

it.scopedLive("tries a busy provider again, but not one that refuses the key", () =>
  Effect.gen(function* () {
    const { model, seen } = yield* served(failure(503, "busy"), failure(401, "bad key"))
    const error = yield* Effect.flip(ask(model, hello))
    expect(error).toMatchObject({ reason: "rejected", cause: { _tag: "HttpResponseError" } })
    expect(seen).toHaveLength(2)
    expect((yield* (yield* Budget.Budget).remaining).tokens).toBe(5000)
  }).pipe(within({ tokens: 5000 }))
)

it.scopedLive("spends a cap on money that it has no price to count against", () =>
  Effect.gen(function* () {
    yield* ask((yield* served(says("hi"))).model, hello)
    expect((yield* (yield* Budget.Budget).remaining).costUsd).toBe(0)
  }).pipe(within({ costUsd: 1 }))
)

it.scopedLive("adds Anthropic's cache to the input, and puts the usage on the call's span", () =>
  Effect.gen(function* () {
    const usage = { inputTokens: 5, outputTokens: 2, totalTokens: 7, cachedInputTokens: 100 }
    const metadata = { anthropic: { usage: { cache_creation_input_tokens: 20 } } }
    let parent: unknown
    const provider = LanguageModel.make({
      generateText: ({ span }) => {
        parent = Option.getOrUndefined(span.parent)
        return Effect.succeed([{ type: "finish", reason: "stop", usage, metadata }])
      },
      streamText: () => Stream.empty
    })
    const model = yield* EffectAi.model({ name: "m", configure: (call) => call }).pipe(
      Effect.provideServiceEffect(LanguageModel.LanguageModel, provider)
    )
    expect((yield* ask(model, hello)).usage).toMatchObject({ inputTokens: 125, cacheWriteTokens: 20 })
    expect(parent).toMatchObject({ name: "chat m", kind: "client" })
    expect(parent).toHaveProperty(
      ["attributes"],
      expect.toSatisfy((all) => all.get("gen_ai.usage.input_tokens") === 125)
    )
  }).pipe(within({}))
)
