/** Running one task, from plain data to plain data. A local batch and a worker both call {@link run}. */
import * as Scripted from "@coder/delegates/Scripted"
import type { Delegates } from "@coder/jobs/Delegate"
import { describe, type ErrorReport } from "@coder/jobs/Errors"
import * as Evaluate from "@coder/jobs/Evaluate"
import { LanguageName } from "@coder/jobs/Inputs"
import * as Interruption from "@coder/jobs/Interruption"
import * as Replay from "@coder/jobs/Replay"
import { failureReport } from "@coder/jobs/Reports"
import * as Search from "@coder/jobs/Search"
import { Amount, count, seconds } from "@coder/jobs/Values"
import * as Timeout from "@coder/verifier/Timeout"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import * as Schema from "effect/Schema"
import * as Path from "node:path"
import * as Recording from "./Recording.js"
import type { Repositories } from "./Repositories.js"
import type { Outcome } from "./Row.js"
import { isUrl, type Module, type Repository, Task } from "./Task.js"

/** What shapes the results of a run, and so is the same on every machine. */
export const Settings = Schema.Struct({
  search: Search.Settings,
  language: Schema.optional(LanguageName),
  solutionName: Schema.optional(Schema.String),
  strict: Schema.Boolean,
  testTimeout: Amount,
  perTestTimeout: Schema.optional(Amount),
  verifyTimeout: Schema.optional(Amount)
})
export type Settings = typeof Settings.Type

/** Where candidates come from. A replay's `fusion` is how many fusion delegates it stands in for. */
const Source = Schema.Union(
  Schema.Struct({ kind: Schema.Literal("delegates", "reference") }),
  Schema.Struct({ kind: Schema.Literal("replay"), replies: Schema.Array(Recording.Reply), fusion: count(0) })
)
export type Source = typeof Source.Type

export const Job = Schema.Struct({ task: Task, settings: Settings, source: Source })
export type Job = typeof Job.Type

/** What the machine that runs a job brings of its own, beside its sandbox. */
export interface Machine {
  /** Only jobs whose source is `delegates` need them. */
  readonly delegates?: Delegates | undefined
  readonly python: string | undefined
  readonly repositories: Repositories
  /** Files that no model may see, such as the task file. */
  readonly hidden?: ReadonlyArray<string> | undefined
}

export interface Hooks extends Pick<Replay.Options, "paid" | "onPaid"> {
  /** Hears what had been spent, if the job is interrupted after a generation has started. */
  readonly onInterrupt: (outcome: Outcome) => Effect.Effect<void>
}

/** The result of a task that could not be tried. */
export const unscored = (error: ErrorReport): Evaluate.Result => ({
  outcome: { ...failureReport(error), solution: null, holdout: null }
})

const moduleInput = ({ testsName, ...task }: Omit<Module, "id">, settings: Settings, { python }: Machine) => {
  const { search, strict, solutionName } = settings
  // An interpreter is sought beside the tests' file and run unconfined, so that is never in the task's own folder.
  const testsFile = testsName && Path.resolve(Path.sep, Path.basename(testsName))
  return { ...task, testsFile, language: task.language ?? settings.language, search, strict, solutionName, python }
}

const repositoryInput = (
  { repo, commit, verify, ...task }: Omit<Repository, "id">,
  settings: Settings,
  machine: Machine
) =>
  Effect.gen(function* () {
    const { search, strict, verifyTimeout: timeout } = settings
    const place = isUrl(repo)
      ? { directory: yield* machine.repositories.checkOut(repo, commit) }
      : { directory: repo, commit, hidden: machine.hidden }
    return { ...task, ...place, commands: verify, search, strict, timeout, python: machine.python }
  })

const evaluate = (input: Evaluate.Input, { source, settings }: Job, machine: Machine, { paid, onPaid }: Hooks) =>
  Effect.gen(function* () {
    if (source.kind === "replay") {
      // It only lends its name, and has the calls made one at a time.
      const model = yield* Scripted.model({ name: "replay", replies: [] })
      const fusion = Array.from({ length: source.fusion }, () => model)
      // With a lower budget, running out of replies is never mistaken for reaching the run's cap.
      const search = { ...settings.search, budget: Math.min(settings.search.budget, source.replies.length) }
      const script = Recording.toScript(source.replies)
      return yield* Replay.around({ script })(Evaluate.run({ ...input, search }, { model, fusion }))
    }
    if (source.kind === "reference") return yield* Evaluate.reference(input)
    if (machine.delegates === undefined) return unscored({ kind: "delegate", message: "there is no delegate" })
    return yield* Replay.around({ paid, onPaid })(Evaluate.run(input, machine.delegates))
  })

/** Runs the job under any budget around it. Whatever is wrong with the task leaves it unscored. */
export const run = (job: Job, machine: Machine, hooks: Hooks): Effect.Effect<Evaluate.Result, never, FileSystem> => {
  const { settings } = job
  const { id: _, ...task } = job.task
  const evaluated =
    "tests" in task
      ? evaluate(moduleInput(task, settings, machine), job, machine, hooks)
      : repositoryInput(task, settings, machine).pipe(
          Effect.flatMap((input) => evaluate(input, job, machine, hooks)),
          Effect.scoped,
          // What a fix says of its stages names no task.
          Logger.withMinimumLogLevel(LogLevel.Warning)
        )
  return Interruption.reporting(evaluated, (report) => hooks.onInterrupt({ ...report, holdout: null })).pipe(
    Effect.catchAll((error) => Effect.succeed(unscored(describe(error)))),
    Effect.provide(Timeout.layer({ verify: seconds(settings.testTimeout), test: seconds(settings.perTestTimeout) }))
  )
}
