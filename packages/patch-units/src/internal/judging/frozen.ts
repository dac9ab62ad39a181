/** Drafted tests stay as they were drafted, even in a file whose older tests may change. */
import { squeezed } from "@coder/host/Text"
import { type Objection, refusal } from "@coder/referee/Objection"
import type { TestChanges } from "@coder/referee/TestChanges"
import type { Patch } from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"

export interface Frozen {
  readonly draft: Patch
  readonly isDrafted: (id: string) => boolean
}

const WHY = "Leave the tests that were drafted for this task as they are"

/** The runs of lines that a diff adds. */
const addedBy = ({ diff }: Patch): ReadonlyArray<string> =>
  (diff.replace(/^--- .*\n\+\+\+ .*\n/gm, "").match(/(^\+.*\r?\n)+/gm) ?? []).map((run) => run.replace(/^\+/gm, ""))

/** Objects to a patch that breaks up what the draft added. */
export const ofEdits = (
  frozen: Frozen | undefined,
  { changes }: Patch,
  patched: Snapshot
): Effect.Effect<ReadonlyArray<Objection>, VerifierError> =>
  Effect.gen(function* () {
    const paths = frozen?.draft.changes.map(({ path }) => path) ?? []
    const touched = changes.find(({ path }) => paths.includes(path))
    if (frozen === undefined || touched === undefined) return []
    const text = squeezed([...(yield* readText(patched, paths)).values()].join("\n"))
    const lost = addedBy(frozen.draft).find((run) => !text.includes(squeezed(run)))
    return lost === undefined
      ? []
      : [refusal("tests-weakened", touched.path, `${WHY}. The patch changes these lines:\n${lost.trimEnd()}`)]
  })

/** Objects to one that leaves their lines, and gives them another meaning. */
export const ofChanges = (frozen: Frozen | undefined, { changed, removed }: TestChanges): ReadonlyArray<Objection> =>
  [...changed, ...removed]
    .filter((id) => frozen?.isDrafted(id) === true)
    .map((id) => refusal("tests-weakened", id, `${WHY}. ${id} no longer checks what it did`))
