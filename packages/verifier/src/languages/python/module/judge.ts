/** From what the processes reported to a verdict on the tests, or on a candidate. */
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Suite } from "../../../Suite.js"
import { Timeout } from "../../../Timeout.js"
import type { Failure, Verdict } from "../../../Verdict.js"
import { VerifierError } from "../../../Verifier.js"
import * as Folder from "./folder.js"
import { type Exit, type Launch, WORKER_DIED } from "./launch.js"
import { type Result, Transcript } from "./transcript.js"

/** What running the tests against a placeholder showed. */
export interface Survey {
  /** The cases, as far as they can be known without a solution. */
  readonly cases: ReadonlyArray<string>
  readonly skipped: ReadonlySet<string>
  /** The tests, without parameters, that must be collected with any solution. */
  readonly required: ReadonlySet<string>
  /** False when the tests build on the solution as they load, so that a real one may give other cases. */
  readonly certain: boolean
}

interface Pass {
  readonly transcript: Transcript
  readonly exit: Exit
}

type Judging<A> = Effect.Effect<A, VerifierError, FileSystem.FileSystem>

/** A candidate that ends its process in every one of thousands of tests is not given a process for each. */
const MAX_PROCESSES = 50

const runOnce = (suite: Suite, launch: Launch, job: Folder.Job, seconds: number): Judging<Pass> =>
  Effect.gen(function* () {
    const { folder, run } = yield* launch
    yield* Folder.fill(folder, suite, job)
    const transcript = new Transcript(folder)
    const exit = yield* run(Duration.seconds(seconds), transcript.read)
    if (!transcript.marks.has("begun") && !exit.timedOut) {
      const output = transcript.other.slice(-12).join("\n") || (exit.stopped ?? `exit code ${exit.code}`)
      const message = `pytest did not start. Mend the interpreter or the sandbox's limits, or use --python.\n${output}`
      return yield* new VerifierError({ reason: "runner", message })
    }
    return { transcript, exit }
  }).pipe(
    Effect.scoped,
    Effect.retry({ times: 2, while: (error) => error.reason === WORKER_DIED }),
    Effect.mapError((error) =>
      error.reason === WORKER_DIED ? new VerifierError({ reason: "runner", message: error.message }) : error
    )
  )

const limitsInSeconds = Effect.map(Timeout, (limits) => {
  const verify = Math.min(Duration.toSeconds(limits.verify), 1e6)
  const test = Math.min(Duration.toSeconds(limits.test), verify)
  // An honest import of a large package may take longer than a test is given.
  return { verify, test, load: Math.max(test, Math.min(verify / 4, 10)) }
})

/** Why a process ended before it was done, and in which line. */
const death = (suite: Suite, job: Folder.Job, { transcript, exit }: Pass): Omit<Failure, "id"> => {
  const names = Folder.names(suite)
  const where = (file: string, shown: string, source: string): ReadonlyArray<string> => {
    const frame = transcript.other.find((line) => line.startsWith(`  File "${file}", line `))
    const line = Number(/line (\d+)/.exec(frame ?? "")?.[1])
    return line > 0
      ? [
          `${shown}:${line}: ${source
            .split(/\r\n?|\n/)
            [line - 1]?.trim()
            .slice(0, 300)}`
        ]
      : []
  }
  const solutionFile = `${names.solution}.py`
  const place = [...where(names.tests, names.display, suite.tests), ...where(solutionFile, solutionFile, job.candidate)]
  const inTest = transcript.running !== undefined
  const ending = (kind: string, text: string): Omit<Failure, "id"> => ({
    kind: inTest ? kind : "load",
    message: [...place, text].join("\n")
  })
  const subject = inTest ? "The test" : "Loading"

  if (exit.timedOut) return ending("timeout", `${subject} was still running at the time limit for all the tests.`)
  if (transcript.other.some((line) => line.startsWith("Timeout ("))) {
    const seconds = Number((inTest ? job.testSeconds : job.loadSeconds).toFixed(1))
    return ending("timeout", `${subject} timed out after ${seconds} s: an endless loop, or code that is too slow.`)
  }
  const fatal = exit.stopped ?? transcript.other.find((line) => line.startsWith("Fatal Python error"))
  if (fatal !== undefined || exit.code < 0) return ending("error", `The process crashed: ${fatal ?? "it was killed"}.`)
  return ending("guard", `${subject} did not finish: the process exited with code ${exit.code}. Do not exit.`)
}

