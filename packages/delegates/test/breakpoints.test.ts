import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import { updateSection } from "../src/internal/prompts/update.js"
import type { Request } from "../src/Model.js"
import * as OpenAi from "../src/OpenAi.js"
import { delta, failure, fine, type Handler, serve, stream } from "./loopback.js"

const request: Request = {
  messages: [
    { role: "user", content: "shared", cache: true },
    { role: "user", content: "own" }
  ]
}
const PLAIN = [{ role: "user", content: "shared\n\nown" }]

/** The bodies that two calls send. */
const bodies = (model: string, ...handlers: ReadonlyArray<Handler>) =>
  Effect.gen(function* () {
    const { origin, seen } = yield* serve(...handlers)
    yield* Effect.replicateEffect(Effect.either(OpenAi.model({ url: origin, model }).complete(request)), 2)
    return seen.map(({ body }) => body)
  })
const markerIn = (body: unknown) => /prompt_cache_breakpoint|cache_control/.exec(JSON.stringify(body))?.[0]

it.scopedLive.each([
  ["gpt-5.6-luna", "prompt_cache_breakpoint"],
  ["openai/gpt-6", "prompt_cache_breakpoint"],
  ["anthropic/claude-opus-4.6", "cache_control"]
])("%s is sent %s", ([model = "", marker]) =>
  Effect.map(bodies(model, fine), ([body]) => expect(markerIn(body)).toBe(marker))
)

it.scopedLive.each(["gpt-5", "gpt-35-turbo", "gpt-oss-20b", "qwen"])("%s is sent one plain message", (model) =>
  Effect.map(bodies(model, fine), ([body]) => expect(body?.["messages"]).toEqual(PLAIN))
)

it.scopedLive("a server that bills for a write gets breakpoints, whatever its model is called", () => {
  const usage = { prompt_tokens: 9, completion_tokens: 1, prompt_tokens_details: { cache_write_tokens: 9 } }
  const billing = stream(delta({ content: "ok" }, "stop"), { usage }, "[DONE]")
  return Effect.map(bodies("mine", billing), (all) =>
    expect(all.map(markerIn)).toEqual([undefined, "prompt_cache_breakpoint"])
  )
})

it.scopedLive.each(["Unknown parameter: prompt_cache_breakpoint", "content must be a string", "roles must alternate"])(
  "a server that says %s goes on without them",
  (complaint) =>
    Effect.map(bodies("gpt-5.6", failure(400, complaint), fine), ([, ...later]) => {
      expect(later.map((body) => body["messages"])).toEqual([PLAIN, PLAIN])
      expect(JSON.stringify(later)).not.toContain("prompt_cache")
    })
)

it.scopedLive("a refusal for another reason does not end caching", () =>
  Effect.map(bodies("gpt-5.6", failure(400, "No"), failure(400, "No"), fine), (all) =>
    expect(all.map(markerIn)).toEqual(["prompt_cache_breakpoint", undefined, "prompt_cache_breakpoint"])
  )
)

it("a repair is shown the lines around a change and around a deletion, and files that its failures name", () => {
  const lines = Array.from({ length: 60 }, (_, at) => `line ${at}`)
  const file = (path: string, content: string) => ({ path, content, reason: "", truncated: false })
  const now = lines.with(10, "changed").toSpliced(40, 1).join("\n")
  const { text, files } = updateSection(
    [file("a.py", lines.join("\n"))],
    [file("a.py", now), file("named.py", "named"), file("other.py", "other")],
    ["a.py"],
    [{ id: "t", kind: "error", message: "named.py:1: boom" }]
  )
  expect(text).toMatch(/above \.\.\.\]\nline 6\n[^]*line 9\nchanged\nline 11[^]*line 39\nline 41/)
  expect(text).not.toMatch(/line 25|other/)
  expect(files.map(({ path }) => path)).toEqual(["a.py", "named.py"])
})
