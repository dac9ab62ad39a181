import { join } from "node:path"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as FileSystem from "@effect/platform/FileSystem"
import { describe, expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type * as Scope from "effect/Scope"
import { byPlace } from "../src/internal/local/batching.js"
import * as Conversation from "../src/internal/local/conversation.js"
import * as Reference from "../src/internal/local/reference.js"
import { isLooping } from "../src/internal/local/repetition.js"
import * as Weights from "../src/internal/local/weights.js"
import { fitted } from "../src/internal/ask.js"
import { clip, promptRoom } from "../src/internal/prompts/fit.js"
import * as Local from "../src/Local.js"
import type { Model, Request } from "../src/Model.js"

it("tells a loop from code that merely repeats itself", () => {
  expect(isLooping(`def f():\n${"    x = x + 1\n".repeat(50)}    x =`)).toBe(true)
  expect(isLooping(`start${" ".repeat(700)}`)).toBe(true)
  expect(isLooping(`grid = [\n${"    [0, 0, 0, 0, 0, 0, 0, 0, 0],\n".repeat(9)}`)).toBe(false)
  expect(isLooping(Array.from({ length: 200 }, (_, n) => `    ${n}: "value",\n`).join(""))).toBe(false)
})

it("orders a batch by place, once it is full or has waited for the rest", () => {
  const order = byPlace(3)
  const next = (...places: Array<number>) =>
    order({ items: places.map((evaluationPriority) => ({ tokens: [7], evaluationPriority })) }).map(
      ({ item }) => item.evaluationPriority
    )
  expect(next(2, 0)).toEqual([])
  expect(next(2, 0, 1)).toEqual([0, 1, 2])
  expect(Array.from({ length: 1000 }, () => next(2, 0))).toContainEqual([0, 2])
})

it("puts each tool result with its call, even when ids recur", () => {
  const step = (result: string) =>
    [
      { role: "assistant", content: "", toolCalls: [{ id: "1", name: "read", arguments: '{"path":"a"}' }] },
      { role: "tool", content: result, toolCallId: "1" }
    ] as const
  const call = { type: "functionCall", name: "read", params: { path: "a" } }
  expect(Conversation.history([{ role: "user", content: "go" }, ...step("old"), ...step("new")])).toEqual([
    { type: "user", text: "go" },
    { type: "model", response: ["old", "new"].map((result) => ({ ...call, result })) }
  ])
})

// The runtime and the weights stay in the usual cache, so that only the first run downloads them.
describe.runIf(process.env["CI"] || process.env["CODER_TEST_MODEL"])(
  "llama.cpp with SmolLM2-135M (downloads it, so runs only when CI or CODER_TEST_MODEL is set)",
  () => {
    const options = { model: "hf:HuggingFaceTB/SmolLM2-135M-Instruct", contextTokens: 2048, threads: 1 }
    const asking = (content: string, maxTokens = 24): Request => ({ messages: [{ role: "user", content }], maxTokens })
    const capital = asking("What is the capital of France?")
    const test = <E>(name: string, body: () => Effect.Effect<void, E, FileSystem.FileSystem | Scope.Scope>) =>
      it.scopedLive(name, () => Effect.provide(body(), NodeContext.layer))

    test("installs, converts, answers and counts", () =>
      Effect.gen(function* () {
        const model = yield* Local.model(options)
        const [first, second] = yield* Effect.all([model.complete(capital), model.complete(capital)], {
          concurrency: 2
        })
        expect(first.text).toContain("Paris")
        expect(second.text).toContain("Paris")
        const short = yield* model.complete(asking("Tell a long story.", 5))
        expect(short).toMatchObject({ truncated: true, usage: { outputTokens: 5 } })
        const error = yield* Effect.flip(model.complete(asking("word ".repeat(3000))))
        expect([error.reason, error.message]).toEqual(["unavailable", expect.stringContaining("too long")])
        expect((yield* Local.status(options)).message).toMatch(/Q8_0.gguf is ready$/)
      }))

    test("cuts a prompt again when its own tokenizer finds it too long", () =>
      Effect.gen(function* () {
        const model = yield* Local.model({ ...options, maxTokens: 16 })
        // Each digit is a token, three times our estimate.
        const digits = (sized: Model) => clip("1234567890".repeat(500), promptRoom(sized))
        const reply = yield* fitted(model, (sized) => model.complete(asking(digits(sized), 1)))
        expect(digits(model).length).toBeGreaterThan(options.contextTokens)
        expect(reply.usage?.inputTokens).toBeGreaterThan(200)
      }))

    test("keeps every space of a reply, under a tokenizer that llama.cpp would tidy", () =>
      Effect.gen(function* () {
        const fs = yield* FileSystem.FileSystem
        const original = yield* Weights.obtain(yield* Reference.parse(options.model), () => {})
        const bytes = Buffer.from(yield* fs.readFile(original))
        // Granite's name for the same way of splitting text.
        bytes.write("refact", bytes.indexOf("smollm", bytes.indexOf("tokenizer.ggml.pre")))
        const tidied = join(yield* fs.makeTempDirectoryScoped(), "tidied.gguf")
        yield* fs.writeFile(tidied, bytes)
        const line = "return ' '.join(é) if a != b else 0"
        const model = yield* Local.model({ ...options, model: tidied })
        const turns = [
          { role: "user", content: line },
          { role: "assistant", content: line }
        ] as const
        const reply = yield* model.complete({ messages: [...turns, ...turns, turns[0]], maxTokens: 24 })
        expect(reply.text).toContain(line)
      }))

    test("keeps calls apart when it serves several at once", () =>
      Effect.gen(function* () {
        const model = yield* Local.model({ ...options, parallel: 2 })
        const questions = ["France", "Italy", "Japan"].map((land) => asking(`What is the capital of ${land}?`))
        const replies = yield* Effect.forEach(questions, model.complete, { concurrency: 3 })
        expect(replies.map((reply) => /Paris|Rome|Tokyo/.exec(reply.text)?.[0])).toEqual(["Paris", "Rome", "Tokyo"])
      }))

    test("goes on from a begun reply, and stops where it is whole", () =>
      Effect.gen(function* () {
        const model = yield* Local.model(options)
        const begun = { text: "1\n2\n3\n4\n5", isWhole: (reply: string) => reply.includes("\n7\n") }
        const reply = yield* model.complete({ ...asking("Count from 1 to 50, a number on each line.", 200), begun })
        expect(reply.text.trim()).toBe("1\n2\n3\n4\n5\n6\n7")
        expect(reply.truncated).toBe(false)
      }))

    test("reads a shared prompt once, and says what it is doing", () =>
      Effect.gen(function* () {
        const heard: Array<Local.Activity> = []
        const model = yield* Local.model({ ...options, parallel: 2, onActivity: (now) => heard.push(now) })
        const long = asking(`${"This is a quiz on geography. ".repeat(30)}What is the capital of France?`)
        const together = yield* Effect.forEach([long, long], model.complete, { concurrency: 2 })
        for (const { text } of [...together, yield* model.complete(long)]) expect(text).toContain("Paris")
        const read = heard.flatMap(({ stage, done }) => (stage === "reading" ? [done] : []))
        expect(read).toEqual([0, 64, 128, 192])
        expect([...new Set(heard.map(({ stage }) => stage))]).toEqual(["loading", "reading", "writing", "idle"])
      }))

    test("stops a reply that loops", () =>
      Effect.gen(function* () {
        const model = yield* Local.model(options)
        const begun = { role: "assistant", content: "everything ".repeat(40).trim() } as const
        const reply = yield* model.complete({ messages: [...capital.messages, begun], maxTokens: 1000 })
        expect(reply.truncated).toBe(true)
        expect(reply.usage?.outputTokens).toBeLessThan(200)
      }))

    test("works after an interruption, and stops a call that outlives its scope", () =>
      Effect.gen(function* () {
        const long = asking(`Continue: ${Array.from({ length: 400 }, (_, n) => n).join(" ")}`, 400)
        const stray = yield* Effect.scoped(
          Effect.gen(function* () {
            const model = yield* Local.model(options)
            yield* model.complete(capital)
            expect((yield* Effect.flip(Effect.timeout(model.complete(long), 50)))._tag).toBe("TimeoutException")
            expect((yield* model.complete(capital)).text).toContain("Paris")
            return yield* Effect.zipLeft(Effect.fork(model.complete(long)), Effect.sleep(50))
          })
        )
        expect(Exit.isInterrupted(yield* Fiber.await(stray))).toBe(true)
      }))

    test("rejects a file that is cut short", () =>
      Effect.gen(function* () {
        const fs = yield* FileSystem.FileSystem
        const path = join(yield* fs.makeTempDirectoryScoped(), "cut.gguf")
        yield* fs.writeFileString(path, "GGUF\x03\0\0\0")
        const error = yield* Effect.flip((yield* Local.model({ model: path })).complete(capital))
        expect([error.reason, error.message]).toEqual(["rejected", expect.stringContaining(`cannot load ${path}`)])
      }))
  }
)
