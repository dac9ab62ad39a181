/** Runs one candidate's tests to the end. A hang or a crash is blamed on the test that was running, and a new process takes up the rest. */
import * as Sandbox from "@coder/host/Sandbox"
import { runnerError } from "@coder/host/VerifierError"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { isRed, type Result } from "../../Results.js"
import { type Limits, Timeout } from "../../Timeout.js"
import type { Launch, Launcher, Step, TestProgram } from "./runner.js"

/** A candidate that ends its process in every test would otherwise cost a process for each. */
const MAX_PROCESSES = 50

/** What one process added to the results, and whether another could add more. */
export interface Progress {
  readonly results: ReadonlyArray<Result>
  readonly again: boolean
}

/** `runProcess` is given the results so far, and the time that is left for all the tests. */
export const withRestarts = (
  runProcess: (earlier: ReadonlyArray<Result>, left: Duration.Duration) => Step<Progress>
): Step<ReadonlyArray<Result>> =>
  Effect.gen(function* () {
    const deadline = performance.now() + Duration.toMillis((yield* Timeout).verify)
    let all: ReadonlyArray<Result> = []
    for (let count = 0; count < MAX_PROCESSES && performance.now() < deadline; count++) {
      const left = Duration.millis(Math.max(1, Math.ceil(deadline - performance.now())))
      const { results, again } = yield* runProcess(all, left)
      all = [...all, ...results]
      if (!again) break
    }
    return all
  })

/** Loading the tests includes transpiling them, and so gets this much beyond the limit for one test. */
const LOADING_MS = 10_000
const POLL = Duration.millis(50)

type Ending = { readonly how: "exited"; readonly exitCode: number } | { readonly how: "stalled" | "out-of-time" }

const runOnce = ({ command, report }: Launch, limits: Limits, timeout: Duration.Duration): Step<Ending> =>
  Effect.gen(function* () {
    const sandbox = yield* Sandbox.Sandbox
    let lastStep = performance.now()
    const onLine = (line: string, stream: "stdout" | "stderr") => {
      if (report.line(line, stream)) lastStep = performance.now()
    }
    const isStalled = () => {
      const over = performance.now() - lastStep - Duration.toMillis(limits.test)
      return over > 0 && report.ready() && (over > LOADING_MS || report.running().length > 0)
    }
    return yield* Effect.raceFirst(
      Effect.map(sandbox.run({ ...command, timeout, onLine }), ({ timedOut, exitCode }): Ending =>
        timedOut ? { how: "out-of-time" } : { how: "exited", exitCode }
      ),
      Effect.sleep(POLL).pipe(Effect.repeat({ until: isStalled }), Effect.as<Ending>({ how: "stalled" }))
    )
  })

/** The failure of whatever was running when the process ended. */
const cutShort = (id: string, ending: Ending, limits: Limits, output: string): Result => {
  const failure = (kind: string, cause: string): Result => ({
    id,
    status: "failed",
    kind,
    message: `${cause}\n${output}`
  })
  if (ending.how === "exited") {
    if (ending.exitCode === 0) return failure("guard", "The process exited before the tests had finished.")
    const how = ending.exitCode < 0 ? "was killed by a signal" : `exited with code ${ending.exitCode}`
    return failure("error", `The test process ${how}.`)
  }
  return ending.how === "stalled"
    ? failure("timeout", `It did not finish within ${Duration.format(limits.test)}. Look for an endless loop or wait.`)
    : failure("timeout", `The tests did not all finish within ${Duration.format(limits.verify)}.`)
}

const progress = (
  program: TestProgram,
  { report }: Launch,
  ending: Ending,
  limits: Limits,
  earlier: ReadonlyArray<Result>
): Progress => {
  const isNew = ({ id }: Result) => !earlier.some((known) => known.id === id)
  // A parent whose subtests were all left out this time looks like a test that passed.
  const isHollow = ({ id, status }: Result) =>
    status === "passed" && earlier.some((known) => known.id.startsWith(id + program.separator))
  const running = report.running()
  const results = report
    .results()
    .filter((result) => isNew(result) && !isHollow(result))
    .map((result) =>
      running.includes(result.id) ? cutShort(result.id, ending, limits, result.message || report.remarks()) : result
    )
  const whole = cutShort(program.testsName, ending, limits, report.remarks())

  if (results.some((result) => result.status === "load-error")) return { results, again: false }
  if (report.complete()) {
    const isClean = ending.how === "exited" && ending.exitCode === 0
    return {
      results: isClean || [...earlier, ...results].some(isRed) ? results : [...results, whole],
      again: false
    }
  }
  const failures = results.filter(isRed)
  if (failures.length > 0) {
    return { results, again: ending.how !== "out-of-time" && failures.some(({ id }) => id !== program.testsName) }
  }
  // With no test to blame for an early exit, the passes may have been printed by the candidate.
  return { results: ending.how === "exited" ? [whole] : [...results, whole], again: false }
}

/** The result of every test. */
export const runTests = (program: TestProgram, launcher: Launcher): Step<ReadonlyArray<Result>> =>
  withRestarts((earlier, left) =>
    Effect.gen(function* () {
      const limits = yield* Timeout
      const launch = yield* launcher(earlier.map((result) => result.id))
      const ending = yield* runOnce(launch, limits, left)
      if (ending.how === "exited" && !launch.report.ready()) {
        const message = `The test runner could not start:\n${launch.report.remarks()}`
        return yield* runnerError(message)
      }
      return progress(program, launch, ending, limits, earlier)
    })
  )
