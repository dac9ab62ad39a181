/** Makes a verifier of any runner. */
import { randomBytes } from "node:crypto"
import * as path from "node:path"
import { pathToFileURL } from "node:url"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Sandbox from "../../Sandbox.js"
import { Timeout } from "../../Timeout.js"
import type { Failure, Verdict } from "../../Verdict.js"
import { type Verifier, VerifierError } from "../../Verifier.js"
import { distinct } from "../reports/distinct.js"
import { excerpt } from "../reports/excerpt.js"
import { lookupWarnings } from "./lookup.js"
import type { Result } from "./results.js"
import { type Runner, type Step, testsBroken } from "./runner.js"
import { runTests } from "./watch.js"

const COMPILE_AT_LEAST = Duration.minutes(2)
/** The first compilation fills the build cache. */
const FIRST_COMPILE = Duration.minutes(10)

/** The id of the failure when every test was skipped, or there was none. */
const NOTHING_RAN = "(no test ran)"

const resultsOf = (runner: Runner, candidate: string, compileTimeout: Duration.Duration): Step<ReadonlyArray<Result>> =>
  Effect.gen(function* () {
    const id = runner.testsName
    const refusal = runner.refusal(candidate)
    if (refusal !== undefined) return [{ id, status: "failed", kind: "guard", message: refusal } as const]

    const fs = yield* FileSystem
    const directory = yield* fs.realPath(yield* fs.makeTempDirectoryScoped({ prefix: "coder-" }))
    const mark = randomBytes(12).toString("hex")
    const built = yield* runner.build({ candidate, directory, mark, compileTimeout })
    const results: ReadonlyArray<Result> = Either.isLeft(built)
      ? [{ id, status: "load-error", message: built.left }]
      : yield* runTests(runner, built.right)
    const local = (text: string) =>
      text
        .replaceAll(`${pathToFileURL(directory).href}/`, "")
        .replaceAll(directory + path.sep, "")
        .replaceAll(directory, ".")
    return results.map((result) => ({ ...result, message: local(result.message ?? "") }))
  }).pipe(Effect.scoped)

/** Adds the line of the tests that a message points to. Compilers already quote theirs. */
const withFailingLine = (message: string, testsName: string, tests: ReadonlyArray<string>): string => {
  const number = Number.parseInt(message.split(`${testsName}:`)[1] ?? "", 10)
  const line = tests[number - 1]?.trim().slice(0, 300)
  return line && !message.includes(line) ? `${message}\n${testsName}:${number}: ${line}` : message
}

const verdictOf = (runner: Runner, tests: string, results: ReadonlyArray<Result>): Verdict => {
  const lines = tests.split("\n")
  const count = (status: Result["status"]) => results.filter((result) => result.status === status).length
  const failures = distinct(results).flatMap(({ id, status, kind, message = "" }): ReadonlyArray<Failure> => {
    if (status === "load-error") return [{ id, kind: "load", message: excerpt(message) }]
    if (status !== "failed") return []
    return [{ id, kind: kind ?? "error", message: withFailingLine(excerpt(message), runner.testsName, lines) }]
  })
  if (failures.length === 0 && count("passed") === 0) {
    failures.push({ id: NOTHING_RAN, kind: "guard", message: "No test ran, so nothing was shown." })
  }
  return {
    passed: failures.length === 0,
    tests: { passed: count("passed"), failed: failures.length, skipped: count("skipped") },
    failures
  }
}

/** Exercise files often come with all tests but the first switched off. */
const skipWarnings = ({ passed, tests }: Verdict): ReadonlyArray<string> =>
  passed && tests.skipped > tests.passed
    ? [`The test file skips ${tests.skipped} of its ${tests.skipped + tests.passed} tests, so this pass shows little.`]
    : []

const preflight = (runner: Runner, tests: string): Step<void> =>
  Effect.gen(function* () {
    // A short limit meant for candidates must not make sound tests look broken.
    const limits = yield* Timeout
    const patient = { ...limits, verify: Duration.max(limits.verify, Duration.minutes(1)) }
    let fault: ReturnType<Runner["diagnose"]>
    for (const stub of runner.stubs) {
      const results = yield* Effect.provideService(resultsOf(runner, stub, FIRST_COMPILE), Timeout, patient)
      const verdict = verdictOf(runner, tests, results)
      fault = runner.diagnose(verdict)
      if (!verdict.passed) break
    }
    if (fault !== undefined) return yield* typeof fault === "string" ? testsBroken(fault) : fault
  })

/** Whether the tests loaded and none of them ran. */
export const ranNothing = (verdict: Verdict): boolean => verdict.failures[0]?.id === NOTHING_RAN

const asVerifierError = <A>(step: Step<A>): Effect.Effect<A, VerifierError, FileSystem> =>
  Effect.mapError(step, (error) =>
    error._tag === "VerifierError"
      ? error
      : new VerifierError({ reason: "runner", message: `Could not set up the tests: ${error.message}` })
  )

/** The runner is set up, and the tests tried on its stubs, once: at the preflight or else for the first candidate. */
export const verifierOf = (tests: string, prepare: Step<Runner>): Verifier<string, FileSystem> => {
  const lock = Effect.unsafeMakeSemaphore(1)
  let prepared: Runner | undefined
  const ready = lock.withPermits(1)(
    Effect.gen(function* () {
      prepared ??= yield* Effect.tap(prepare, (runner) => preflight(runner, tests))
      return prepared
    })
  )
  const verify = (candidate: string): Step<Verdict> =>
    Effect.gen(function* () {
      const runner = yield* ready
      const isolation = yield* (yield* Sandbox.Sandbox).isolation
      const compileTimeout = Duration.max((yield* Timeout).verify, COMPILE_AT_LEAST)
      const results = yield* resultsOf(runner, candidate.replace(/^\uFEFF/, ""), compileTimeout)
      const verdict = verdictOf(runner, tests, results)
      const warnings = [...skipWarnings(verdict), ...lookupWarnings(tests, candidate)]
      return { ...verdict, isolation, ...(warnings.length > 0 && { warnings }) }
    })
  return {
    preflight: asVerifierError(Effect.asVoid(ready)),
    verify: (candidate) => asVerifierError(verify(candidate))
  }
}
