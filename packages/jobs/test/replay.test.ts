import type { Model, Reply } from "@coder/delegates/Model"
import * as Scripted from "@coder/delegates/Scripted"
import { ProposerError } from "@coder/ladder/Proposer"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { FileSystem } from "@effect/platform/FileSystem"
import { expect, layer } from "@effect/vitest"
import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { Fix, Solve } from "../src/index.js"
import * as Replay from "../src/Replay.js"

const add = (body: string) => `def add(a, b):\n    return ${body}\n`
const said = (text: string): Reply => ({ text, usage: { inputTokens: 100, outputTokens: 10 } })
const tests = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
const job = { task: "Implement add(a, b).", tests }
const wrong = (count: number) => Array.from({ length: count }, (_, n) => said(add(`${n + 10}`)))

/** Keeps steps as another process would get them. */
const store = () => {
  const lines: Array<string> = []
  const Line = Schema.parseJson(Replay.Step)
  return (options: Replay.Options = {}) =>
    Replay.around({
      ...options,
      paid: Replay.compact(lines.map((line) => Schema.decodeSync(Line)(line))),
      onPaid: (step) => Effect.sync(() => lines.push(JSON.stringify(step)))
    })
}

/** Runs until the model is asked for more than `replies`, and is then interrupted. */
const cutShort = <A, E, R>(replies: ReadonlyArray<Reply>, run: (model: Model) => Effect.Effect<A, E, R>) =>
  Effect.gen(function* () {
    const [left, stuck] = [[...replies], yield* Deferred.make<void>()]
    const hang = Effect.zipRight(Deferred.succeed(stuck, undefined), Effect.never)
    const complete = () => Effect.orElse(Effect.fromNullable(left.shift()), () => hang)
    yield* Effect.raceFirst(run({ name: "scripted", complete, concurrency: 1 }), Deferred.await(stuck))
  })

layer(NodeContext.layer, { excludeTestServices: true })((it) => {
  it.effect("a job that was cut short ends as an unbroken one does, and asks only for the rest", () =>
    Effect.gen(function* () {
      const replies = [...wrong(3), said(add("a + b"))]
      const whole = yield* Solve.run(job, { model: yield* Scripted.model({ replies }) })
      const replay = store()
      yield* cutShort(replies.slice(0, 2), (model) => Solve.run(job, { model }).pipe(replay()))
      const model = yield* Scripted.model({ replies: replies.slice(2) })
      const resumed = yield* Solve.run(job, { model }).pipe(replay())
      expect({ ...resumed, elapsed_ms: 0 }).toEqual({ ...whole, elapsed_ms: 0 })
      expect((yield* model.requests).map(({ temperature }) => temperature)).toEqual([0.9, 1])
    })
  )

  it.effect("drafts made at once keep their places, and one that a pass cancelled is not asked for again", () =>
    Effect.gen(function* () {
      const replies = [said(add("0")), undefined, said(add("a + b"))]
      let calls = 0
      const complete = () => Effect.orElse(Effect.fromNullable(replies[calls++]), () => Effect.never)
      const replay = store()
      for (const _ of ["first", "again"]) {
        const result = yield* Solve.run(job, { model: { name: "m", complete } }).pipe(replay())
        expect([...result.attempts.map(({ status }) => status), calls]).toEqual(["failed", "cancelled", "passed", 3])
      }
    })
  )

  it.effect("another delegate goes on past the last rung, and each keeps its own attempts and cost", () =>
    Effect.gen(function* () {
      const replay = store()
      const cheap = yield* Scripted.model({ name: "cheap", replies: wrong(5), price: { input: 1, output: 0 } })
      const first = yield* Solve.run(job, { model: cheap }).pipe(replay())
      const model = yield* Scripted.model({ name: "dear", replies: [said(add("a + b"))] })
      const result = yield* Solve.run({ ...job, search: { k: 1, budget: 8 } }, { model }).pipe(replay({ goOn: true }))
      expect(result).toMatchObject({ passed: true, gens_spent: 6, usage: { cost_usd: first.usage.cost_usd } })
      expect(result.attempts.slice(0, 5)).toEqual(first.attempts)
      expect(result.attempts[5]).toMatchObject({ delegate: "dear", status: "passed" })
    })
  )

  it.effect("a generation that got no answer is made again", () =>
    Effect.gen(function* () {
      const replay = store()
      const replies = [...wrong(1), new ProposerError({ reason: "rejected", message: "no quota" })]
      yield* Solve.run(job, { model: yield* Scripted.model({ replies }) }).pipe(replay())
      const model = yield* Scripted.model({ replies: [add("a + b")] })
      expect(yield* Solve.run(job, { model }).pipe(replay())).toMatchObject({ passed: true, gens_spent: 2 })
    })
  )

  it.effect("what was paid for still counts when a lower cap ends the search before it", () =>
    Effect.gen(function* () {
      const replay = store()
      const model = yield* Scripted.model({ replies: wrong(2) })
      yield* Solve.run(job, { model }).pipe(replay())
      const result = yield* Solve.run({ ...job, search: { maxTokens: 50 } }, { model }).pipe(replay())
      expect(result).toMatchObject({ gens_spent: 2, usage: { input_tokens: 200 } })
    })
  )

  const call = (name: string, args: object): Reply => ({
    ...said(""),
    toolCalls: [{ id: name, name, arguments: JSON.stringify(args) }]
  })
  it.scoped.each([
    [undefined, [said("FIND return")], [said(`solution.py\n\`\`\`python\n${add("a + b")}\`\`\``)]],
    [{}, [call("write", { path: "solution.py", content: add("a + b") })], [call("verify", {}), said("Done.")]]
  ] as const)("a fix goes on from the middle of a generation, with agent %j", ([agent, before, after]) =>
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const directory = yield* fs.makeTempDirectoryScoped()
      yield* fs.writeFileString(join(directory, "solution.py"), add("a * b"))
      yield* fs.writeFileString(join(directory, "test_add.py"), tests)
      const input = { directory, commands: ["pytest -q"], agent }
      const replay = store()
      yield* cutShort(before, (model) => Fix.run(input, { model }).pipe(replay()))
      const result = yield* Fix.run(input, { model: yield* Scripted.model({ replies: after }) }).pipe(replay())
      const input_tokens = 100 * (before.length + after.length)
      expect(result).toMatchObject({ passed: true, gens_spent: 1, usage: { input_tokens } })
    })
  )
})
