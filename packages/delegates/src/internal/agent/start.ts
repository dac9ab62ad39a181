/** The content that an agent starts from. */
import type { Request } from "@coder/ladder/Proposer"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import * as Policy from "@coder/patch-units/Policy"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { inherited } from "../prompts/edits.js"

/** A shell would read what the file tools refuse, so the secrets are not in the copy at all. */
export const withoutSecrets = (snapshot: Snapshot): Effect.Effect<Snapshot, VerifierError> =>
  Effect.flatMap(snapshot.files, (files) => {
    const secrets = files.filter(({ path }) => Policy.isSecret(path))
    return secrets.length === 0
      ? Effect.succeed(snapshot)
      : snapshot.edited(new Map(secrets.map(({ path }) => [path, null])))
  })

/**
 * The patch to go on from, as for a reply with edits. Its paths are checked too, because the ladder's verifier may not
 * hold it to the unit, and the agent could not write to a forbidden file to undo the change.
 */
export const resumable = (unit: PatchUnit, request: Request<Patch>): Patch | undefined => {
  const patch = inherited(request)
  if (patch === undefined || patch.diff === "") return undefined
  return Policy.objections(unit, patch).every(({ id }) => !patch.changes.some(({ path }) => path === id))
    ? patch
    : undefined
}
