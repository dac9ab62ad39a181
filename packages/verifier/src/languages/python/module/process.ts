/** One pytest process: what it reported, and how it ended. assets/python/coder_pytest/report.py is the other end. */
import { option } from "@coder/host/Spelling"
import { runnerError } from "@coder/host/VerifierError"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { withoutPath } from "../../../internal/reports/excerpt.js"
import { type EventReport, eventReport } from "../../../internal/testing/events.js"
import type { Step } from "../../../internal/testing/runner.js"
import { Timeout } from "../../../Timeout.js"
import type { Failure } from "../../../Verdict.js"
import { fill, type Job, type Tests } from "./job.js"
import type { Exit, Launch } from "./launch.js"

export interface Ended {
  readonly job: Job
  readonly report: EventReport
  /** The lines that are no events: the traceback of a hang or a crash, or why Python did not start. */
  readonly output: ReadonlyArray<string>
  readonly exit: Exit
}

const MAX_OUTPUT_LINES = 300

/** Drops what differs from run to run, and bounds the rest. */
const tidy = (text: string, folder: string): string => {
  const tidied = withoutPath(text, folder)
    .replace(/[^\s'"(]*\/pytest-of-[^/\s]+\/pytest-\d+\//g, "")
    .replace(/ at 0x[0-9a-f]{6,}| id='\d{8,}'/gi, "")
  return tidied.length <= 2000 ? tidied : `${tidied.slice(0, 1300)}\n...\n${tidied.slice(-690)}`
}

export const limitsInSeconds = Effect.map(Timeout, (limits) => {
  const verify = Math.min(Duration.toSeconds(limits.verify), 1e6)
  const test = Math.min(Duration.toSeconds(limits.test), verify)
  // An honest import of a large package may take longer than a test is given.
  return { verify, test, load: Math.max(test, Math.min(verify / 4, 10)) }
})

export const runJob = (tests: Tests, launch: Launch, job: Job, seconds: number): Step<Ended> =>
  Effect.gen(function* () {
    const { folder, run } = yield* launch
    yield* fill(folder, tests, job)
    const report = eventReport({ tidy: (text) => tidy(text, folder) })
    const output: Array<string> = []
    const exit = yield* run(Duration.seconds(seconds), (line) => {
      const isOutput = line !== "" && !report.line(line)
      if (isOutput && output.length < MAX_OUTPUT_LINES) output.push(tidy(line.slice(0, 500), folder))
    })
    if (!report.ready() && !exit.timedOut) {
      const said = output.slice(-12).join("\n") || (exit.stopped ?? `exit code ${exit.exitCode}`)
      const message = `pytest did not start. Mend the interpreter or the sandbox's limits, or use ${option("python")}.\n${said}`
      return yield* runnerError(message)
    }
    return { job, report, output, exit }
  }).pipe(
    Effect.scoped,
    Effect.retry({ times: 2, while: (error) => error._tag === "WorkerDied" }),
    Effect.catchTag("WorkerDied", () => {
      const message = "The pytest worker keeps dying. Check that the machine has memory to spare."
      return runnerError(message)
    })
  )

/** Why a process ended before it was done, and in which line. `inTest` is false if the tests were still loading. */
export const earlyEnd = (tests: Tests, { job, output, exit }: Ended, inTest: boolean): Omit<Failure, "id"> => {
  const where = (file: string, shown: string, source: string): ReadonlyArray<string> => {
    const frame = output.find((line) => line.startsWith(`  File "${file}", line `))
    const line = Number(/line (\d+)/.exec(frame ?? "")?.[1])
    const text = source.split(/\r\n?|\n/)[line - 1]
    return text === undefined ? [] : [`${shown}:${line}: ${text.trim().slice(0, 300)}`]
  }
  const solution = `${tests.solutionName}.py`
  const place = [...where(tests.fileName, tests.displayName, tests.source), ...where(solution, solution, job.candidate)]
  const ending = (kind: string, text: string): Omit<Failure, "id"> => ({
    kind: inTest ? kind : "load",
    message: [...place, text].join("\n")
  })
  const subject = inTest ? "The test" : "Loading"

  if (exit.timedOut) return ending("timeout", `${subject} was still running at the time limit for all the tests.`)
  // Python's faulthandler writes these two headings.
  if (output.some((line) => line.startsWith("Timeout ("))) {
    const seconds = Number((inTest ? job.testSeconds : job.loadSeconds).toFixed(1))
    return ending("timeout", `${subject} timed out after ${seconds} s: an endless loop, or code that is too slow.`)
  }
  const fatal = exit.stopped ?? output.find((line) => line.startsWith("Fatal Python error"))
  if (fatal !== undefined || exit.exitCode < 0) {
    return ending("error", `The process crashed: ${fatal ?? "it was killed"}.`)
  }
  return ending("guard", `${subject} did not finish: the process exited with code ${exit.exitCode}. Do not exit.`)
}
