/**
 * The time to judge one candidate, beside a cold `python -m pytest`. The methods take turns in every round, so that
 * load on the machine falls on all of them alike.
 *
 * npm run bench -- benchmarks/pytest-speed.ts [ROUNDS] [namespaces | landlock | process]
 */
import * as Host from "@coder/host/Host"
import * as Sandbox from "@coder/host/Sandbox"
import * as Pytest from "@coder/verifier/Pytest"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { median } from "./median.js"

const tests = `from solution import add

def test_small():
    assert add(2, 3) == 5

def test_negative():
    assert add(-1, -2) == -3

def test_zero():
    assert add(0, 0) == 0
`
const right = "def add(a, b):\n    return a + b\n"
const wrong = "def add(a, b):\n    return a - b\n"

const rounds = Number(process.argv[2] ?? 31)
const level = Schema.decodeUnknownSync(Schema.Literal("namespaces", "landlock", "process"))(
  process.argv[3] ?? "namespaces"
)

const main = Effect.gen(function* () {
  const fs = yield* FileSystem.FileSystem
  const { python, pythonVersion, pytestVersion } = yield* Pytest.toolchain()
  if (pytestVersion === undefined) return yield* Effect.dieMessage(`The baseline needs pytest in ${python}.`)

  const plain = Effect.gen(function* () {
    const cwd = yield* fs.makeTempDirectoryScoped()
    yield* fs.writeFileString(Path.join(cwd, "test_solution.py"), tests)
    yield* fs.writeFileString(Path.join(cwd, "solution.py"), right)
    const env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" }
    return (yield* Host.run({ argv: [python, "-m", "pytest", "-q"], cwd, env })).exitCode === 0
  }).pipe(Effect.scoped)
  const judge = (verifier: ReturnType<typeof Pytest.verifier>, candidate: string) =>
    Effect.map(verifier.verify(candidate), (verdict) => verdict.passed === (candidate === right))
  const warm = Pytest.verifier({ tests })
  const methods: ReadonlyArray<readonly [string, Effect.Effect<boolean, unknown, FileSystem.FileSystem>]> = [
    ["python -m pytest", plain],
    ["cold path", judge(Pytest.verifier({ tests, warm: false }), right)],
    ["warm, passing", judge(warm, right)],
    ["warm, failing", judge(warm, wrong)],
    ["warm, new tests (preflight too)", Effect.suspend(() => judge(Pytest.verifier({ tests }), right))]
  ]

  const times = methods.map((): Array<number> => [])
  for (let round = 0; round <= rounds; round++) {
    for (const [index, [name, method]] of methods.entries()) {
      const start = performance.now()
      if (!(yield* method)) return yield* Effect.dieMessage(`${name} gave the wrong verdict.`)
      // The first round starts the worker.
      if (round > 0) times[index]?.push(performance.now() - start)
    }
  }

  const isolation = yield* (yield* Sandbox.Sandbox).isolation
  yield* Console.log(`Python ${pythonVersion}, pytest ${pytestVersion}, ${isolation}, median of ${rounds}`)
  const medians = times.map(median)
  for (const [index, [name]] of methods.entries()) {
    const ms = medians[index] ?? Number.NaN
    const ratio = (medians[0] ?? Number.NaN) / ms
    yield* Console.log(`${name.padEnd(32)}${ms.toFixed(1).padStart(8)} ms${ratio.toFixed(1).padStart(7)}x`)
  }
})

NodeRuntime.runMain(
  Effect.provide(main, [NodeContext.layer, Pytest.layer, Sandbox.layer({ isolation: level, require: level })])
)
