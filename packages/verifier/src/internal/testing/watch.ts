/** Runs a compiled candidate's tests to the end, through hangs and crashes. */
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Sandbox from "../../Sandbox.js"
import { type Limits, Timeout } from "../../Timeout.js"
import { VerifierError } from "../../Verifier.js"
import { UNFINISHED } from "../reports/stream.js"
import { isRed, type Result } from "./results.js"
import type { Launch, Launcher, Runner, Step } from "./runner.js"

/** Loading the tests includes transpiling them, and so gets this much beyond the limit for one test. */
const LOADING_MS = 10_000
const POLL = Duration.millis(50)
/** A candidate that ends its process in every test would otherwise cost a process for each. */
const MAX_PROCESSES = 30

type Ending = { readonly how: "exited"; readonly exitCode: number } | { readonly how: "stalled" | "out-of-time" }

const runOnce = ({ command, report }: Launch, limits: Limits, timeout: number): Step<Ending> =>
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

/** What one process showed, and whether another could show more. */
const account = (
  runner: Runner,
  { report }: Launch,
  ending: Ending,
  limits: Limits,
  earlier: ReadonlyArray<Result>
) => {
  const isNew = ({ id }: Result) => !earlier.some((known) => known.id === id)
  // A parent whose subtests were all left out this time looks like a test that passed.
  const isHollow = ({ id, status }: Result) =>
    status === "passed" && earlier.some((known) => known.id.startsWith(id + runner.separator))
  const running = report.running()
  const printed = (text = UNFINISHED) => (text === UNFINISHED ? report.remarks() : text)
  const results = report
    .results()
    .filter((result) => isNew(result) && !isHollow(result))
    .map((result) =>
      running.includes(result.id) ? cutShort(result.id, ending, limits, printed(result.message)) : result
    )
  const whole = cutShort(runner.testsName, ending, limits, report.remarks())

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
    return { results, again: ending.how !== "out-of-time" && failures.some(({ id }) => id !== runner.testsName) }
  }
  // With no test to blame for an early exit, the passes may have been printed by the candidate.
  return { results: ending.how === "exited" ? [whole] : [...results, whole], again: false }
}

/** The result of every test. After a test hangs or ends the process, a new process takes up those that remain. */
export const runTests = (runner: Runner, launcher: Launcher): Step<ReadonlyArray<Result>> =>
  Effect.gen(function* () {
    const limits = yield* Timeout
    const deadline = performance.now() + Duration.toMillis(limits.verify)
    let all: ReadonlyArray<Result> = []
    for (let count = 0; count < MAX_PROCESSES && performance.now() < deadline; count++) {
      const launch = yield* launcher(all.map((result) => result.id))
      const ending = yield* runOnce(launch, limits, Math.max(1, Math.ceil(deadline - performance.now())))
      if (ending.how === "exited" && !launch.report.ready()) {
        const message = `The test runner could not start:\n${launch.report.remarks()}`
        return yield* new VerifierError({ reason: "runner", message })
      }
      const { results, again } = account(runner, launch, ending, limits, all)
      all = [...all, ...results]
      if (!again) break
    }
    return all
  })
