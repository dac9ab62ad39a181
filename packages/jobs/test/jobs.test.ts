import * as Scripted from "@coder/delegates/Scripted"
import * as Budget from "@coder/ladder/Budget"
import * as NodeContext from "@effect/platform-node/NodeContext"
import { FileSystem } from "@effect/platform/FileSystem"
import { expect, layer } from "@effect/vitest"
import * as ConfigProvider from "effect/ConfigProvider"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { join } from "node:path"
import { Delegate, Evaluate, Fix, Solve, Verify } from "../src/index.js"

const WRONG = "def add(a, b):\n    return a * b\n"
const RIGHT = "def add(a, b):\n    return a + b\n"
const tests = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"
const task = "Implement add(a, b)."
const edit = (to: string) =>
  `solution.py\n<<<<<<< SEARCH\n    return a * b\n=======\n    return ${to}\n>>>>>>> REPLACE\n`

const scripted = (...replies: Array<string>) => Effect.map(Scripted.model({ replies }), (model) => ({ model }))

const repository = Effect.gen(function* () {
  const fs = yield* FileSystem
  const directory = yield* fs.makeTempDirectoryScoped()
  yield* fs.writeFileString(join(directory, "solution.py"), WRONG)
  yield* fs.writeFileString(join(directory, "test_add.py"), tests)
  return { directory, source: fs.readFileString(join(directory, "solution.py")) }
})

/** What a worker would receive, or send back. */
const throughJson = <A, I>(schema: Schema.Schema<A, I>, value: I) =>
  Schema.decodeSync(Schema.parseJson(schema), { onExcessProperty: "error" })(JSON.stringify(value))

layer(NodeContext.layer, { excludeTestServices: true })((it) => {
  it.scoped("Fix applies a patch and writes a proof, which Verify runs again", () =>
    Effect.gen(function* () {
      const { directory, source } = yield* repository
      const commands = ["pytest -q"]
      expect(yield* Verify.run({ directory, commands })).toMatchObject({
        passed: false,
        failing: ["test_add.py::test_add"]
      })

      const reportFolder = join(directory, "report")
      const input = throughJson(Fix.Input, { directory, commands, apply: true, reportFolder, includeProof: true })
      const result = yield* Fix.run(input, yield* scripted(edit("a - b"), edit("a + b")))
      expect(result).toMatchObject({ passed: true, applied: true, gens_spent: 2, proof: { patch: result.patch } })
      expect(throughJson(Fix.Result, result)).toEqual(result)
      expect(yield* source).toBe(RIGHT)
      expect(yield* Verify.run({ directory, proof: join(reportFolder, "proof.json") })).toMatchObject({ passed: true })
    })
  )

  it.scoped("Fix stops at a red test that no patch could mend", () =>
    Effect.gen(function* () {
      const { directory } = yield* repository
      const fs = yield* FileSystem
      yield* fs.writeFileString(join(directory, "requirements.txt"), "absent\n")
      yield* fs.writeFileString(join(directory, "test_old.py"), "def test_old():\n    import absent\n")
      const result = yield* Fix.run(
        { directory, commands: ["pytest -q"] },
        yield* scripted(edit("a + b"), edit("b + a"))
      )
      expect(result).toMatchObject({ passed: false, gens_spent: 1, stopped: "unmendable" })
      expect(result.warnings.join()).toContain("`targets`")
    })
  )

  it.scoped("Fix keeps to its own budget, and writes nothing that did not pass", () =>
    Effect.gen(function* () {
      const { directory, source } = yield* repository
      const input = { directory, commands: [["pytest", "-q"]], apply: true, search: { budget: 1 } }
      const result = yield* Fix.run(input, yield* scripted(edit("a - b"), edit("a + b")))
      expect(result).toMatchObject({ passed: false, applied: false, gens_spent: 1 })
      expect(yield* source).toBe(WRONG)
    })
  )

  it.scoped.each([
    [{ comands: ["pytest"] }, "unknown key comands. Did you mean commands?"],
    [{ commands: "pytest" }, "commands must be a list"],
    [{ commands: ["pytest"], search: { k: 0 } }, "search.k must be a whole number, 1 or more."],
    [{}, "no command"]
  ] as const)("Fix refuses %j before it spends", ([fields, says]) =>
    Effect.gen(function* () {
      const { directory } = yield* repository
      const error = yield* Effect.flip(Fix.run({ directory, ...fields } as Fix.Input, yield* scripted()))
      expect(error).toMatchObject({ _tag: "JobError", reason: "usage", message: expect.stringContaining(says) })
    })
  )

  it.scoped("a ladder that fails with budget to spare says so, and names the strategy that spends it", () =>
    Effect.gen(function* () {
      const spare = [expect.stringMatching(/with 18 .* unused. `strategy` adaptive/)]
      const short = { k: 2, treeDepth: 0, budget: 20 }
      const solve = (search: Solve.Input["search"], ...replies: Array<string>) =>
        Effect.flatMap(scripted(...replies), (model) => Solve.run({ task, tests, search }, model))
      expect((yield* solve(short, WRONG, WRONG)).warnings).toEqual(spare)
      expect((yield* solve(short, WRONG, RIGHT)).warnings).toEqual([])
      expect((yield* solve({ ...short, budget: 2 }, WRONG, WRONG)).warnings).toEqual([])
      const claim = "CONTRADICTION: 2 and 3 make 6."
      expect((yield* solve({ budget: 20 }, claim, claim)).warnings.join()).not.toContain("unused")

      const input = { directory: (yield* repository).directory, commands: ["pytest -q"], search: short }
      expect((yield* Fix.run(input, yield* scripted(edit("a - b"), edit("b - a")))).warnings).toEqual(spare)
    })
  )

  it.effect("Solve fails a solution that the holdout tests fail", () =>
    Effect.gen(function* () {
      const result = yield* Solve.run({ task, tests, holdout: tests.replace("5", "6") }, yield* scripted(RIGHT))
      expect(throughJson(Solve.Result, result)).toMatchObject({
        passed: false,
        solution: RIGHT,
        holdout: { passed: false }
      })
    })
  )

  it.effect("Evaluate scores a task alone, and leaves unscored one that the budget around it cut short", () =>
    Effect.gen(function* () {
      const evaluate = Effect.flatMap(scripted(WRONG, RIGHT), (delegates) => Evaluate.run({ task, tests }, delegates))
      expect(throughJson(Evaluate.Result, yield* evaluate)).toMatchObject({ outcome: { passed: true, gens_spent: 2 } })
      const capped = yield* Effect.provide(evaluate, Budget.layer({ generations: 1 }))
      expect(capped).toMatchObject({ outcome: { error: { kind: "budget" } }, stop: { kind: "budget" } })
    })
  )

  it.scoped("a delegate's key comes from the config provider", () =>
    Effect.gen(function* () {
      const open = (variables: object) =>
        Delegate.open({ name: "e", type: "openai", url: "http://127.0.0.1:9", model: "m", api_key_env: "KEY" }).pipe(
          Effect.withConfigProvider(ConfigProvider.fromJson(variables))
        )
      expect(yield* open({ KEY: "secret" })).toMatchObject({ name: "e" })
      expect((yield* Effect.flip(open({}))).message).toContain("KEY is not set")
    })
  )
})
