/** What the benchmarks on task files share: the data, a scratch folder, and the built command. */
import * as Results from "@coder/evals/Results"
import type { Row } from "@coder/evals/Row"
import * as Summary from "@coder/evals/Summary"
import * as Host from "@coder/host/Host"
import * as NodeContext from "@effect/platform-node/NodeContext"
import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Config from "effect/Config"
import * as Console from "effect/Console"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import { fileURLToPath } from "node:url"

export const BIN = fileURLToPath(new URL("../bin/coder.js", import.meta.url))

export const DataTask = Schema.Struct({
  id: Schema.String,
  task: Schema.String,
  tests: Schema.String,
  reference: Schema.String,
  prompt: Schema.optional(Schema.String),
  tests_visible: Schema.optional(Schema.String)
})

/** Gates on the docstring's examples and scores on the full tests, where a task has both. */
export const gated = ({ id, task, tests, tests_visible }: typeof DataTask.Type) =>
  tests_visible === undefined ? { id, task, tests } : { id, task, tests: tests_visible, holdout: tests }

export const readLines = <A, I>(path: string, schema: Schema.Schema<A, I>) =>
  Effect.gen(function* () {
    const text = yield* (yield* FileSystem).readFileString(path)
    return yield* Schema.decode(Schema.Array(Schema.parseJson(schema)))(text.split("\n").filter(Boolean))
  })

export const writeLines = (path: string, rows: ReadonlyArray<object>, flag: "w" | "a" = "w") =>
  Effect.flatMap(FileSystem, (fs) =>
    fs.writeFileString(path, rows.map((row) => `${JSON.stringify(row)}\n`).join(""), { flag })
  )

export const scratch = Effect.flatMap(FileSystem, (fs) => fs.makeTempDirectoryScoped({ prefix: "coder-benchmark-" }))

/** Runs `coder eval` to its end, with the build that `CODER` names or this one, and gives its rows. */
export const evaluate = (tasks: string, out: string, flags: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const bin = yield* Config.withDefault(Config.string("CODER"), BIN)
    const run = yield* Host.run({ argv: [process.execPath, bin, "eval", tasks, "--out", out, ...flags] })
    if (run.exitCode !== 0) return yield* Effect.dieMessage(run.stderr.slice(-2000))
    return Array.from(yield* Stream.runCollect(Results.read(out)))
  })

/** Prints a run's summary, with any rows of the benchmark's own. */
export const summarise = (name: string, rows: ReadonlyArray<Row>, more: ReadonlyArray<ReadonlyArray<string>> = []) =>
  Effect.flatMap(Summary.of(Stream.fromIterable(rows)), (summary) =>
    Console.log([name, ...[...Summary.table(summary), ...more].map((row) => `  ${row.join(": ")}`)].join("\n"))
  )

/** The embedded model that `MODEL` names, or the default, on as many threads as `THREADS` says. */
export const embedded = Config.all({
  model: Config.withDefault(Config.string("MODEL"), undefined),
  threads: Config.withDefault(Config.integer("THREADS"), undefined)
})

export const LIMITS = { contextTokens: 3072, maxTokens: 500 }

/** The same, as a delegate's keys in a config. */
export const LIMIT_KEYS = { context_tokens: LIMITS.contextTokens, max_tokens: LIMITS.maxTokens }

export const argument = (index: number, what: string): Effect.Effect<string> =>
  Effect.orElse(Effect.fromNullable(process.argv[index + 2]), () => Effect.dieMessage(`Give ${what}.`))

export const main = <E>(program: Effect.Effect<void, E, FileSystem | Scope.Scope>): void =>
  NodeRuntime.runMain(Effect.provide(Effect.scoped(program), NodeContext.layer))
