/** How a delegate is asked for a patch, be it a fix or its tests. */
import * as CodeAgent from "@coder/delegates/CodeAgent"
import type * as Edits from "@coder/delegates/Edits"
import * as OneFunction from "@coder/delegates/OneFunction"
import type { Proposer } from "@coder/ladder/Proposer"
import type { Patch } from "@coder/verifier/Patch"
import type { FileSystem } from "@effect/platform/FileSystem"
import { type Delegate, type Delegates, isModel } from "./agent.js"
import type { Input } from "./fixInput.js"

type Job = typeof Input.Type

/**
 * The most that a pack may take. Half of a model's window, at about three bytes a token, leaves room for the failures
 * and the reply. A large window is no reason to pay for more than the usual.
 */
export const contextBytes = (job: Job, { model }: Delegates): number | undefined => {
  const tokens = isModel(model) ? model.contextTokens : undefined
  return job.contextBytes ?? (tokens === undefined ? undefined : Math.min(tokens * 1.5, 80_000))
}

export const patchProposer = (
  job: Job,
  delegate: Delegate,
  work: Omit<Edits.Options, "model"> & Pick<CodeAgent.ProposerOptions, "verifier" | "timeout">
): Proposer<Patch, FileSystem> => {
  const { snapshot, briefing, maxBytes, verifier, timeout } = work
  if (!isModel(delegate)) return delegate.patch({ snapshot, briefing })
  const inToolLoop = delegate.agent === true || (job.agent !== undefined && job.agent.everyModel !== false)
  if (!inToolLoop) return OneFunction.proposer({ model: delegate, snapshot, briefing, maxBytes })
  // The goal is for the fix to reach, not its tests.
  const goal = briefing.draftTests === true ? undefined : job.agent?.goal
  return CodeAgent.proposer({ ...job.agent, goal, model: delegate, snapshot, briefing, verifier, timeout })
}
