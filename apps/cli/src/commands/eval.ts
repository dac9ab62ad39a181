import * as Attempts from "@coder/evals/Attempts"
import * as Batch from "@coder/evals/Batch"
import type { EvalError } from "@coder/evals/EvalError"
import * as Page from "@coder/evals/Page"
import * as Recording from "@coder/evals/Recording"
import * as Results from "@coder/evals/Results"
import type { Setup } from "@coder/evals/Row"
import * as Summary from "@coder/evals/Summary"
import { JobError } from "@coder/jobs/JobError"
import { isModel, typeOf } from "@coder/jobs/unstable/DelegateTypes"
import * as Errors from "@coder/jobs/unstable/Errors"
import { stronger } from "@coder/jobs/unstable/Search"
import { seconds } from "@coder/jobs/unstable/Values"
import * as Budget from "@coder/ladder/Budget"
import * as Pytest from "@coder/verifier/Pytest"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Path from "node:path"
import { fusionNames } from "../config/choice.js"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { Exit } from "../exit.js"
import { checkOutput } from "../files.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { batchView, summaryTable } from "../render/batch.js"
import { Screen } from "../render/screen.js"
import { errorLine, plural } from "../render/style.js"
import type * as usage from "../usage.js"

type Flags = FlagsOf<typeof usage.evaluate>

interface Mode {
  readonly attempt: Attempts.Attempt
  readonly setup: Setup
}

const mode = (
  flags: Flags,
  settings: Settings.Settings
): Effect.Effect<Mode, JobError | EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const { search, solutionName, python, testTimeout, perTestTimeout } = settings
    const template = { search, solutionName, python, strict: settings.strict, language: flags.language }
    const judging = {
      language: flags.language,
      solution_name: solutionName,
      test_timeout: testTimeout,
      per_test_timeout: perTestTimeout,
      ...(settings.strict && { strict: true })
    }
    if (flags.references) return { attempt: Attempts.reference(template), setup: { source: "references", ...judging } }

    const { strategy, budget, k, treeDepth, fusionK, maxTokens, maxCostUsd, maxSeconds } = search
    const caps = { budget, max_tokens: maxTokens, max_cost_usd: maxCostUsd, max_seconds: maxSeconds }
    const searching = { ...judging, ...caps, strategy, k, tree_depth: treeDepth, fusion_k: fusionK }
    if (flags.replay !== undefined) {
      const recording = yield* Recording.open(flags.replay)
      const fusion = fusionNames(flags, settings.file).length
      // Stored results hold a boolean for one fusion delegate or none.
      const setup = { source: `replay ${recording.hash}`, fusion: fusion > 1 ? fusion : fusion === 1, ...searching }
      return { attempt: Attempts.replayed(template, recording, fusion), setup }
    }
    const delegates = yield* Delegates.open(flags, settings)
    const { main, fusion } = delegates.choice
    if (flags.runMaxCostUsd !== undefined) yield* Delegates.requirePrices(delegates.choice)
    if (flags.record !== undefined && ![delegates.model, ...stronger(delegates)].every(isModel)) {
      return yield* Errors.usage("--record keeps a model's replies, and an agent has none. Leave it out.")
    }
    const identities = fusion.map((one) => typeOf(one).identity(one))
    const setup = {
      source: typeOf(main).identity(main),
      // Stored results hold a single fusion delegate bare.
      fusion: identities.length > 1 ? identities : identities[0],
      ...searching
    }
    return { attempt: Attempts.live(template, delegates, flags.record), setup }
  })

/** The cap for the run, less what earlier sittings spent. */
const runBudget = (flags: Flags, spent: Summary.Spend): Layer.Layer<Budget.Budget> => {
  const left = (cap: number | undefined, used: number | null) => cap && cap - (used ?? 0)
  return Budget.layer({
    generations: left(flags.runBudget, spent.generations),
    tokens: left(flags.runMaxTokens, spent.tokens),
    costUsd: left(flags.runMaxCostUsd, spent.cost_usd),
    time: seconds(flags.runMaxSeconds)
  })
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
    if (compare.length > 0 && html === undefined)
      return yield* Errors.usage("--compare adds runs to the page, so it needs --html.")
    yield* Effect.forEach(compare, (path) => Stream.runDrain(Results.read(path)))
    const inputs = [tasks, replay, config, ...compare]
    yield* checkOutput("--out", out, inputs)
    if (record !== undefined) yield* checkOutput("--record", record, [...inputs, out])
    if (html !== undefined) yield* checkOutput("--html", html, [...inputs, out, record])
  })

const writePage = (path: string, results: ReadonlyArray<string>): Effect.Effect<void, JobError, FileSystem> =>
  Effect.flatMap(FileSystem, (fs) =>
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
    const { attempt, setup } = yield* mode(flags, settings)
    const batch = yield* Batch.open({ tasks, out, setup })
    if (batch.done > 0)
      yield* Effect.logInfo(`Resuming: ${out} already has ${batch.done} of ${plural(batch.total, "task")}.`)

    const before = yield* Summary.of(Results.read(out))
    const view = batchView(yield* Screen, batch)
    const problems: Array<Batch.Problem> = []
    const error = yield* batch
      .run({
        jobs: flags.jobs ?? 1,
        attempt,
        onRow: (row) => Effect.sync(() => view(row)),
        onProblem: (problem) => {
          problems.push(problem)
          return Effect.logWarning(`${tasks}, line ${problem.line}: ${problem.message}`)
        }
      })
      .pipe(
        Effect.provide([runBudget(flags, before.total), Layer.provideMerge(Pytest.layer, Settings.layer(settings))])
      )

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
  }).pipe(Effect.catchTag("EvalError", ({ reason, message }) => new JobError({ reason, message })))
