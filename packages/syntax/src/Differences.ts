/** The lines by which two texts differ, to be shown side by side. */
import { indentOf } from "@coder/host/Text"
import { diffArrays } from "diff"

export interface Difference {
  readonly before: string
  readonly after: string
  /** How many lines of the new text come before the first that differs. */
  readonly offset: number
}

/** Past this many changed lines, finding the fewest would take seconds, and all are shown. */
const MOST_CHANGED = 2000

export const differing = (before: string, after: string): Difference => {
  const linesOf = (text: string): Array<string> => (text === "" ? [] : text.split("\n").map((line) => line.trimEnd()))
  const parts = diffArrays(linesOf(before), linesOf(after), {
    maxEditLength: MOST_CHANGED,
    comparator: (a, b) => a.trimStart() === b.trimStart()
  })
  if (parts === undefined) return { before, after, offset: 0 }
  const side = (which: "removed" | "added"): string => {
    const lines = parts.flatMap((part) => (part[which] ? part.value.filter((line) => line !== "") : []))
    const margin = lines.reduce((least, line) => Math.min(least, indentOf(line).length), Infinity)
    return lines.map((line) => line.slice(margin).replaceAll("\t", "  ")).join("\n")
  }
  const [first] = parts
  return {
    before: side("removed"),
    after: side("added"),
    offset: first && !first.added && !first.removed ? first.count : 0
  }
}

/** Whether some word or number of `before` is gone, as against moved or laid out anew. */
export const losesWords = (before: string, after: string): boolean => {
  const left = new Map<string, number>()
  const add = (word: string, by: number): number => left.set(word, (left.get(word) ?? 0) + by).get(word) ?? 0
  for (const word of after.match(/[\p{L}\p{N}_]+/gu) ?? []) add(word, 1)
  return (before.match(/[\p{L}\p{N}_]+/gu) ?? []).some((word) => add(word, -1) < 0)
}
