/** Scores one task of an eval, as `coder eval` does for each line of its file. */
import { Budget, layer, type Remaining, type Service } from "@coder/ladder/Budget"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { describe, ErrorReport, RUN_CAP } from "./Errors.js"
import * as Inputs from "./Inputs.js"
import type { Delegates } from "./internal/agent.js"
import * as Module from "./internal/evaluate/module.js"
import { Outcome, type Tried, unscored } from "./internal/evaluate/outcome.js"
import * as Repository from "./internal/evaluate/repository.js"
import type { JobError } from "./JobError.js"
import * as Search from "./Search.js"

/** The shape of the input. */
export const Input = Schema.Union(Module.Input, Repository.Input)

/** A task as plain data: with `tests` it asks for a module, and with a `directory` for a patch. */
export type Input = typeof Input.Encoded

type Job = typeof Input.Type

/** The shape of the result. */
export const Result = Schema.Struct({
  /** That of solving or fixing it, with every candidate. With an `error` it is unscored. Absent if nothing was tried. */
  outcome: Schema.optional(Outcome),
  /** Why no further task should start: the delegate refused, or the budget around this job ran out. */
  stop: Schema.optional(ErrorReport)
})

/** What became of one task. */
export type Result = typeof Result.Type

/** One kind at a time, so that an error speaks only of the kind that was meant. */
const read = (input: Input): Either.Either<Job, JobError> =>
  "directory" in input ? Inputs.read(Repository.Input, input) : Inputs.read(Module.Input, input)

const refused = (error: JobError | VerifierError): Effect.Effect<Result> =>
  Effect.succeed({ outcome: unscored(describe(error)) })

/** Whether the run's cap, and not the task's own, is what a search ran into. */
const capBinds = (run: Remaining, task: Remaining): boolean =>
  run.generations === 0 ||
  Duration.isZero(run.time) ||
  (["tokens", "costUsd"] as const).some((key) => run[key] < Infinity && run[key] <= task[key])

const score = ({ outcome, search }: Tried, most: number, around: Service): Effect.Effect<Result, never, Budget> =>
  Effect.gen(function* () {
    if (search === undefined || search.passed === true || outcome.passed === true) return { outcome }
    const { attempts, error } = search
    if (error?.reason === "rejected") {
      const spent = attempts.some((one) => one.error?.reason !== "rejected" || one.usage.inputTokens !== null)
      return { outcome: spent ? outcome : undefined, stop: describe(error) }
    }
    const lost = attempts.find((attempt) => attempt.error?.reason === "unavailable")?.error
    if (lost !== undefined) return { outcome: { ...outcome, error: describe(lost) } }
    const short = attempts.filter((attempt) => attempt.status !== "cancelled").length < most
    if (short && capBinds(yield* around.remaining, yield* (yield* Budget).remaining)) {
      return { outcome: attempts.length > 0 ? { ...outcome, error: RUN_CAP } : undefined, stop: RUN_CAP }
    }
    return { outcome }
  })

/**
 * Solves the task. One that did not get its fair chance, through broken tests, a lost delegate or the cap of a budget
 * around this job, is unscored, never wrong.
 *
 * @example Evaluate.run({ task, tests, holdout }, { model })
 * @example Evaluate.run({ task, directory, commit, patch, commands: ["pytest -q"] }, { model })
 */
export const run = (input: Input, delegates: Delegates): Effect.Effect<Result, JobError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* read(input)
    // With no caps of its own, this has left whatever the caller's budget has, if there is one.
    const around = yield* Effect.provide(Budget, layer({}))
    const tried = "directory" in job ? Repository.attempt(job, delegates) : Module.attempt(job, delegates)
    return yield* Effect.flatMap(tried, (one) =>
      score(one, Search.mostGenerations(job.search, delegates), around)
    ).pipe(Effect.provide(Search.budget(job.search)), Effect.catchAll(refused))
  })

/** Judges the task's own `reference`, with no model, to show that the task can be solved. */
export const reference = (input: Input): Effect.Effect<Result, JobError, FileSystem> =>
  Effect.gen(function* () {
    const job = yield* read(input)
    if (job.reference === undefined) return { outcome: unscored({ kind: "usage", message: "it has no reference" }) }
    const judged = "directory" in job ? Repository.judge(job, job.reference) : Module.judge(job, job.reference)
    return yield* Effect.matchEffect(judged, {
      onFailure: refused,
      onSuccess: (outcome) => Effect.succeed({ outcome })
    })
  })
