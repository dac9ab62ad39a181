/** Judges a solution once more, if the files that judged it were edited during the run. */
import * as Support from "@coder/evals/Support"
import { JobError } from "@coder/jobs/JobError"
import * as Check from "@coder/jobs/unstable/Check"
import { usage as refuse } from "@coder/jobs/unstable/Errors"
import * as Language from "@coder/verifier/Language"
import { failing } from "@coder/verifier/Verdict"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Settings from "../config/settings.js"
import type { FlagsOf } from "../flags.js"
import type * as usage from "../usage.js"
import { readTests, supportPaths } from "./inputs.js"

type Flags = FlagsOf<typeof usage.solve>

const isStream = (path: string): boolean => path === "-" || path.startsWith("/dev/")

/** Since this process began. A file that has gone counts too, and a named pipe does not. */
const hasChanged = (paths: ReadonlyArray<string>): Effect.Effect<boolean> =>
  Effect.try(() =>
    Support.entries(paths).some(({ stats }) => !stats.isFIFO() && stats.ctimeMs >= performance.timeOrigin)
  ).pipe(Effect.orElseSucceed(() => true))

const judge = (flags: Flags, solution: string, drafted: string | null) =>
  Effect.gen(function* () {
    const settings = yield* Settings.load(flags)
    const files = [flags.tests, flags.holdout].filter((path) => path !== undefined)
    if (files.some(isStream) || (flags.tests ?? drafted) === null) {
      return yield* refuse("its tests came from no file, so it cannot be checked again")
    }
    const suites = yield* Effect.forEach(files, (path) => readTests("tests file", path))
    if (drafted !== null) suites.unshift({ tests: drafted, testsFile: flags.testsOut ?? flags.out })
    const language = flags.language ?? Language.detect(suites[0] ?? { tests: "" })
    const common = {
      language,
      support: yield* supportPaths(flags.with, flags.holdout),
      solutionName: flags.solutionName ?? settings.solutionName,
      python: settings.python,
      strict: settings.strict
    }
    for (const suite of suites) {
      const verdict = yield* Effect.provide(Check.check(solution, { ...common, ...suite }), Settings.layer(settings))
      if (!verdict.passed) return yield* refuse(`it now fails ${failing(verdict).slice(0, 3).join(", ")}`)
    }
  })

/** Fails unless the solution passes the tests as they are now. It runs nothing if no file has changed. */
export const checkAgain = (
  flags: Flags,
  solution: string,
  drafted: string | null
): Effect.Effect<void, JobError, FileSystem> =>
  Effect.gen(function* () {
    const paths = [flags.tests, flags.holdout, ...(flags.with ?? [])].filter((path) => path !== undefined)
    if (!(yield* hasChanged(paths.filter((path) => !isStream(path))))) return
    yield* Effect.logInfo("The tests or their files have changed. Checking the solution again.")
    yield* Effect.mapError(judge(flags, solution, drafted), ({ message }) => {
      const why = `the solution's tests or their files changed meanwhile, and ${message.replace(/\.$/, "")}`
      return new JobError({ reason: "conflict", message: `${why}. Run again.` })
    })
  })