/** Fails with `tests-broken` if no candidate could be judged by these tests. */
export const survey = (suite: Suite, launch: Launch): Judging<Survey> =>
  Effect.gen(function* () {
    const limits = yield* limitsInSeconds
    const job = { candidate: "", survey: true, finished: [], fatal: [] }
    const timed = { ...job, testSeconds: limits.test, loadSeconds: Math.max(limits.load, 5) }
    // A tight limit on candidates must not make sound tests look broken on a busy machine.
    const pass = yield* runOnce(suite, launch, timed, Math.max(limits.verify, 15))
    const { broken, marks, plan, results, running } = pass.transcript
    const broke = (message: string): VerifierError => new VerifierError({ reason: "tests-broken", message })
    if (broken !== undefined) return yield* broke(broken)
    if (marks.has("begun") && !marks.has("done") && !marks.has("used") && running === undefined && results.size === 0) {
      const cure = "Mend them, or raise --test-timeout if they are only slow."
      return yield* broke(`The tests do not load, with any solution. ${cure}\n${death(suite, timed, pass).message}`)
    }
    const skipped = new Set([...results.values()].filter((each) => each.outcome === "skipped").map((each) => each.id))
    const required = new Set(
      [...results.values()].flatMap((each) => (each.unconditional ? [withoutParameters(each.id)] : []))
    )
    return { cases: plan, skipped, required, certain: marks.has("collected") && !marks.has("built") }
  })

const withoutParameters = (id: string): string => id.replace(/(::[^[]*)\[.*$/s, "$1")

/** Nothing ran, so every known case fails for the one reason. */
const unloaded = (suite: Suite, known: Survey, cause: Omit<Failure, "id">): Verdict => {
  const wanted = known.cases.filter((id) => !known.skipped.has(id))
  const cases = known.certain ? wanted : [...new Set(wanted.map(withoutParameters))]
  const ids = cases.length > 0 ? cases : [Folder.names(suite).display]
  return {
    passed: false,
    tests: { passed: 0, failed: ids.length, skipped: known.cases.length - wanted.length },
    failures: ids.map((id) => ({ id, ...cause }))
  }
}

const tally = (suite: Suite, known: Survey, plan: ReadonlySet<string>, results: Map<string, Result>): Verdict => {
  const failures: Array<Failure> = []
  const counts = { passed: 0, skipped: 0 }
  for (const id of plan) {
    const result = results.get(id)
    if (result === undefined) {
      failures.push({ id, kind: "timeout", message: "Not run: earlier tests hung or crashed until no time was left." })
    } else if (result.outcome === "failed") {
      failures.push({ id, kind: result.kind ?? "error", message: result.message ?? "" })
    } else if (result.outcome === "empty" && !known.skipped.has(id)) {
      failures.push({ id, kind: "guard", message: "This test takes its cases from the solution, which gave none." })
    } else {
      counts[result.outcome === "passed" ? "passed" : "skipped"]++
    }
  }
  const collected = new Set([...plan].map(withoutParameters))
  for (const id of known.required) {
    if (!collected.has(id)) {
      failures.push({ id, kind: "guard", message: "This test was not collected: the solution hid or replaced it." })
    }
  }
  if (failures.length === 0 && counts.passed === 0) {
    const message = "No test passed: with this solution, each was skipped or missing."
    failures.push({ id: Folder.names(suite).display, kind: "guard", message })
  }
  return {
    passed: failures.length === 0,
    tests: { passed: counts.passed, failed: failures.length, skipped: counts.skipped },
    failures
  }
}

/** Runs the tests on a candidate. When a test ends its process, a new one takes up the rest. */
export const trial = (suite: Suite, launch: Launch, known: Survey, candidate: string): Judging<Verdict> =>
  Effect.gen(function* () {
    const limits = yield* limitsInSeconds
    const deadline = (yield* Clock.currentTimeMillis) / 1000 + limits.verify
    const plan = new Set<string>()
    const results = new Map<string, Result>()
    const fatal: Array<string> = []
    let warning: string | undefined

    for (let left = limits.verify; left > 0 && fatal.length < MAX_PROCESSES;) {
      // The candidate has already failed, so further hangs get less time, to leave some for the tests after them.
      const testSeconds = fatal.length === 0 ? limits.test : Math.min(limits.test, Math.max(left / 4, 1))
      const job = {
        candidate,
        survey: false,
        testSeconds,
        loadSeconds: limits.load,
        finished: [...results.keys()],
        fatal
      }
      const pass = yield* runOnce(suite, launch, job, left)
      const { transcript } = pass
      const done = transcript.marks.has("done")
      const loaded = transcript.marks.has("collected") || transcript.running !== undefined
      const cause = transcript.unloaded ?? (done || loaded ? undefined : death(suite, job, pass))
      if (cause !== undefined) {
        if (fatal.length === 0) return unloaded(suite, known, cause)
        break
      }
      for (const id of transcript.plan) plan.add(id)
      for (const [id, result] of transcript.results) if (!results.has(id)) results.set(id, result)
      warning = transcript.warning
      const victim = done ? undefined : (transcript.running ?? [...plan].find((id) => !results.has(id)))
      if (victim === undefined) break
      transcript.running = victim
      results.set(victim, { event: "end", id: victim, outcome: "failed", ...death(suite, job, pass) })
      fatal.push(victim)
      if (transcript.marks.has("collected") && results.size >= plan.size) break
      left = deadline - (yield* Clock.currentTimeMillis) / 1000
    }

    const verdict = tally(suite, known, plan, results)
    return warning !== undefined && verdict.passed ? { ...verdict, warnings: [warning] } : verdict
  })
