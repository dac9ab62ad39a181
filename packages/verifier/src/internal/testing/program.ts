/** The runner for tests that are built once for a candidate, and then started as a program in the sandbox. */
import { temporaryFolder } from "@coder/host/Disk"
import { keepWarm } from "@coder/host/Launcher"
import { testsBroken } from "@coder/host/VerifierError"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { randomBytes } from "node:crypto"
import { counts, isRed, type Result, verdictOf } from "../../Results.js"
import type { Suite } from "../../Suite.js"
import { Timeout } from "../../Timeout.js"
import { excerpt, withoutPath } from "../reports/excerpt.js"
import { distinct } from "../reports/result.js"
import { rerunsFor } from "./luck.js"
import type { Report, Runner, Step, TestProgram } from "./runner.js"
import { runTests } from "./watch.js"

const COMPILE_AT_LEAST = Duration.minutes(2)
/** The first compilation fills the build cache. */
const FIRST_COMPILE = Duration.minutes(10)

/** Adds the line of the tests that a message points to. Compilers already quote theirs. */
const withFailingLine = (message: string, testsName: string, tests: ReadonlyArray<string>): string => {
  const number = Number.parseInt(message.split(`${testsName}:`)[1] ?? "", 10)
  const line = tests[number - 1]?.trim().slice(0, 300)
  return line && !message.includes(line) ? `${message}\n${testsName}:${number}: ${line}` : message
}

const resultsOf = (
  suite: Suite,
  program: TestProgram,
  candidate: string,
  compileTimeout: Duration.Duration,
  onReport: (report: Report) => void = () => {}
): Step<ReadonlyArray<Result>> =>
  Effect.gen(function* () {
    const id = program.testsName
    const refusal = program.refusal(candidate)
    if (refusal !== undefined) return [{ id, status: "failed", kind: "guard", message: refusal } as const]

    yield* keepWarm
    const directory = yield* temporaryFolder("tests")
    const mark = randomBytes(12).toString("hex")
    const built = yield* program.build({ candidate, directory, mark, compileTimeout })
    const results: ReadonlyArray<Result> = Either.isLeft(built)
      ? [{ id, status: "load-error", message: built.left }]
      : yield* runTests(program, (except) => Effect.tap(built.right(except), ({ report }) => onReport(report)))
    const lines = suite.tests.split("\n")
    return distinct(results).map((result) => {
      const text = excerpt(withoutPath(result.message ?? "", directory))
      const message = result.status === "failed" ? withFailingLine(text, id, lines) : text
      return { ...result, kind: result.kind ?? "error", message }
    })
  }).pipe(Effect.scoped)

/** Exercise files often come with all tests but the first switched off. */
const skipWarnings = (results: ReadonlyArray<Result>): ReadonlyArray<string> => {
  const { passed, failed, skipped } = counts(results)
  return failed === 0 && passed > 0 && skipped > passed
    ? [`The test file skips ${skipped} of its ${skipped + passed} tests, so this pass shows little.`]
    : []
}

const tryStubs = (suite: Suite, program: TestProgram): Step<void> =>
  Effect.gen(function* () {
    // A short limit meant for candidates must not make sound tests look broken.
    const limits = yield* Timeout
    const patient = { ...limits, verify: Duration.max(limits.verify, Duration.minutes(1)) }
    let fault: ReturnType<TestProgram["diagnose"]>
    for (const stub of program.stubs) {
      const verdict = verdictOf(
        yield* Effect.provideService(resultsOf(suite, program, stub, FIRST_COMPILE), Timeout, patient)
      )
      fault = program.diagnose(verdict)
      if (!verdict.passed || verdict.tests.passed === 0) break
    }
    if (fault !== undefined) return yield* typeof fault === "string" ? testsBroken(fault) : fault
  })

/** Sets the program up, and tries the tests on its stubs. */
export const programRunner = (suite: Suite, prepare: Step<TestProgram>): Step<Runner> =>
  Effect.gen(function* () {
    const program = yield* prepare
    yield* tryStubs(suite, program)
    return {
      nothingPassed: { id: "(no test ran)", message: "No test ran, so nothing was shown." },
      keepWarm,
      reruns: (candidate) => rerunsFor(candidate, program.unordered?.test(candidate) === true),
      run: (candidate) =>
        Effect.gen(function* () {
          const compileTimeout = Duration.max((yield* Timeout).verify, COMPILE_AT_LEAST)
          const reports: Array<Report> = []
          const results = yield* resultsOf(suite, program, candidate, compileTimeout, (report) => reports.push(report))
          const notes = (name: string) => reports.flatMap((report) => report.notes?.(name) ?? [])
          const concerns = results.some(isRed) ? [] : (program.concerns?.(notes) ?? [])
          return { results, concerns, warnings: skipWarnings(results) }
        })
    }
  })
