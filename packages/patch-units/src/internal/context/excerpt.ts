/** The chosen lines of one file, with a line at each gap that says which were left out. */
import type { Document, Span } from "./document.js"

const gap = (from: number, to: number): string => `[... lines ${from + 1}-${to} left out ...]`

export interface Excerpt {
  /** Adds lines unless that takes more than `room` bytes. Gives the bytes taken, or undefined. */
  readonly add: (spans: ReadonlyArray<Pick<Span, "start" | "end">>, room: number) => number | undefined
  readonly has: (line: number) => boolean
  readonly isWhole: () => boolean
  readonly text: () => string
}

export const make = ({ lines }: Document): Excerpt => {
  const kept = new Uint8Array(lines.length)
  const gapBytes = gap(lines.length, lines.length).length + 1
  // Even an excerpt of no lines has a gap.
  let owed = gapBytes
  const isGap = (line: number): number => Number(kept[line] === 0)

  const add: Excerpt["add"] = (spans, room) => {
    const added: Array<number> = []
    let cost = owed
    for (const { start, end } of spans) {
      for (let line = Math.max(0, start); line < Math.min(end, lines.length) && cost <= room + 2 * gapBytes; line++) {
        if (kept[line] === 1) continue
        // A line splits its gap, shortens it or closes it.
        cost += Buffer.byteLength(lines[line] ?? "") + 1 + (isGap(line - 1) + isGap(line + 1) - 1) * gapBytes
        kept[line] = 1
        added.push(line)
      }
    }
    if (cost > room) {
      for (const line of added) kept[line] = 0
      return undefined
    }
    owed = 0
    return cost
  }

  const text = (): string => {
    const shown: Array<string> = []
    let next = 0
    for (const [number, line] of lines.entries()) {
      if (kept[number] !== 1) continue
      if (number > next) shown.push(gap(next, number))
      shown.push(line)
      next = number + 1
    }
    if (next < lines.length) shown.push(gap(next, lines.length))
    return shown.join("\n")
  }
  return { add, has: (line) => kept[line] === 1, isWhole: () => !kept.includes(0), text }
}
