/**
 * `fix` with the embedded model and no task text, on every Nth QuixBugs program as a repository: the buggy module and
 * its tests. Results go to OUT_FOLDER, and the same command resumes.
 *
 * [MODEL=name] [THREADS=n] npm run bench -- benchmarks/small-repositories.ts DATA_FOLDER OUT_FOLDER N [EVAL_FLAG...]
 */
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import { argument, embedded, evaluate, LIMIT_KEYS, main, readLines, summarise, writeLines } from "./evaluation.js"

const JOBS = 12

const Program = Schema.Struct({
  id: Schema.String,
  entry_point: Schema.String,
  buggy: Schema.String,
  tests: Schema.String
})

main(
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const data = yield* argument(0, "the folder that holds the tasks")
    const out = Path.resolve(yield* argument(1, "a folder for the results"))
    const step = Number(yield* argument(2, "the step between programs, or 1 for all"))
    const programs = yield* readLines(Path.join(data, "tasks-quixbugs.jsonl"), Program)

    const lines = yield* Effect.forEach(
      programs.filter((_, index) => index % step === 0),
      ({ id, entry_point: name, buggy, tests }) =>
        Effect.gen(function* () {
          const folder = Path.join(out, name)
          yield* fs.makeDirectory(folder, { recursive: true })
          yield* fs.writeFileString(Path.join(folder, `${name}.py`), buggy)
          const own = tests.replace(/^from solution import/gm, `from ${name} import`)
          yield* fs.writeFileString(Path.join(folder, `test_${name}.py`), own)
          return { id, repo: name, verify: ["pytest -q"] }
        })
    )
    const tasks = Path.join(out, "tasks.jsonl")
    yield* writeLines(tasks, lines)

    const config = Path.join(out, "coder.yaml")
    const delegate = { name: "embedded", type: "local", ...(yield* embedded), ...LIMIT_KEYS, parallel: JOBS }
    yield* writeLines(config, [{ delegates: [delegate], coder: { delegate: delegate.name, concurrency: 1 } }])
    // Some of the programs never end.
    const flags = ["--config", config, "--jobs", String(JOBS), "--test-timeout", "60", ...process.argv.slice(5)]
    yield* summarise("fix", yield* evaluate(tasks, Path.join(out, "results.jsonl"), flags))
  })
)
