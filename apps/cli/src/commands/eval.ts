import * as Batch from "@coder/evals/Batch"
import type { EvalError } from "@coder/evals/EvalError"
import * as Page from "@coder/evals/Page"
import * as Recording from "@coder/evals/Recording"
import * as Results from "@coder/evals/Results"
import type { Row } from "@coder/evals/Row"
import * as Summary from "@coder/evals/Summary"
import * as Errors from "@coder/jobs/Errors"
import { JobError } from "@coder/jobs/JobError"
import * as Outputs from "@coder/jobs/Outputs"
import { seconds } from "@coder/jobs/Values"
import type * as Budget from "@coder/ladder/Budget"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Stream from "effect/Stream"
import * as Path from "node:path"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import { checkOutput } from "../files.js"
import type { Handler } from "../launch.js"
import { batchView, summaryTable } from "../render/batch.js"
import { Screen } from "../render/screen.js"
import { errorLine, plural } from "../render/style.js"
import { type Flags, ownFiles, planOf } from "./evalPlan.js"
import { here, onWorkers } from "./evalRunner.js"

const capsLeft = (flags: Flags, spent: Summary.Spend): Budget.Limits => {
  const left = (cap: number | undefined, used: number | null) => cap && cap - (used ?? 0)
  return {
    generations: left(flags.runBudget, spent.generations),
    tokens: left(flags.runMaxTokens, spent.tokens),
    costUsd: left(flags.runMaxCostUsd, spent.cost_usd),
    time: seconds(flags.runMaxSeconds)
  }
}

const checkFiles = (tasks: string, flags: Flags): Effect.Effect<void, JobError | EvalError, FileSystem> =>
  Effect.gen(function* () {
    const { out, html, record, replay, config, compare = [] } = flags
    const fs = yield* FileSystem
    const info = yield* Effect.mapError(fs.stat(tasks), () =>
      Errors.usage(`the task file ${tasks} does not exist. Check the path.`)
    )
    if (info.type !== "File")
      return yield* Errors.usage(`${tasks} must be an ordinary file, because it is read more than once.`)
    if (out.endsWith(".gz"))
      return yield* Errors.usage("--out is written as plain text. Name a file that does not end in .gz.")
    if (flags.queue !== undefined && flags.temporal === undefined)
      return yield* Errors.usage("--queue needs --temporal.")
    if (compare.length > 0 && html === undefined)
      return yield* Errors.usage("--compare adds runs to the page, so it needs --html.")
    yield* Effect.forEach(compare, (path) => Stream.runDrain(Results.read(path)))
    const inputs = [tasks, replay, config, ...compare]
    yield* checkOutput("--out", out, inputs)
    if (record !== undefined) yield* checkOutput("--record", record, [...inputs, out], Recording.KIND)
    if (html !== undefined) yield* checkOutput("--html", html, [...inputs, out, record], Page.KIND)
  })

const writePage = (path: string, results: ReadonlyArray<string>): Effect.Effect<void, JobError, FileSystem> =>
  Effect.flatMap(Effect.zipRight(Outputs.checkAgain(path, Page.KIND), FileSystem), (fs) =>
    Page.render(results.map((file) => ({ name: Path.basename(file), rows: Results.read(file) }))).pipe(
      Stream.encodeText,
      Stream.run(fs.sink(path)),
      Effect.mapError(({ message }) => new JobError({ reason: "write", message: `cannot write ${path}: ${message}` }))
    )
  )

export const evaluate = (tasks: string, flags: Flags): Handler =>
  Effect.gen(function* () {
    const { out } = flags
    yield* checkFiles(tasks, flags)
    const settings = yield* Settings.load(flags)
    const plan = yield* planOf(flags, settings)
    const runner = yield* flags.temporal === undefined
      ? here(tasks, flags, settings, plan)
      : onWorkers(flags.temporal, flags, plan)
    const batch = yield* Batch.open({
      tasks,
      out,
      own: ownFiles(tasks, flags),
      setup: runner.setup
    })
    if (batch.done > 0)
      yield* Effect.logInfo(`Resuming: ${out} already has ${batch.done} of ${plural(batch.total, "task")}.`)

    const before = yield* Summary.of(Results.read(out))
    const view = batchView(yield* Screen, batch)
    const problems: Array<Batch.Problem> = []
    const onRow = (row: Row) => Effect.sync(() => view(row))
    const onProblem = (problem: Batch.Problem) => {
      problems.push(problem)
      return Effect.logWarning(`${tasks}, line ${problem.line}: ${problem.message}`)
    }
    const error = yield* runner.run(batch, { record: flags.record, onRow, onProblem }, capsLeft(flags, before.total))

    const summary = yield* Summary.of(Results.read(out))
    if (flags.html !== undefined) yield* writePage(flags.html, [out, ...(flags.compare ?? [])])
    const left = batch.total - summary.solved.of
    const stopped = error?.kind === "budget" ? Exit.failed : Exit.unusable
    return {
      json: { version: 1, tasks: batch.total, complete: error === undefined, ...summary, problems, error },
      text: summaryTable(summary),
      summary:
        error === undefined
          ? []
          : [errorLine(error.message), `${plural(left, "task")} left. The same command resumes.`],
      exitCode: error === undefined ? Exit.verified : stopped
    }
  })
