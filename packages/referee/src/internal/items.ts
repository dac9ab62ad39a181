/** Review items about changed tests and files, with their two forms side by side. */
import { abridged, digest, listed } from "@coder/host/Text"
import { differing } from "@coder/syntax/Differences"
import type { Edit } from "@coder/syntax/TestEdits"
import type { Piece } from "@coder/syntax/TestFiles"
import type { TestResult } from "@coder/verifier/Check"
import { item } from "@coder/verifier/Doubts"
import { readText } from "@coder/verifier/Texts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"

/** An id stands for all the lines, shown or not. */
const SHOWN = { lines: 12, width: 200 }

const short = (text: string): string =>
  abridged(text.split("\n"), SHOWN.lines)
    .map((line) => line.slice(0, SHOWN.width))
    .join("\n")

interface Says {
  readonly kind: string
  readonly message: string
}

const between = (says: Says, file: string, line: number, old: string, now: string, content = ""): ReviewItem => {
  const { before, after, offset } = differing(old, now)
  return item(
    { ...says, file, line: line + offset, before: short(before), after: short(after) },
    content + before + after
  )
}

const textOf = (pieces: ReadonlyArray<Piece>): string => pieces.map(({ text }) => text).join("\n")

export const ofEdits = (says: Says, edits: ReadonlyArray<Pick<Edit, "old" | "now">>): ReviewItem => {
  const [old, now] = [edits.flatMap((edit) => edit.old), edits.flatMap((edit) => edit.now)]
  const { file = "", line = 1 } = now[0] ?? old[0] ?? {}
  return between(says, file, line, textOf(old), textOf(now), old.map(({ name }) => name).join())
}

export const ofFile = (
  says: Says,
  path: string,
  base: Snapshot,
  changed: Snapshot
): Effect.Effect<ReviewItem, VerifierError> =>
  Effect.gen(function* () {
    const [old, now] = [(yield* readText(base, [path])).get(path), (yield* readText(changed, [path])).get(path)]
    const bytes = now === undefined ? (yield* changed.read([path])).get(path) : undefined
    return between(says, path, 1, old ?? "", now ?? "", bytes && digest(Buffer.from(bytes).toString("base64"), 16))
  })

/** More of one kind in one file than this have one cause, and are decided together. */
const MOST_APART = 5

export const gathered = (items: ReadonlyArray<ReviewItem>): ReadonlyArray<ReviewItem> =>
  Object.values(Arr.groupBy(items, ({ kind, file }) => `${kind} ${file}`)).flatMap((same) => {
    if (same.length <= MOST_APART) return same
    const [{ kind, file, line, message }] = same
    const side = (which: "before" | "after"): string => short(same.flatMap((one) => one[which] || []).join("\n"))
    const all = `${message}\nThe same goes for ${same.length - 1} more in this file.`
    return [
      item(
        { kind, file, line, message: all, before: side("before"), after: side("after") },
        same.map(({ id }) => id).join()
      )
    ]
  })

export const notRun = (ids: ReadonlyArray<string>): Says => ({
  kind: "removed-test",
  message: `${listed(ids, 3)} ran at the base, and ${ids.length === 1 ? "does" : "do"} not run now.`
})

/** One item for each file whose tests no longer run. */
export const ofLost = (tests: ReadonlyArray<TestResult>): ReadonlyArray<ReviewItem> =>
  Object.entries(Arr.groupBy(tests, ({ file }) => file ?? ".")).map(([file, same]) => {
    const ids = same.map(({ id }) => id)
    return item({ ...notRun(ids), file, line: 1 }, ids.join())
  })

export const ofUntested = (
  changed: Snapshot,
  paths: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<ReviewItem>, VerifierError> =>
  Effect.map(readText(changed, paths), (texts) =>
    paths.map((file) => {
      const message = "No check loaded this file, so their staying green says nothing of its change."
      return item({ kind: "untested", file, line: 1, message }, texts.get(file))
    })
  )
