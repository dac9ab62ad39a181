import * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import * as Solve from "@coder/jobs/Solve"
import * as Language from "@coder/verifier/Language"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { askingInside } from "../acceptance.js"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import * as Records from "../records.js"
import { adviceLines } from "../render/advice.js"
import { showingProgress } from "../render/progress.js"
import { forStdout, plain } from "../render/style.js"
import { searchSummary } from "../render/summary.js"
import { reviewing } from "../review.js"
import type * as usage from "../usage.js"
import { oneStdin, readTask, readTests, supportPaths } from "./inputs.js"
import * as Outputs from "./solveOutputs.js"

const NO_TASK =
  'there is no task. Say what to write, as in: coder solve "add(a, b) returns the sum" --tests test_add.py'

type Flags = FlagsOf<typeof usage.solve>

/** The record of a run has the paths of its test files, which are read again. */
const jobOf = (
  text: string | undefined,
  flags: Flags,
  start: Records.Start
): Effect.Effect<typeof Solve.Input.Type, JobError, FileSystem> =>
  Effect.gen(function* () {
    yield* oneStdin([flags.taskFile, flags.tests, flags.holdout])
    const { draftTests, solutionName, language } = flags
    const task = (yield* readTask(text, flags.taskFile))?.trim()
    const typed = flags.tests === undefined ? undefined : yield* readTests("tests file", flags.tests)
    const job = yield* Records.inputOf(Solve.Input, start, {
      flags,
      given: {
        task,
        ...typed,
        support: flags.with,
        language,
        solutionName,
        draftTests,
        acceptDrafts: flags.yes,
        accept: flags.accept
      },
      configured: { task: "", solutionName: start.settings.solutionName }
    })
    if (job.task === "") return yield* Errors.usage(NO_TASK)
    const visible = typed ?? (job.testsFile === undefined ? undefined : yield* readTests("tests file", job.testsFile))
    const holdoutFile = flags.holdout ?? job.holdoutFile
    const holdout = holdoutFile === undefined ? undefined : yield* readTests("holdout file", holdoutFile)
    // With no tests to tell the language from, the name of an output does.
    const named =
      job.draftTests === true && holdout === undefined
        ? Language.detect({ tests: "", testsFile: flags.testsOut ?? flags.out })
        : undefined
    return {
      ...job,
      ...visible,
      holdout: holdout?.tests,
      holdoutFile: holdout?.testsFile,
      support: yield* supportPaths(job.support, holdoutFile),
      language: job.language ?? named
    }
  })

export const solve = (text: string | undefined, flags: Flags): Handler =>
  Effect.gen(function* () {
    const start = yield* Records.start("solve", flags)
    const job = yield* jobOf(text, flags, start)
    if (flags.testsOut !== undefined && job.draftTests !== true)
      return yield* Errors.usage("--tests-out needs --draft-tests.")
    const settings = { ...start.settings, search: job.search }
    const inputs = [flags.taskFile, job.testsFile, job.holdoutFile, settings.file?.path, ...(job.support ?? [])]
    yield* Outputs.check(flags, inputs)
    const delegates = yield* Delegates.open(flags, settings, undefined, start.choice)
    const solved = yield* Solve.run(job, delegates).pipe(
      Records.recording(flags, settings, delegates.choice),
      reviewing(flags.taskFile),
      askingInside(flags.taskFile),
      showingProgress,
      Effect.provide(Settings.layer(settings))
    )

    const { report, notes } = yield* Outputs.write(flags, { job, settings }, solved)
    return {
      json: report,
      text: forStdout(report.solution ?? ""),
      summary: [
        ...searchSummary(report),
        ...notes.map(plain),
        ...adviceLines({ report, job, settings, choice: delegates.choice })
      ],
      exitCode: exitCode(report)
    }
  })
