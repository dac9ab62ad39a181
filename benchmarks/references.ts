/**
 * `coder eval --references --jobs 2` as a whole command, sandbox on, beside one cold `python -m pytest` for each task,
 * also two at a time.
 *
 * npm run bench -- benchmarks/references.ts TASKS.jsonl
 */
import * as Host from "@coder/host/Host"
import * as Pytest from "@coder/verifier/Pytest"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Console from "effect/Console"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { argument, DataTask, evaluate, main, readLines, scratch } from "./evaluation.js"

const JOBS = 2

const cold = (python: string, task: typeof DataTask.Type) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const cwd = yield* scratch
    yield* fs.writeFileString(Path.join(cwd, "solution.py"), task.reference)
    yield* fs.writeFileString(Path.join(cwd, "test_solution.py"), task.tests)
    const env = { PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" }
    return (yield* Host.run({ argv: [python, "-m", "pytest", "-q"], cwd, env, timeout: "1 minute" })).exitCode === 0
  }).pipe(Effect.scoped)

main(
  Effect.gen(function* () {
    const file = yield* argument(0, "a task file")
    const tasks = yield* readLines(file, DataTask)
    const { python } = yield* Pytest.toolchain()
    const out = Path.join(yield* scratch, "out.jsonl")
    const [ours, rows] = yield* Effect.timed(
      evaluate(file, out, ["--references", "--jobs", `${JOBS}`, "--python", python])
    )
    const [theirs, passes] = yield* Effect.timed(
      Effect.forEach(tasks, (task) => cold(python, task), { concurrency: JOBS })
    )
    const line = (name: string, passed: number, time: Duration.Duration) =>
      `${name}: ${passed}/${tasks.length} in ${Duration.toSeconds(time).toFixed(1)} s`
    const ratio = Duration.toMillis(theirs) / Duration.toMillis(ours)
    yield* Console.log(`${ratio.toFixed(1)}x a cold pytest on equal cores, ${JOBS} tasks at a time on each side`)
    yield* Console.log(line("coder", rows.filter((row) => row.passed).length, ours))
    yield* Console.log(line("cold pytest", passes.filter(Boolean).length, theirs))
  })
)
