/** What a repair starts from: the project as its parent left it. */
import type { Briefing, File } from "@coder/patch-units/Briefing"
import * as ContextPack from "@coder/patch-units/ContextPack"
import { isForbidden } from "@coder/patch-units/unstable/Visibility"
import type { Patch } from "@coder/verifier/Patch"
import { decode } from "@coder/verifier/unstable/Text"
import type { Failure } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { Query } from "./lookup/queries.js"
import { fileOf, isFinding } from "./prompts/findings.js"

const USUAL_BYTES = 80_000

/** The briefing with a pack built on `snapshot`, from what fails there. */
export const refreshed = (
  briefing: Briefing,
  snapshot: Snapshot,
  failures: ReadonlyArray<Failure>,
  maxBytes = USUAL_BYTES
): Effect.Effect<Briefing, VerifierError> =>
  Effect.gen(function* () {
    const { unit } = briefing
    const first = new Map(briefing.failures.map((failure) => [failure.id, failure]))
    const located = failures.map((failure) => {
      // A candidate can print any place, so that must not bring a forbidden file into the pack.
      const named = fileOf(failure)
      const file = named === undefined || isForbidden(unit, named) ? undefined : named
      // Only the first failures say which file holds their test.
      return { file, ...first.get(failure.id), ...failure }
    })
    const pack = yield* ContextPack.build({ ...briefing, snapshot, task: unit.goal, failures: located, maxBytes })

    // The caller may have chosen files that no ranking would.
    const dropped = briefing.files.filter(
      ({ path, truncated }) => !truncated && !pack.files.some((file) => file.path === path)
    )
    const contents = yield* snapshot.read(dropped.map(({ path }) => path))
    let room = maxBytes - Buffer.byteLength(pack.files.map(({ content }) => content).join("") + (pack.outline ?? ""))
    const kept = dropped.flatMap((file) => {
      const bytes = contents.get(file.path)
      return bytes === undefined || (room -= bytes.length) < 0 ? [] : [{ ...file, content: decode(bytes) }]
    })

    // Files that read as before come first, in their old order, so that a server's cache serves the most.
    const place = ({ path, content }: File): number => {
      const index = briefing.files.findIndex((file) => file.path === path && file.content === content)
      return index === -1 ? briefing.files.length : index
    }
    return {
      ...briefing,
      files: Arr.sortWith([...pack.files, ...kept], place, Order.number),
      outline: pack.outline,
      // A batch of findings that the parent has mended would only mislead.
      failures: briefing.failures.filter((failure) => !isFinding(failure))
    }
  })

/** An earlier request, widened by as much as `patch` can have moved its lines. */
export const shifted = (query: Query, patch: Patch): Query => {
  if (query.kind !== "READ" || query.range === undefined) return query
  const { linesAdded = 0, linesRemoved = 0 } = patch.changes.find(({ path }) => path === query.path) ?? {}
  return { ...query, range: { first: query.range.first - linesRemoved, last: query.range.last + linesAdded } }
}
