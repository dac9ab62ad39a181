/** Takes tasks from a queue and runs them with this machine's own delegates and sandbox. */
import type { EvalError } from "@coder/evals/EvalError"
import type { Machine } from "@coder/evals/Job"
import * as Repositories from "@coder/evals/Repositories"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Cache from "effect/Cache"
import * as Effect from "effect/Effect"
import * as FiberSet from "effect/FiberSet"
import { hostname } from "node:os"
import * as Activity from "./internal/activity.js"
import * as Connection from "./internal/connection.js"
import * as Runtime from "./internal/runtime.js"

export interface Options extends Connection.Address, Pick<Activity.Options, "setup" | "allowedRepos" | "ensure"> {
  /** Tasks at once. A worker with spare slots would take tasks that others could start now. */
  readonly jobs: number
  readonly machine: Omit<Machine, "repositories">
}

/** Serves until it is interrupted, and then hands its tasks on with what they have paid for. */
export const run = (options: Options): Effect.Effect<never, EvalError, FileSystem> =>
  Effect.gen(function* () {
    const { address, queue, jobs } = options
    const load = yield* Runtime.open("worker")
    const { client, options: connectionOptions } = yield* Connection.open(load, options)
    const [sdk, { Context }] = [yield* load("worker"), yield* load("activity")]
    const codePath = yield* Runtime.bundle(sdk)
    const logging = { filter: { core: "ERROR", other: "ERROR" }, forward: {} }
    sdk.Runtime.install({ logger: new sdk.DefaultLogger("ERROR"), telemetryOptions: { logging }, shutdownSignals: [] })
    const connection = yield* Connection.held(address, () => sdk.NativeConnection.connect(connectionOptions))

    // Each run sees a repository's branches as they were when it first asked.
    const machines = yield* Cache.make({
      capacity: 64,
      timeToLive: Infinity,
      lookup: (_run: string) => Effect.sync(() => ({ ...options.machine, repositories: Repositories.make() }))
    })
    const own = { ...options, name: `${process.pid}@${hostname()}`, machine: (id: string) => machines.get(id) }
    const runPromise = yield* FiberSet.makeRuntimePromise<FileSystem>()
    const stopped = (error: unknown) => Runtime.fault(`the worker has stopped: ${Runtime.reasons(error)}`)
    const worker = yield* Effect.tryPromise({
      try: () =>
        sdk.Worker.create({
          connection,
          namespace: client.options.namespace,
          taskQueue: queue,
          workflowBundle: { codePath },
          activities: { runTask: (input: unknown) => runPromise(Activity.run(input, own, Context.current(), client)) },
          maxConcurrentActivityTaskExecutions: jobs,
          // A workflow that a worker kept in memory would wait for that worker after its death.
          maxCachedWorkflows: 0,
          // Each open poll of a frozen worker swallows a workflow's step for ten seconds.
          maxConcurrentWorkflowTaskPolls: 2,
          maxHeartbeatThrottleInterval: 100
        }),
      catch: stopped
    })
    const running = worker.run()
    const ended = Effect.tryPromise({ try: () => running, catch: stopped })
    yield* Effect.logInfo(`Waiting for tasks on the queue ${queue} at ${address}, ${jobs} at a time.`)
    const shutDown = Effect.try(() => worker.shutdown()).pipe(
      Effect.andThen(Effect.timeout(Effect.interruptible(ended), "20 seconds")),
      Effect.ignore
    )
    return yield* Effect.onInterrupt(Effect.andThen(ended, stopped("it was shut down")), () => shutDown)
  }).pipe(Effect.scoped)
