import * as Budget from "@coder/ladder/Budget"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as CodeAgent from "../src/CodeAgent.js"
import * as Edits from "../src/Edits.js"
import { writtenCalls } from "../src/internal/agent/writtenCalls.js"
import { statedIn } from "../src/internal/endpoint/contextWindow.js"
import * as OpenAi from "../src/OpenAi.js"
import * as Tool from "../src/Tool.js"
import { briefing, draft, project } from "./agentProject.js"
import { delta, failure, type Handler, serve, stream } from "./loopback.js"

it.each<[string, number | undefined]>([
  ["This model's maximum context length is 16384 tokens. However, you requested 122946 tokens", 16_384],
  ["prompt is too long: 208,310 tokens > 200,000 maximum", 200_000],
  ["The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).", 1_048_576],
  ['exceeds the available context size, try increasing it","type":"exceed","n_prompt_tokens":9000,"n_ctx":4096', 4096],
  ['{"message":"context length exceeded","code":400}', undefined]
])("reads the window in: %s", (complaint, size) => expect(statedIn(complaint)).toBe(size))

it.scopedLive.each(["edits", "agent"])("%s: a window that no one states is found within the generation", (mode) =>
  Effect.gen(function* () {
    const { snapshot } = yield* project()
    const write = { name: "write", arguments: '{"path":"src/answer.txt","content":"42"}' }
    const part = mode === "agent" ? { tool_calls: [{ function: write }] } : { content: "src/answer.txt\n```\n42\n```" }
    const small: Handler = (response, request) =>
      (JSON.stringify(request.body).length > 12_000
        ? failure(400, "context length exceeded")
        : stream(delta(part, "stop")))(response, request)
    const { origin, seen } = yield* serve(small)
    const files = [{ path: "long.py", reason: "", content: "value = 1\n".repeat(4000), truncated: false }]
    const options = { model: OpenAi.model({ url: origin, model: "m" }), snapshot, briefing: { ...briefing, files } }
    const proposer = mode === "agent" ? CodeAgent.proposer({ ...options, maxTurns: 1 }) : Edits.proposer(options)
    expect((yield* proposer.propose(draft)).diff).toContain("+42")
    const before = seen.length
    yield* proposer.propose(draft)
    expect(seen.length - before).toBe(1)
  }).pipe(Effect.provide([NodeContext.layer, Budget.layer({})]))
)

it.each<[string, ...Array<string>]>([
  ['I will look.\n```json\n{"name": "read", "arguments": {"path": "a}.py"}}\n```', 'read{"path":"a}.py"}'],
  [
    '<tool_call>{"name":"diff"}</tool_call><tool_call>{"name":"verify","parameters":{}}</tool_call>',
    "diff{}",
    "verify{}"
  ],
  ['{"tool_calls":[{"type":"function","function":{"name":"list","arguments":"{}"}}]}', "list{}"],
  ['<function=read>{"path": "a"}</function>', 'read{"path": "a"}'],
  [
    '<invoke name="read"><parameter name="path">7</parameter><parameter name="n">7</parameter></invoke>',
    'read{"path":"7","n":7}'
  ],
  [
    '<function=write><parameter=content>\n{"name":"diff"}\n\n</parameter></function>',
    'write{"content":"{\\"name\\":\\"diff\\"}\\n"}'
  ],
  ['I set package.json to {"name": "my-app"}.'],
  ["<function=write><parameter=content>cut sho"]
])("reads the tool calls written in %j", (text, ...expected) =>
  expect(writtenCalls(text, Tool.defaults, 1).toolCalls.map((call) => call.name + call.arguments)).toEqual(expected)
)
