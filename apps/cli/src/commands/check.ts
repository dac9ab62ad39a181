import * as Check from "@coder/jobs/Check"
import { LIMITS, readText } from "@coder/jobs/Files"
import { verdictReport } from "@coder/jobs/Reports"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { acceptLines, askingInside } from "../acceptance.js"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { reviewLines } from "../render/items.js"
import { failureLines, verdictWord, warningsBesideItems } from "../render/summary.js"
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
      strict: settings.strict,
      accept: flags.accept
    }

    const verdict = yield* Check.check(solution, options).pipe(
      askingInside([path, flags.tests].find((file) => file === "-")),
      Effect.provide(Settings.layer(settings))
    )
    const report = verdictReport(verdict)
    yield* Effect.forEach(warningsBesideItems(report), (warning) => Effect.logWarning(warning))

    const { passed, failed, skipped } = report.tests
    const counts = `${passed} passed, ${failed} failed, ${skipped} skipped (isolation: ${report.isolation})`
    const lines = [
      `${verdictWord(report, process.stdout)}: ${counts}`,
      ...failureLines(report.passed === null ? [] : verdict.failures),
      ...reviewLines(report.review ?? [], process.stdout),
      ...acceptLines(report)
    ]
    return { json: report, text: `${lines.join("\n")}\n`, exitCode: exitCode(report) }
  })
