/** Asks a model for a change to a repository, in one reply. */
import type { Proposer } from "@coder/ladder/Proposer"
import type { Briefing } from "@coder/patch-units/Briefing"
import type { Patch } from "@coder/verifier/Patch"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { sized } from "./internal/ask.js"
import { answerRoom, converse } from "./internal/conversation.js"
import { asUnavailable } from "./internal/errors.js"
import { answer } from "./internal/lookup/answers.js"
import { distinct, type Query } from "./internal/lookup/queries.js"
import { editsPrompt, inherited, type Prompt, sizeOf } from "./internal/prompts/edits.js"
import { promptRoom } from "./internal/prompts/fit.js"
import { temperature } from "./internal/prompts/variation.js"
import { refreshed, shifted } from "./internal/repair.js"
import type { Model } from "./Model.js"

/** Options of {@link proposer}. */
export interface Options {
  readonly model: Model
  /** The content that every patch is against. */
  readonly snapshot: Snapshot
  readonly briefing: Briefing
  /** For the context pack that each repair gets, from its parent's failures. Default: 80,000. */
  readonly maxBytes?: number | undefined
}

const isShownWhole = ({ files }: Prompt, query: Query): boolean =>
  query.kind === "READ" && files.some(({ path, truncated }) => path === query.path && !truncated)

/**
 * Proposes a patch from a reply that holds whole files, SEARCH/REPLACE blocks or a unified diff. The model may first ask
 * for more code with `READ` and `FIND`, three times at most. A reply that does not apply whole fails as `unusable`, with
 * a message for the model. It does not enforce the unit's bounds: the unit's verifier does, on the patch.
 */
export const proposer = ({ model, snapshot, briefing, maxBytes }: Options): Proposer<Patch> => {
  const { unit } = briefing
  /** What each attempt asked for, or took over from its parent, by its id and newest first. */
  const asked = new Map<number, ReadonlyArray<Query>>()
  return {
    name: model.name,
    concurrency: model.concurrency,
    propose: (request) =>
      Effect.gen(function* () {
        const room = promptRoom(yield* sized(model))
        const earlier = inherited(request)
        const parent = earlier === undefined || earlier.diff === "" ? undefined : yield* snapshot.patched(earlier.diff)
        const failures = request.parent?.verdict.failures ?? []
        const current = earlier && parent ? yield* refreshed(briefing, parent, earlier, failures, maxBytes) : briefing

        const briefings = { first: briefing, current }
        const bare = editsPrompt(briefings, request, [], room)
        const parents = (request.parent && asked.get(request.parent.id)) ?? []
        const wanted = distinct([...parents, ...[...asked.values()].reverse().flat()])
          .filter((query) => !isShownWhole(bare, query))
          .map((query) => (earlier === undefined ? query : shifted(query, earlier)))
        // The pack makes way for what a repair's parent needed, and for a model that ran out of rounds.
        const isNeeded = parents.length > 0 || (request.rejected ?? []).length > 0
        const tokens = Math.max(isNeeded ? answerRoom(room) : 0, room - sizeOf(bare.messages))
        const recalled = yield* answer({ snapshot: parent ?? snapshot, unit }, wanted, Math.min(tokens, room / 2))
        asked.set(request.id, parents)

        return yield* converse({
          model,
          temperature: temperature(model, request),
          task: request.task,
          unit,
          base: snapshot,
          parent,
          prompt: (tokens) => editsPrompt(briefings, request, recalled, tokens),
          recalled,
          onAsk: (queries) => Effect.sync(() => asked.set(request.id, [...queries, ...(asked.get(request.id) ?? [])]))
        })
      }).pipe(Effect.catchTag("VerifierError", asUnavailable))
  }
}
