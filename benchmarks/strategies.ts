/**
 * One shot, plain resampling, the ladder and the adaptive strategy at a budget of 6, with the embedded model or an endpoint's. Tune
 * prompts on the `tuning` set, which shares no task with the `test` set. Results and a page go to OUT_FOLDER, and the
 * same command resumes.
 *
 * [URL=endpoint] [MODEL=name] [THREADS=n] npm run bench -- benchmarks/strategies.ts DATA_FOLDER OUT_FOLDER [test | tuning] [STRATEGY...]
 */
import * as OpenAi from "@coder/delegates/OpenAi"
import type { Row } from "@coder/evals/Row"
import * as Summary from "@coder/evals/Summary"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Config from "effect/Config"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Path from "node:path"
import { argument, DataTask, evaluate, gated, main, readLines, writeLines } from "./evaluation.js"
import { embedded, serve } from "./shared-model.js"

const JOBS = 18

const STRATEGIES = {
  "one-shot": ["--budget", "1"],
  resampling: ["-k", "6", "--tree-depth", "0"],
  ladder: [],
  adaptive: ["--strategy", "adaptive"]
}

/** The test set has only even positions, and the tuning set only odd ones. */
const inSet = (set: string) => (_: unknown, index: number) => (set === "tuning" ? index % 6 === 1 : index % 4 === 0)

const maxTokens = 500

const model = Config.all({ url: Config.string("URL"), model: Config.string("MODEL") }).pipe(
  Effect.map((endpoint) => OpenAi.model({ ...endpoint, maxTokens, timeout: "1 hour" })),
  Effect.orElse(() => embedded({ parallel: 8, contextTokens: 3072, maxTokens }))
)

/** The benchmark's usual score, which forgives code that fails a wrong example in its docstring. */
const isRight = (row: Row): boolean => row.holdout?.passed ?? row.passed === true

main(
  Effect.gen(function* () {
    const data = yield* argument(0, "the folder that holds the tasks")
    const out = yield* argument(1, "a folder for the results")
    const [set = "test", ...chosen] = process.argv.slice(4)
    yield* (yield* FileSystem).makeDirectory(out, { recursive: true })

    const sources = yield* Effect.forEach(["humaneval", "quixbugs"], (name) =>
      readLines(Path.join(data, `tasks-${name}.jsonl`), DataTask)
    )
    const tasks = Path.join(out, "tasks.jsonl")
    yield* writeLines(
      tasks,
      sources.flatMap((source) => source.filter(inSet(set)).map(gated))
    )

    const url = yield* serve(yield* model, Path.join(out, "replies.jsonl"))
    const strategies = Object.entries(STRATEGIES).filter(([name]) => chosen.length === 0 || chosen.includes(name))
    const config = Path.join(out, "coder.yaml")
    // Many replies in one batch on a small CPU can outlast the usual timeout.
    const delegates = strategies.map(([name]) => ({ name, type: "openai", url, model: name, timeout_s: 3600 }))
    yield* writeLines(config, [{ delegates, coder: { concurrency: 1, per_test_timeout: 3 } }])

    const results = (name: string) => Path.join(out, `${name}.jsonl`)
    const run = ([name, flags]: (typeof strategies)[number], more: ReadonlyArray<string> = []) =>
      evaluate(tasks, results(name), [
        ...flags,
        "--config",
        config,
        "--delegate",
        name,
        "--jobs",
        String(JOBS),
        ...more
      ])

    // All at once, so that the model's batches stay full.
    const finished = yield* Effect.forEach(
      strategies,
      (strategy) => Effect.map(run(strategy), (rows) => ({ name: strategy[0], rows })),
      { concurrency: "unbounded" }
    )
    for (const { name, rows } of finished) {
      const table = Summary.table(yield* Summary.of(Stream.fromIterable(rows)))
      const right = ["Pass the full tests", `${rows.filter(isRight).length}/${rows.length}`]
      yield* Console.log([name, ...[...table, right].map((row) => `  ${row.join(": ")}`)].join("\n"))
    }

    const [first, ...others] = strategies
    const page = ["--html", Path.join(out, "report.html"), ...others.flatMap(([name]) => ["--compare", results(name)])]
    if (first !== undefined) yield* run(first, page)
  })
)
