import * as Solve from "@coder/jobs/Solve"
import * as Errors from "@coder/jobs/unstable/Errors"
import { inputOf } from "@coder/jobs/unstable/Resuming"
import * as Language from "@coder/verifier/Language"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { recording } from "../records.js"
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

/** With `--resume` and no task or no tests, what the flags leave out is as it was in that run. */
const asBefore = (text: string | undefined, flags: Flags) =>
  Effect.gen(function* () {
    const hasTask = (text ?? flags.taskFile) !== undefined
    if (flags.resume === undefined || (hasTask && (flags.tests ?? flags.draftTests) !== undefined))
      return { text, flags }
    const recalled = inputOf(flags.resume, "solve", Solve.Input)
    // A task alone may be the whole command. If it is not, the run refuses to go on.
    const job = yield* hasTask ? Effect.orElseSucceed(recalled, () => undefined) : recalled
    if (job === undefined) return { text, flags }
    const earlier: Partial<Flags> = Record.filter(
      {
        tests: job.testsFile,
        holdout: job.holdoutFile,
        with: job.support,
        language: job.language,
        solutionName: job.solutionName,
        python: job.python,
        draftTests: job.draftTests || undefined,
        yes: job.acceptDrafts || undefined,
        strict: job.strict || undefined
      },
      Predicate.isNotUndefined
    )
    return { text: hasTask ? text : job.task, flags: { ...earlier, ...flags }, kept: job.tests }
  })

export const solve = (typed: string | undefined, given: Flags): Handler =>
  Effect.gen(function* () {
    const { text, flags, kept: keptTests } = yield* asBefore(typed, given)
    const { out, testsOut, draftTests } = flags
    if (testsOut !== undefined && draftTests !== true) return yield* Errors.usage("--tests-out needs --draft-tests.")
    yield* oneStdin([flags.taskFile, flags.tests, flags.holdout])
    const task = (yield* readTask(text, flags.taskFile))?.trim() ?? ""
    if (task === "") return yield* Errors.usage(NO_TASK)
    const visible = flags.tests === undefined ? undefined : yield* readTests("tests file", flags.tests)
    const holdout = flags.holdout === undefined ? undefined : yield* readTests("holdout file", flags.holdout)
    const support = yield* supportPaths(flags.with, flags.holdout)
    const settings = yield* Settings.load(flags)
    const inputs = [flags.taskFile, flags.tests, flags.holdout, settings.file?.path, ...support]
    yield* Outputs.check(flags, inputs)
    const delegates = yield* Delegates.open(flags, settings)

    const { search, python, strict } = settings
    const solutionName = flags.solutionName ?? settings.solutionName
    const tests = { tests: keptTests, ...visible, holdout: holdout?.tests, holdoutFile: holdout?.testsFile }
    // With no tests to tell the language from, the name of an output does.
    const named =
      draftTests && holdout === undefined ? Language.detect({ tests: "", testsFile: testsOut ?? out }) : undefined
    const language = flags.language ?? named
    const job = { task, ...tests, support, language, solutionName, python, strict, search }
    const solved = yield* Solve.run({ ...job, draftTests, acceptDrafts: flags.yes }, delegates).pipe(
      recording(flags),
      reviewing(flags.taskFile),
      showingProgress,
      Effect.provide(Settings.layer(settings))
    )

    const { report, notes } = yield* Outputs.write(flags, solved)
    return {
      json: report,
      text: forStdout(report.solution ?? ""),
      summary: [
        ...searchSummary(report),
        ...notes.map(plain),
        ...adviceLines({ report, job: { draftTests, acceptDrafts: flags.yes }, settings, choice: delegates.choice })
      ],
      exitCode: exitCode(report)
    }
  })
