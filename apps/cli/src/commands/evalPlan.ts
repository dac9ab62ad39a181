/** What an eval's flags come to: a job for each task, and the settings that its rows are stamped with. */
import type { EvalError } from "@coder/evals/EvalError"
import type { Job, Source } from "@coder/evals/Job"
import * as Recording from "@coder/evals/Recording"
import type { Setup } from "@coder/evals/Row"
import type { Task } from "@coder/evals/Task"
import { typeOf } from "@coder/jobs/DelegateTypes"
import * as Effect from "effect/Effect"
import { type Choice, fusionNames } from "../config/choice.js"
import type { Settings } from "../config/settings.js"
import type { FlagsOf } from "../flags.js"
import type * as usage from "../usage.js"

export type Flags = FlagsOf<typeof usage.evaluate>

/** The files of the run itself, which are no part of a task's repository. */
export const ownFiles = (tasks: string, { out, record, replay, html, compare = [] }: Flags): ReadonlyArray<string> =>
  [tasks, out, record, replay, html, ...compare].filter((path) => path !== undefined)

export interface Plan {
  readonly kind: Source["kind"]
  readonly jobOf: (task: Task) => Effect.Effect<Job, EvalError>
  /** Without the delegates, which are those of the machine that runs a job. */
  readonly setup: Setup
}

export const delegateSetup = ({ main, fusion }: Choice): Setup => {
  const identities = fusion.map((one) => typeOf(one).identity(one))
  // Stored results hold a single fusion delegate bare.
  return { source: typeOf(main).identity(main), fusion: identities.length > 1 ? identities : identities[0] }
}

export const planOf = (flags: Flags, given: Settings): Effect.Effect<Plan, EvalError> =>
  Effect.gen(function* () {
    const { search, solutionName, strict, testTimeout, perTestTimeout, verifyTimeout } = given
    const { language } = flags
    const settings = { search, language, solutionName, strict, testTimeout, perTestTimeout, verifyTimeout }
    const judging = {
      language,
      solution_name: solutionName,
      test_timeout: testTimeout,
      per_test_timeout: perTestTimeout,
      verify_timeout: flags.testTimeout === undefined ? verifyTimeout : undefined,
      ...(strict && { strict })
    }
    const plain = (kind: "reference" | "delegates", setup: Setup): Plan => ({
      kind,
      setup,
      jobOf: (task) => Effect.succeed({ task, settings, source: { kind } })
    })
    if (flags.references) return plain("reference", { source: "references", ...judging })

    const { strategy, budget, k, treeDepth, fusionK, maxTokens, maxCostUsd, maxSeconds } = search
    const caps = { budget, max_tokens: maxTokens, max_cost_usd: maxCostUsd, max_seconds: maxSeconds }
    const searching = { ...judging, ...caps, strategy, k, tree_depth: treeDepth, fusion_k: fusionK }
    if (flags.replay === undefined) return plain("delegates", searching)

    const recording = yield* Recording.open(flags.replay)
    const fusion = fusionNames(flags, given.file).length
    return {
      kind: "replay",
      // Stored results hold a boolean for one fusion delegate or none.
      setup: { source: `replay ${recording.hash}`, fusion: fusion > 1 ? fusion : fusion === 1, ...searching },
      jobOf: (task) =>
        Effect.map(recording.replies(task.id), (replies) => ({
          task,
          settings,
          source: { kind: "replay", replies, fusion }
        }))
    }
  })
