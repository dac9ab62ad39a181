import * as Check from "@coder/jobs/Check"
import { LIMITS, readText } from "@coder/jobs/Files"
import { verdictReport } from "@coder/jobs/Reports"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { failureLines, verdictWord } from "../render/summary.js"
import type * as usage from "../usage.js"
import { oneStdin, readTests, supportPaths } from "./inputs.js"

export const check = (path: string, flags: FlagsOf<typeof usage.check>): Handler =>
  Effect.gen(function* () {
    yield* oneStdin([path, flags.tests])
    const solution = yield* readText("solution", path, LIMITS.solution)
    const tests = yield* readTests("tests file", flags.tests)
    const support = yield* supportPaths(flags.with)
    const settings = yield* Settings.load(flags)
    const options = {
      ...tests,
      support,
      language: flags.language,
      solutionName: flags.solutionName ?? (path === "-" ? undefined : Path.parse(path).name),
      solutionFile: path === "-" ? undefined : path,
      python: settings.python,
      strict: settings.strict
    }

    const verdict = yield* Effect.provide(Check.check(solution, options), Settings.layer(settings))
    yield* Effect.forEach(verdict.warnings ?? [], (warning) => Effect.logWarning(warning))

    const report = verdictReport(verdict)
    const { passed, failed, skipped } = report.tests
    const counts = `${passed} passed, ${failed} failed, ${skipped} skipped (isolation: ${report.isolation})`
    const lines = [`${verdictWord(report.passed, process.stdout)}: ${counts}`, ...failureLines(verdict.failures)]
    return { json: report, text: `${lines.join("\n")}\n`, exitCode: exitCode(report) }
  })
