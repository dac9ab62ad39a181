/**
 * One shot, plain resampling, the ladder and the adaptive strategy at a budget of 6, with the embedded model or an endpoint's. Tune
 * prompts on the `tuning` set, which shares no task with the `test` set. Results and a page go to OUT_FOLDER, and the
 * same command resumes.
 *
 * [URL=endpoint] [MODEL=name] [THREADS=n] npm run bench -- benchmarks/strategies.ts DATA_FOLDER OUT_FOLDER [test | tuning] [STRATEGY...]
 */
import type { Row } from "@coder/evals/Row"
import * as Summary from "@coder/evals/Summary"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import {
  argument,
  DataTask,
  embedded,
  evaluate,
  gated,
  LIMIT_KEYS,
  main,
  readLines,
  summarise,
  writeLines
} from "./evaluation.js"

/** Each job has a context of its own, which still holds its prompt when it asks again. */
const JOBS = 16

const STRATEGIES = {
  "one-shot": ["--budget", "1"],
  resampling: ["-k", "6", "--tree-depth", "0"],
  ladder: [],
  adaptive: ["--strategy", "adaptive"]
}

/** The test set has only even positions, and the tuning set only odd ones. */
const inSet = (set: string) => (_: unknown, index: number) => (set === "tuning" ? index % 6 === 1 : index % 4 === 0)

const delegate = Config.all({ url: Config.string("URL"), model: Config.string("MODEL") }).pipe(
  Effect.map((endpoint) => ({ type: "openai", ...endpoint, timeout_s: 3600 })),
  Effect.orElse(() => Effect.map(embedded, (chosen) => ({ type: "local", ...chosen, parallel: JOBS })))
)

/** The benchmark's usual score, which forgives code that fails a wrong example in its docstring. */
const isRight = (row: Row): boolean => row.holdout?.passed ?? row.passed === true

const share = (count: number, of: number): string => Summary.showRate(Summary.rate(count, of))

const figures = (rows: ReadonlyArray<Row>, oneShot: ReadonlyArray<Row> = []) => {
  const missed = rows.filter(({ id }) => oneShot.some((shot) => shot.id === id && !isRight(shot)))
  const later = rows.flatMap((row) => row.attempts.slice(1))
  const ofLater = (rung: string) => {
    const own = later.filter((attempt) => attempt.rung === rung)
    return [`Passes on ${rung}`, share(own.filter(({ status }) => status === "passed").length, own.length)]
  }
  return [
    ["Pass the full tests", share(rows.filter(isRight).length, rows.length)],
    ["One shot's failures fixed", share(missed.filter(isRight).length, missed.length)],
    ["Repeats in later generations", share(later.filter(({ status }) => status === "repeat").length, later.length)],
    ofLater("best-of-k"),
    ofLater("tree-search")
  ]
}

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

    const strategies = Object.entries(STRATEGIES).filter(([name]) => chosen.length === 0 || chosen.includes(name))
    const config = Path.join(out, "coder.yaml")
    const keys = { ...(yield* delegate), ...LIMIT_KEYS }
    const delegates = strategies.map(([name]) => ({ name, ...keys }))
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

    const finished = yield* Effect.forEach(strategies, (strategy) =>
      Effect.map(run(strategy), (rows) => ({ name: strategy[0], rows }))
    )
    const oneShot = finished.find(({ name }) => name === "one-shot")?.rows
    for (const { name, rows } of finished) yield* summarise(name, rows, figures(rows, oneShot))

    const [first, ...others] = strategies
    const page = ["--html", Path.join(out, "report.html"), ...others.flatMap(([name]) => ["--compare", results(name)])]
    if (first !== undefined) yield* run(first, page)
  })
)
