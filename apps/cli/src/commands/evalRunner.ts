/** Where the tasks of an eval are carried out: on this machine, or on workers. */
import type * as Batch from "@coder/evals/Batch"
import type { EvalError } from "@coder/evals/EvalError"
import * as Job from "@coder/evals/Job"
import * as Repositories from "@coder/evals/Repositories"
import * as Results from "@coder/evals/Results"
import { outputsIn } from "@coder/evals/Revision"
import type * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import type * as Replay from "@coder/jobs/Replay"
import * as Budget from "@coder/ladder/Budget"
import * as Pytest from "@coder/verifier/Pytest"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import * as Stream from "effect/Stream"
import * as Path from "node:path"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { DEFAULT_QUEUE } from "../flags.js"
import { namingDefaults } from "./evalModel.js"
import { delegateSetup, type Flags, ownFiles, type Plan } from "./evalPlan.js"

export interface BatchRunner extends Pick<Batch.Files, "setup"> {
  /** `caps` are the run's, less what earlier runs of the command spent. */
  readonly run: (
    batch: Batch.Batch,
    options: Omit<Batch.Options<never, never>, "attempt" | "jobs">,
    caps: Budget.Limits
  ) => Effect.Effect<Errors.ErrorReport | undefined, JobError | VerifierError | EvalError, FileSystem | Scope.Scope>
}

export const here = (
  tasks: string,
  flags: Flags,
  settings: Settings.Settings,
  plan: Plan
): Effect.Effect<BatchRunner, JobError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    const delegates = plan.kind === "delegates" ? yield* Delegates.open(flags, settings, namingDefaults) : undefined
    const needs = { prices: flags.runMaxCostUsd !== undefined, replies: flags.record !== undefined }
    if (delegates !== undefined) yield* Delegates.ensure(delegates, needs)
    // Another run's results hold answers too.
    const hidden = [...ownFiles(tasks, flags), ...(yield* outputsIn(Path.dirname(flags.out)))]
    const machine = { delegates, python: settings.python, repositories: Repositories.make(), hidden }
    const attempt = ({ task, keep }: Batch.Turn) =>
      Effect.gen(function* () {
        const paid: Array<Replay.Step> = []
        const result = yield* Job.run(yield* plan.jobOf(task), machine, {
          onPaid: (step) => Effect.sync(() => paid.push(step)),
          onInterrupt: (outcome) => keep({ outcome })
        })
        return { ...result, paid }
      })
    return {
      setup: { ...(delegates && delegateSetup(delegates.choice)), ...plan.setup },
      run: (batch, options, caps) =>
        Effect.provide(batch.run({ ...options, jobs: flags.jobs ?? 1, attempt }), [
          Budget.layer(caps),
          Layer.provideMerge(Pytest.layer, Settings.layer(settings))
        ])
    }
  })

const warnOfMixture = (out: string): Effect.Effect<void, EvalError> =>
  Results.read(out).pipe(
    Stream.filter((row) => row.error === undefined),
    Stream.runFold(new Set<string>(), (all, { setup }) => all.add(JSON.stringify([setup["source"], setup["fusion"]]))),
    Effect.flatMap(({ size }) =>
      size > 1
        ? Effect.logWarning(`${out} mixes ${size} choices of delegates. Each row's setup says which made it.`)
        : Effect.void
    )
  )

export const onWorkers = (
  address: string,
  flags: Flags,
  { setup, jobOf }: Plan
): Effect.Effect<BatchRunner, EvalError, FileSystem | Scope.Scope> =>
  Effect.gen(function* () {
    if ((flags.delegate ?? flags.url ?? flags.model ?? flags.python) !== undefined) {
      yield* Effect.logWarning(
        "workers use their own delegates and interpreter, so give those flags to `coder worker`."
      )
    }
    const Client = yield* Effect.promise(() => import("@coder/temporal/Client"))
    const queue = yield* Client.connect({ address, queue: flags.queue ?? DEFAULT_QUEUE })
    const { out, jobs = 200 } = flags
    const run: BatchRunner["run"] = ({ triesOf, run: runBatch }, options, caps) =>
      Client.attempt(queue, { out, setup, triesOf, jobOf, caps, jobs, record: flags.record !== undefined }).pipe(
        Effect.flatMap((attempt) => runBatch({ ...options, jobs, attempt })),
        Effect.scoped,
        Effect.zipLeft(warnOfMixture(out))
      )
    return { setup, run }
  })
