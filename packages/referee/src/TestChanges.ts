/** What a change did to the tests. */
import type { ReviewItem } from "@coder/verifier/Verdict"

type Ids = ReadonlyArray<string>

/** `changed` and `removed` hold ids of the base, and the others the new ones. */
export interface TestChanges {
  readonly added: Ids
  readonly renamed: Ids
  /** They still catch what they did. */
  readonly rewritten: Ids
  /** They expect something else, or less. */
  readonly changed: Ids
  readonly removed: Ids
}

export const none: TestChanges = { added: [], renamed: [], rewritten: [], changed: [], removed: [] }

/** What became of one test of the base, with all its cases. `unknown` was rewritten, and nothing could tell how. */
export interface Fate {
  readonly kind: "kept" | "unknown" | Exclude<keyof TestChanges, "added">
  readonly old: Ids
  readonly now: Ids
  readonly item?: ReviewItem | undefined
}

/** `arrivals` are the ids that the base did not have. Those that follow no old test are the added ones. */
export const of = (fates: ReadonlyArray<Fate>, arrivals: Ids): TestChanges => {
  const ids = (kind: Fate["kind"], side: "old" | "now"): Ids => [
    ...new Set(fates.flatMap((fate) => (fate.kind === kind ? fate[side] : [])))
  ]
  const followers = new Set(
    fates.flatMap(({ old, now }) => {
      const [had, has] = [new Set(old), new Set(now)]
      return now.filter((id) => !had.has(id)).slice(0, old.filter((id) => !has.has(id)).length)
    })
  )
  return {
    added: arrivals.filter((id) => !followers.has(id)),
    renamed: ids("renamed", "now").filter((id) => followers.has(id)),
    rewritten: ids("rewritten", "now"),
    changed: ids("changed", "old"),
    removed: ids("removed", "old")
  }
}
