/**
 * `fix` with the embedded model and no task text, on buggy programs as repositories. SET is `quixbugs`, with the folder that
 * holds the tasks, or `humanevalfix`, with a checkout of bigcode-project/octopack. `TUNING=1` takes other programs, `EVERY=n`
 * only every nth, and `CODER` another build's `bin/coder.js`. Results go to OUT_FOLDER, and the same command resumes.
 *
 * [MODEL=name] [THREADS=n] npm run bench -- benchmarks/small-repositories.ts SET DATA_FOLDER OUT_FOLDER [EVAL_FLAG...]
 */
import type { Row } from "@coder/evals/Row"
import * as Summary from "@coder/evals/Summary"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Config from "effect/Config"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { argument, embedded, evaluate, LIMIT_KEYS, main, summarise, writeLines } from "./evaluation.js"
import { humanEvalFix, quixBugs } from "./small-repositories/programs.js"

/** Tasks at once, whose replies are decoded in shared batches. */
const JOBS = 10

const replies = (rows: ReadonlyArray<Row>) => {
  const attempts = rows.flatMap((row) => row.attempts)
  const share = (has: (attempt: (typeof attempts)[number]) => boolean): string =>
    Summary.showRate(Summary.rate(attempts.filter(has).length, attempts.length))
  return [
    ["Unusable replies", share(({ status }) => status === "error")],
    ["Replies that copy the function", share(({ failing }) => failing.includes("empty"))]
  ]
}

main(
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const set = (yield* argument(0, "quixbugs or humanevalfix")) === "quixbugs" ? quixBugs : humanEvalFix
    const data = yield* argument(1, "the folder that holds the set")
    const out = Path.resolve(yield* argument(2, "a folder for the results"))
    const every = yield* Config.withDefault(Config.integer("EVERY"), 1)
    const repositories = yield* set(data, yield* Config.withDefault(Config.boolean("TUNING"), false))

    const lines = yield* Effect.forEach(
      repositories.filter((_, index) => index % every === 0),
      ({ id, files, check }) =>
        Effect.gen(function* () {
          const repo = id.replace("/", "-")
          yield* fs.makeDirectory(Path.join(out, repo), { recursive: true })
          for (const [path, text] of Object.entries(files)) yield* fs.writeFileString(Path.join(out, repo, path), text)
          return { id, repo, verify: [check] }
        })
    )
    const tasks = Path.join(out, "tasks.jsonl")
    yield* writeLines(tasks, lines)

    const config = Path.join(out, "coder.yaml")
    const delegate = { name: "embedded", type: "local", ...(yield* embedded), ...LIMIT_KEYS, parallel: JOBS }
    yield* writeLines(config, [{ delegates: [delegate], coder: { delegate: delegate.name, concurrency: 1 } }])
    // Some of the programs never end.
    const flags = ["--config", config, "--jobs", String(JOBS), "--test-timeout", "60", ...process.argv.slice(5)]
    const rows = yield* evaluate(tasks, Path.join(out, "results.jsonl"), flags)
    yield* summarise("fix", rows, replies(rows))
  })
)
