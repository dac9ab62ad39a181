/** What a repair starts from: the project as its parent left it. */
import { decode } from "@coder/host/Text"
import type { Briefing, File } from "@coder/patch-units/Briefing"
import * as ContextPack from "@coder/patch-units/ContextPack"
import { isForbidden } from "@coder/patch-units/Visibility"
import type { Patch } from "@coder/verifier/Patch"
import type { Failure } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import type { Query } from "./lookup/queries.js"
import { fileOf, isFinding } from "./prompts/findings.js"

const USUAL_BYTES = 80_000
/** What a repair needs is added to the first pack, up to this size, before any of that makes way. */
const GROWTH = 1.25

const isSame = (a: File, b: File): boolean => a.path === b.path && a.content === b.content

/** The briefing brought up to date with `snapshot`, which has `patch` applied, and with what fails there. */
export const refreshed = (
  briefing: Briefing,
  snapshot: Snapshot,
  patch: Patch,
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

    const changed = new Set(patch.changes.map(({ path }) => path))
    const news = located.filter((one) => isFinding(one) || first.get(one.id)?.message !== one.message)
    const fresh = pack.files.filter((file) => !briefing.files.some((old) => isSame(old, file)))
    const needed = fresh.filter(
      ({ path }) => changed.has(path) || news.some(({ file, message }) => file === path || message.includes(path))
    )
    const rest = briefing.files.filter(({ path }) => !needed.some((file) => file.path === path))
    // These read as in the first prompt, so that a server's cache serves them.
    const kept = rest.filter((old) => !changed.has(old.path) || pack.files.some((file) => isSame(old, file)))
    // The caller may have chosen files that no ranking would.
    const dropped = rest.filter((old) => !old.truncated && !kept.includes(old))
    const contents = yield* snapshot.read(dropped.map(({ path }) => path))
    const reread = dropped.flatMap((file) => {
      const bytes = contents.get(file.path)
      return bytes === undefined ? [] : [{ ...file, content: decode(bytes) }]
    })
    const related = news.some(({ id }) => !first.has(id))
      ? fresh.filter((file) => !needed.includes(file) && !rest.some(({ path }) => path === file.path))
      : []

    let room = maxBytes * GROWTH - Buffer.byteLength(pack.outline ?? "")
    const fitting = new Set(
      [...needed, ...reread, ...kept, ...related].filter(({ content }) => {
        const size = Buffer.byteLength(content)
        return size <= room && (room -= size) >= 0
      })
    )
    return {
      ...briefing,
      files: [...needed, ...reread, ...related, ...kept].filter((file) => fitting.has(file)),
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
