/** The suite that every provider must pass: `solve`, `fix` and `fix --agent`, each in one generation. */
import * as NodeContext from "@effect/platform-node/NodeContext"
import { FileSystem } from "@effect/platform/FileSystem"
import { expect, layer } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import { join } from "node:path"
import { delta, failure, type Handler, json, message, serve, stream } from "../../delegates/test/loopback.js"
import { Delegate, Fix, Solve } from "../src/index.js"
import { type Body, type Provider, PROVIDERS, REASONING, THINKING, type Turn } from "./providers.js"

/** It makes every first prompt too long for a small window. */
const BULK = Array.from({ length: 700 }, (_, at) => `# answer, note ${at} of the many\n`).join("")
const tests = `from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n${BULK}`

const AGENT: ReadonlyArray<Turn> = [
  { text: "", call: { name: "write", input: { path: "answer.txt", content: "42" } } },
  { text: "", call: { name: "verify", input: {} } },
  { text: "It is 42 now." }
]

const think = (body: Body): Turn | undefined => {
  const history = body.messages ?? body.input ?? []
  if (body["tools"] !== undefined) {
    return AGENT[
      JSON.stringify(history).match(/"role":"tool"|"type":"(function_call_output|tool_result)"/g)?.length ?? 0
    ]
  }
  const isFix = JSON.stringify(body).includes("SEARCH")
  return { text: isFix ? "answer.txt\n```\n42\n```" : "```python\ndef add(a, b):\n    return a + b\n```" }
}

const asResponse = ({ text, call }: Turn): Handler => {
  const item = call
    ? { type: "function_call", call_id: `c_${call.name}`, name: call.name, arguments: JSON.stringify(call.input) }
    : { type: "message", content: [{ type: "output_text", text }] }
  const output = [REASONING, item]
  return stream(
    { type: "response.created", response: { status: "in_progress", output: [], error: null, usage: null } },
    { type: "response.output_text.delta", delta: text },
    ...output.map((done) => ({ type: "response.output_item.done", item: done })),
    {
      type: "response.completed",
      response: { status: "completed", output, usage: { input_tokens: 5000, output_tokens: 100 } }
    }
  )
}

const asMessage = (provider: Provider, { text, call }: Turn): Handler => {
  const block = call ? { type: "tool_use", id: `c_${call.name}`, ...call } : { type: "text", text }
  return message([THINKING, block], { output_tokens: 100, ...provider.usage }, call ? "tool_use" : "end_turn")
}

const asChat = (provider: Provider, body: Body, turn: Turn): Handler => {
  const { text, call } = turn
  const wired = call && { name: call.name, arguments: JSON.stringify(call.input) }
  const usual = { content: text, tool_calls: wired && [{ index: 0, id: `c_${wired.name}`, function: wired }] }
  const usage = { prompt_tokens: 5000, completion_tokens: 100, ...provider.usage }
  if (body["stream"] !== true) return json(200, { choices: [{ message: usual, finish_reason: "stop" }], usage })
  const pieces = provider.deltas?.(turn, usual) ?? [usual]
  return stream(...pieces.map((piece) => delta(piece)), delta({}, "stop"), { choices: [], usage }, "[DONE]")
}

const mock = (provider: Provider) => {
  const asked: Array<string> = []
  const count = { calls: 0, refusals: 0, longest: 0 }
  const choose = (url: string, body: Body): Handler => {
    if (!/completions|responses|messages/.test(url)) {
      const page = provider.pages?.(asked)[url]
      asked.push(url)
      return page === undefined ? failure(404, "Not Found") : json(200, page)
    }
    const tokens = Math.ceil(JSON.stringify(body).length / 4)
    const refusal = provider.refuse?.(body, tokens, count.calls++)
    const turn = think(body)
    if (refusal || turn === undefined) {
      count.refusals++
      return json(400, refusal)
    }
    count.longest = Math.max(count.longest, tokens)
    if (url.endsWith("messages")) return asMessage(provider, turn)
    return url.endsWith("responses") ? asResponse(turn) : asChat(provider, body, turn)
  }
  const handler: Handler = (response, request) => choose(request.url ?? "", request.body)(response, request)
  return { count, handler }
}

layer(Layer.merge(NodeContext.layer, Logger.minimumLogLevel(LogLevel.Warning)), { excludeTestServices: true })((it) => {
  it.scoped.each(PROVIDERS)("$name", (provider) =>
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const directory = yield* fs.makeTempDirectoryScoped()
      const files = { "answer.txt": "41\n", "notes.py": BULK, "check.sh": "grep -q 42 answer.txt\n" }
      for (const [path, content] of Object.entries(files)) yield* fs.writeFileString(join(directory, path), content)

      const { count, handler } = mock(provider)
      const { origin } = yield* serve(handler)
      const price = { input: 1, cached: 0.1, output: 10 }
      const model = yield* Delegate.open({
        name: "m",
        type: provider.type ?? "openai",
        url: `${origin}/v1`,
        model: "m",
        price
      })
      const search = { budget: 1, maxCostUsd: 50 }
      const job = { directory, task: "Make answer.txt hold 42, as notes.py says", commands: ["sh check.sh"], search }
      const costUsd = provider.costUsd ?? 0.006
      const passedFor = (calls: number) => ({ passed: true, usage: { cost_usd: expect.closeTo(calls * costUsd, 6) } })

      expect(yield* Solve.run({ task: "Implement add.", tests, search }, { model })).toMatchObject(passedFor(1))
      expect(yield* Fix.run(job, { model })).toMatchObject(passedFor(1))
      expect(yield* Fix.run({ ...job, agent: {} }, { model })).toMatchObject(passedFor(AGENT.length))
      expect(count.refusals).toBe(provider.refusals ?? 0)
      expect(count.longest <= (provider.window ?? 5000)).toBe(provider.window !== undefined)
    })
  )

  it.scoped("the keys of a config reach the server, and a stated window is not asked for", () =>
    Effect.gen(function* () {
      const { origin, seen } = yield* serve(json(200, { status: "completed", output: [] }))
      const model = yield* Delegate.open({
        name: "m",
        type: "openai",
        url: origin,
        model: "m",
        api: "responses",
        context_tokens: 4000,
        reasoning_effort: "low",
        headers: { "X-Team": "blue" },
        extra_body: { top_k: 5 },
        stream: false
      })
      yield* Solve.run({ task: "Implement add.", tests, search: { budget: 1 } }, { model })
      const body = { reasoning: { effort: "low" }, top_k: 5, stream: false }
      expect(seen).toMatchObject([{ url: "/responses", headers: { "x-team": "blue" }, body }])
      expect(JSON.stringify(seen[0]?.body).length / 3).toBeLessThan(4000)
    })
  )
})
