/** Asks a model for a change to a repository, in one reply. */
import type { Proposer } from "@coder/ladder/Proposer"
import type { Briefing } from "@coder/patch-units/Briefing"
import * as Policy from "@coder/patch-units/Policy"
import type { Patch } from "@coder/verifier/Patch"
import { decode } from "@coder/verifier/unstable/Text"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { ask } from "./internal/ask.js"
import { patchFrom } from "./internal/edits/patch.js"
import { asUnavailable } from "./internal/errors.js"
import { editsPrompt, inherited } from "./internal/prompts/edits.js"
import { promptRoom } from "./internal/prompts/fit.js"
import { temperature } from "./internal/prompts/variation.js"
import type { Model } from "./Model.js"

/** Options of {@link proposer}. */
export interface Options {
  readonly model: Model
  /** The content that every patch is against. */
  readonly snapshot: Snapshot
  readonly briefing: Briefing
}

/** The briefing with its files as `patch` left them in `result`. Excerpts stay as they are. */
const afterPatch = (briefing: Briefing, patch: Patch, result: Snapshot): Effect.Effect<Briefing, VerifierError> => {
  const paths = patch.changes.filter(({ binary }) => !binary).map(({ path }) => path)
  return Effect.map(result.read(paths), (contents) => {
    const unlisted = paths.filter((path) => !briefing.files.some((file) => file.path === path))
    const added = unlisted.map((path) => ({
      path,
      reason: "changed by the last attempt",
      content: "",
      truncated: false
    }))
    const files = [...briefing.files, ...added].flatMap((file) => {
      if (file.truncated || !paths.includes(file.path)) return [file]
      const content = contents.get(file.path)
      return content === undefined ? [] : [{ ...file, content: decode(content) }]
    })
    return { ...briefing, files }
  })
}

/**
 * Proposes a patch from a reply that holds whole files, SEARCH/REPLACE blocks or a unified diff. Use it when the
 * briefing's files are enough to make the change. A reply that does not apply whole fails as `unusable`, with a message
 * for the model. It does not enforce the unit's bounds: the unit's verifier does, on the patch.
 */
export const proposer = ({ model, snapshot, briefing }: Options): Proposer<Patch> => ({
  name: model.name,
  concurrency: model.concurrency,
  propose: (request) =>
    Effect.gen(function* () {
      const earlier = inherited(request)
      const parent = earlier === undefined || earlier.diff === "" ? undefined : yield* snapshot.patched(earlier.diff)
      const current =
        earlier === undefined || parent === undefined ? briefing : yield* afterPatch(briefing, earlier, parent)
      const { messages, files } = editsPrompt(current, request, promptRoom(model))
      const reply = yield* ask(model, { messages, temperature: temperature(model, request) })
      return yield* patchFrom(reply, {
        base: snapshot,
        parent,
        candidates: current.files
          .map(({ path }) => path)
          .filter((path) => Policy.refusal(briefing.unit, path, { exists: true }) === undefined),
        excerpted: new Set(files.filter(({ truncated }) => truncated).map(({ path }) => path))
      })
    }).pipe(Effect.catchTag("VerifierError", asUnavailable))
})
