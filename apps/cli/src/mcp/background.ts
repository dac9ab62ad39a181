/** Jobs that outlast one call, for clients that give up on a call after a minute. */
import * as Errors from "@coder/jobs/Errors"
import { count, oneOf, Text } from "@coder/jobs/Values"
import * as Progress from "@coder/ladder/Progress"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import { randomUUID } from "node:crypto"
import { explain } from "../exit.js"
import { attemptLine } from "../render/progress.js"
import * as Tool from "./tool.js"

/** Beyond this many jobs, the oldest that has ended is forgotten. */
const JOBS_KEPT = 100
const LONGEST_WAIT_S = 50

interface Job {
  readonly fiber: Fiber.RuntimeFiber<Tool.Answer>
  readonly progress: ReadonlyArray<string>
}

const Anything = Schema.Record({ key: Schema.String, value: Schema.Unknown })
const JobId = Text.annotations({ description: "From coder_start" })

const Status = Schema.Struct({
  job_id: Schema.String,
  status: Schema.String.annotations({ description: "running, done or cancelled" }),
  progress: Schema.Array(Schema.String),
  result: Schema.NullOr(Anything).annotations({ description: "What the tool would have returned, once it is done" })
})

const ending = (exit: Exit.Exit<Tool.Answer>): Pick<typeof Status.Type, "status" | "result"> => {
  if (Exit.isInterrupted(exit)) return { status: "cancelled", result: null }
  return { status: "done", result: { ...Exit.getOrElse(exit, (cause) => Tool.refusal(explain(cause))).value } }
}

const status = (id: string, job: Job): Effect.Effect<typeof Status.Type> =>
  Effect.map(Fiber.poll(job.fiber), (exit) => ({
    job_id: id,
    progress: [...job.progress],
    ...Option.match(exit, { onNone: () => ({ status: "running", result: null }), onSome: ending })
  }))

/** The tools that start, collect and cancel calls of `tools`. Jobs end with the scope. */
export const backgroundTools = (
  tools: ReadonlyArray<Tool.Tool>
): Effect.Effect<ReadonlyArray<Tool.Tool>, never, Scope.Scope> =>
  Effect.map(Effect.scope, (scope) => {
    const jobs = new Map<string, Job>()
    const find = (id: string) =>
      Effect.mapError(Effect.fromNullable(jobs.get(id)), () =>
        Errors.usage(`there is no job ${id}. The server keeps its last ${JOBS_KEPT}, until it stops.`)
      )

    const start = Tool.make({
      name: "coder_start",
      description: "Starts a long call of another tool in the background. Collect it with coder_result.",
      input: Schema.Struct({
        tool: oneOf("coder_solve", "coder_fix", "verify"),
        arguments: Schema.optional(Anything).annotations({ description: "That tool's own arguments" })
      }),
      output: Status,
      run: (input) =>
        Effect.gen(function* () {
          const tool = yield* Effect.orDie(Effect.fromNullable(tools.find(({ name }) => name === input.tool)))
          const work = yield* tool.prepare(input.arguments)
          if (jobs.size >= JOBS_KEPT) {
            const ended = [...jobs].find(([, job]) => job.fiber.unsafePoll() !== null)
            if (ended === undefined)
              return yield* Errors.usage(`${JOBS_KEPT} jobs are under way. Wait for one, or cancel it.`)
            jobs.delete(ended[0])
          }
          const progress: Array<string> = []
          const noted = Progress.layer(({ kind, attempt }) =>
            kind === "finished" ? Effect.sync(() => progress.push(attemptLine(attempt))) : Effect.void
          )
          const id = randomUUID()
          const job = { fiber: yield* Effect.forkIn(Effect.provide(work, noted), scope), progress }
          jobs.set(id, job)
          return yield* status(id, job)
        })
    })

    const result = Tool.make({
      name: "coder_result",
      readOnly: true,
      description:
        "Waits a while for a job from coder_start, and returns its result if it is done. Call again while it is running.",
      input: Schema.Struct({
        job_id: JobId,
        wait_seconds: Schema.optional(count(0)).annotations({ description: `Default: 30. At most ${LONGEST_WAIT_S}` })
      }),
      output: Status,
      run: ({ job_id, wait_seconds = 30 }) =>
        find(job_id).pipe(
          Effect.tap((job) =>
            Effect.timeoutOption(Fiber.await(job.fiber), Duration.seconds(Math.min(wait_seconds, LONGEST_WAIT_S)))
          ),
          Effect.flatMap((job) => status(job_id, job))
        )
    })

    const cancel = Tool.make({
      name: "coder_cancel",
      description: "Stops a job from coder_start. It spends nothing more.",
      input: Schema.Struct({ job_id: JobId }),
      output: Status,
      run: ({ job_id }) =>
        find(job_id).pipe(
          Effect.tap((job) => Fiber.interrupt(job.fiber)),
          Effect.flatMap((job) => status(job_id, job))
        )
    })

    return [start, result, cancel]
  })
