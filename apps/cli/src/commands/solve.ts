import type { JobError } from "@coder/jobs/JobError"
import * as Solve from "@coder/jobs/Solve"
import * as Errors from "@coder/jobs/unstable/Errors"
import { LIMITS, writeText } from "@coder/jobs/unstable/Files"
import * as Effect from "effect/Effect"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { Exit, exitCode } from "../exit.js"
import { checkOutput } from "../files.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { showingProgress } from "../render/progress.js"
import { forStdout, plain } from "../render/style.js"
import { searchSummary } from "../render/summary.js"
import type * as usage from "../usage.js"
import { oneStdin, readLines, readTests, supportPaths } from "./inputs.js"

const readTask = (text: string | undefined, file: string | undefined): Effect.Effect<string, JobError> =>
  Effect.gen(function* () {
    if (text !== undefined && file !== undefined) return yield* Errors.usage("give the task or --task-file, not both.")
    const task = (file === undefined ? (text ?? "") : yield* readLines("task file", file, LIMITS.task)).trim()
    if (task !== "") return task
    return yield* Errors.usage(
      file === undefined
        ? 'there is no task. Say what to write, as in: coder solve "add(a, b) returns the sum" --tests test_add.py'
        : `the task file ${file} is empty. Say in it what to write.`
    )
  })

export const solve = (text: string | undefined, flags: FlagsOf<typeof usage.solve>): Handler =>
  Effect.gen(function* () {
    const { out } = flags
    yield* oneStdin([flags.taskFile, flags.tests, flags.holdout])
    const task = yield* readTask(text, flags.taskFile)
    const visible = flags.tests === undefined ? undefined : yield* readTests("tests file", flags.tests)
    const holdout = flags.holdout === undefined ? undefined : yield* readTests("holdout file", flags.holdout)
    const support = yield* supportPaths(flags.with, flags.holdout)
    const settings = yield* Settings.load(flags)
    if (out !== undefined) {
      yield* checkOutput("--out", out, [flags.taskFile, flags.tests, flags.holdout, settings.file?.path, ...support])
    }
    const delegates = yield* Delegates.open(flags, settings)

    const { search, python, strict } = settings
    const solutionName = flags.solutionName ?? settings.solutionName
    const tests = { ...visible, holdout: holdout?.tests, holdoutFile: holdout?.testsFile }
    const job = { task, ...tests, support, language: flags.language, solutionName, python, strict, search }
    const solved = yield* Solve.run(job, delegates).pipe(showingProgress, Effect.provide(Settings.layer(settings)))

    const { passed, solution } = solved
    const report: Solve.Result =
      out !== undefined && passed === true && solution !== null
        ? yield* Effect.match(writeText(out, solution), {
            onSuccess: () => solved,
            onFailure: (fault) => ({ ...solved, error: Errors.describe(fault) })
          })
        : solved
    const saved = exitCode(report) === Exit.verified ? `Wrote ${out}.` : `${out} was not written.`
    return {
      json: report,
      text: forStdout(solution ?? ""),
      summary: [...searchSummary(report), ...(out === undefined ? [] : [plain(saved)])],
      exitCode: exitCode(report)
    }
  })
