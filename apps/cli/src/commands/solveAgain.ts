/** Judges a solution once more, if the files that judged it were edited during the run. */
import * as Check from "@coder/jobs/Check"
import { usage as refuse } from "@coder/jobs/Errors"
import { JobError } from "@coder/jobs/JobError"
import type * as Solve from "@coder/jobs/Solve"
import * as Support from "@coder/jobs/Support"
import * as Language from "@coder/verifier/Language"
import { failing, isGreen } from "@coder/verifier/Verdict"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Settings from "../config/settings.js"
import { readTests } from "./inputs.js"

/** What was solved, with the paths of its files. Tests that came through a pipe have none. */
export interface Run {
  readonly job: Solve.Input
  readonly settings: Settings.Settings
}

/** Since this process began. A file that has gone counts too, and a named pipe does not. */
const hasChanged = (paths: ReadonlyArray<string>): Effect.Effect<boolean> =>
  Effect.try(() =>
    Support.entries(paths).some(({ stats }) => !stats.isFIFO() && stats.ctimeMs >= performance.timeOrigin)
  ).pipe(Effect.orElseSucceed(() => true))

const judge = ({ job, settings }: Run, solution: string, drafted: string | null) =>
  Effect.gen(function* () {
    const suites = [
      { tests: drafted ?? job.tests, testsFile: job.testsFile },
      { tests: job.holdout, testsFile: job.holdoutFile }
    ]
    const language = job.language ?? Language.detect({ ...suites[0], tests: suites[0]?.tests ?? "" })
    for (const [at, { tests, testsFile }] of suites.entries()) {
      if (tests === undefined) continue
      const suite = testsFile === undefined ? { tests } : yield* readTests("tests file", testsFile)
      const options = { ...job, ...suite, testsFile, language }
      const verdict = yield* Effect.provide(Check.check(solution, options), Settings.layer(settings))
      const isHoldout = at === 1
      if (!(isHoldout ? isGreen(verdict) : verdict.passed))
        return yield* refuse(`it now fails ${failing(verdict).slice(0, 3).join(", ")}`)
    }
  })

/** Fails unless the solution passes the tests as they are now. It runs nothing if no file has changed. */
export const checkAgain = (
  run: Run,
  solution: string,
  drafted: string | null
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const { testsFile, holdoutFile, support = [] } = run.job
    if (!(yield* hasChanged([testsFile, holdoutFile, ...support].filter((path) => path !== undefined)))) return
    yield* Effect.logInfo("The tests or their files have changed. Checking the solution again.")
    yield* Effect.mapError(judge(run, solution, drafted), ({ message }) => {
      const why = `the solution's tests or their files changed meanwhile, and ${message.replace(/\.$/, "")}`
      return new JobError({ reason: "conflict", message: `${why}. Run again.` })
    })
  })
