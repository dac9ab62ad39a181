/** Scores one task of an eval, as `coder eval` does for each line of its file. */
import { Budget, layer, type Remaining, type Service } from "@coder/ladder/Budget"
import * as Language from "@coder/verifier/Language"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Delegates } from "./Delegate.js"
import { solve, SolveInput, SolveReport, withHoldout } from "./internal/solve.js"
import type { JobError } from "./JobError.js"
import { check } from "./unstable/Check.js"
import { describe, ErrorReport } from "./unstable/Errors.js"
import * as Inputs from "./unstable/Inputs.js"
import {
  AttemptReport,
  attemptReport,
  failureReport,
  NO_USAGE,
  VerdictReport,
  verdictReport
} from "./unstable/Reports.js"
import * as Search from "./unstable/Search.js"
import { Text } from "./unstable/Values.js"

/** The shape of the input. */
export const Input = Schema.Struct({
  ...SolveInput.fields,
  tests: Text,
  /** A solution that is known to be right, for {@link reference}. No model sees it. */
  reference: Schema.optional(Text)
})

/** A task and its tests, as plain data. */
export type Input = typeof Input.Encoded

const Outcome = Schema.Struct({
  ...SolveReport.fields,
  attempts: Schema.Array(
    Schema.Struct({
      ...AttemptReport.fields,
      candidate: Schema.optional(Schema.String),
      failures: Schema.optional(VerdictReport.fields.failures)
    })
  )
})

/** The shape of the result. */
export const Result = Schema.Struct({
  /** The result of solving it, with every candidate. With an `error` it is unscored. Absent if nothing was tried. */
  outcome: Schema.optional(Outcome),
  /** Why no further task should start: the delegate refused, or the budget around this job ran out. */
  stop: Schema.optional(ErrorReport)
})

/** What became of one task. */
export type Result = typeof Result.Type

/** The failures kept for each attempt, for the HTML report. */
const FAILURES_KEPT = 5

const CAP: ErrorReport = { kind: "budget", message: "the cap for the run was reached" }

const unscored = (error: ErrorReport): Result => ({
  outcome: { ...failureReport(error), solution: null, holdout: null }
})
const refused = (error: VerifierError): Effect.Effect<Result> => Effect.succeed(unscored(describe(error)))

/** Whether the run's cap, and not the task's own, is what a search ran into. */
const capBinds = (run: Remaining, task: Remaining): boolean =>
  run.generations === 0 ||
  Duration.isZero(run.time) ||
  (["tokens", "costUsd"] as const).some((key) => run[key] < Infinity && run[key] <= task[key])

const score = (
  job: typeof Input.Type,
  delegates: Delegates,
  around: Service
): Effect.Effect<Result, VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const { report, result } = yield* solve(job, delegates)
    const { passed, attempts, error } = result
    const outcome = {
      ...report,
      attempts: attempts.map((attempt) => ({
        ...attemptReport(attempt),
        candidate: attempt.candidate,
        failures: attempt.verdict?.failures.slice(0, FAILURES_KEPT)
      }))
    }
    if (passed === true) return { outcome }
    if (error?.reason === "rejected") {
      const spent = attempts.some((one) => one.error?.reason !== "rejected" || one.usage.inputTokens !== null)
      return { outcome: spent ? outcome : undefined, stop: describe(error) }
    }
    const lost = attempts.find((attempt) => attempt.error?.reason === "unavailable")?.error
    if (lost !== undefined) return { outcome: { ...outcome, error: describe(lost) } }
    const ended = attempts.filter((attempt) => attempt.status !== "cancelled").length
    const short = ended < Search.mostGenerations(job.search, delegates)
    if (short && capBinds(yield* around.remaining, yield* (yield* Budget).remaining)) {
      return { outcome: attempts.length > 0 ? { ...outcome, error: CAP } : undefined, stop: CAP }
    }
    return { outcome }
  })

/**
 * Solves the task. One that did not get its fair chance, through broken tests, a lost delegate or the cap of a budget
 * around this job, is unscored, never wrong.
 *
 * @example Evaluate.run({ task, tests, holdout }, { model })
 */
export const run = (input: Input, delegates: Delegates): Effect.Effect<Result, JobError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* Inputs.read(Input, input)
    // With no caps of its own, this has left whatever the caller's budget has, if there is one.
    const around = yield* Effect.provide(Budget, layer({}))
    return yield* score(job, delegates, around).pipe(
      Effect.provide(Search.budget(job.search)),
      Effect.catchAll(refused)
    )
  })

/** Judges the task's own `reference`, with no model, to show that the task can be solved. */
export const reference = (input: Input): Effect.Effect<Result, JobError, FileSystem> =>
  Effect.gen(function* () {
    const { reference: solution, ...job } = yield* Inputs.read(Input, input)
    if (solution === undefined) return unscored({ kind: "usage", message: "it has no reference" })
    const [elapsed, verdict] = yield* Effect.timed(check(solution, job))
    const status = verdict.passed ? "passed" : "failed"
    const judged = verdictReport(verdict)
    const { failing, failures } = judged
    const report = {
      ...judged,
      rung: "reference",
      gens_spent: 0,
      candidates_tried: 1,
      note: `the reference ${status}`,
      solution,
      holdout: null,
      usage: NO_USAGE,
      by_delegate: [],
      attempts: [
        { id: 1, rung: "reference", parent: null, delegate: "none", status, failing, candidate: solution, failures }
      ],
      elapsed_ms: Math.round(Duration.toMillis(elapsed))
    }
    if (job.holdout === undefined) return { outcome: report }
    const holdout = Language.verifier({ ...job, tests: job.holdout, testsFile: job.holdoutFile })
    return { outcome: yield* withHoldout(report, holdout, solution) }
  }).pipe(Effect.scoped, Effect.catchTag("VerifierError", refused))
