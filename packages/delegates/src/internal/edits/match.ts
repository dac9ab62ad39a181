/** Finds the one place where a model's quotation of a file stands, and replaces it. */
import { indentOf } from "@coder/verifier/unstable/Text"
import * as Either from "effect/Either"
import { type Line, reusing } from "./document.js"
import type { Replacement } from "./edit.js"

/** From strict to tolerant. The first that finds anything decides. */
const READINGS: ReadonlyArray<{ readonly key: (text: string) => string; readonly skipsBlanks: boolean }> = [
  { key: (text) => text, skipsBlanks: false },
  { key: (text) => text.trimEnd(), skipsBlanks: false },
  { key: (text) => text.trim(), skipsBlanks: false },

  { key: (text) => text.replace(/\s+/g, ""), skipsBlanks: true }
]

const isBlank = (text: string): boolean => text.trim() === ""
interface Span {
  readonly start: number
  readonly end: number
}

const spans = (lines: ReadonlyArray<Line>, before: ReadonlyArray<string>): ReadonlyArray<Span> => {
  for (const { key, skipsBlanks } of READINGS) {
    const counts = (text: string) => !skipsBlanks || !isBlank(text)
    const wanted = before.filter(counts).map(key)
    const keys = lines.flatMap(({ text }, index) => (counts(text) ? [{ index, text: key(text) }] : []))
    const found = keys.flatMap(({ index }, at) =>
      wanted.length > 0 && wanted.every((text, offset) => keys[at + offset]?.text === text)
        ? [{ start: index, end: (keys[at + wanted.length - 1]?.index ?? index) + 1 }]
        : []
    )
    if (found.length > 0) return found
  }
  return []
}

/** Moves a new line from the indentation that the model quoted to the file's own. */
const reindenter = (quoted: ReadonlyArray<string>, real: ReadonlyArray<string>, after: ReadonlyArray<string>) => {
  const pairs = quoted.map((text, index) => [indentOf(text), indentOf(real[index] ?? "")] as const)
  const [[from, to] = ["", ""]] = pairs
  const alreadyRight = from !== to && from === "" && indentOf(after.find((text) => !isBlank(text)) ?? "") === to
  if (alreadyRight || pairs.every(([a, b]) => a === b)) return (text: string) => text
  const known = new Map(pairs.toReversed())
  const unit = to.includes("\t") || pairs.some(([, indent]) => indent.includes("\t")) ? "\t" : " "
  const other = pairs.find(([a, b]) => a.length !== from.length && b.length !== to.length)
  const tabs = (indent: string) => (indent.includes("\t") ? 4 : 1)
  const written = [...quoted, ...after].map(indentOf).join("")
  const scale =
    other === undefined ? tabs(written) / tabs(unit) : (other[1].length - to.length) / (other[0].length - from.length)
  return (text: string) => {
    const indent = indentOf(text)
    const width = Math.max(0, Math.round(to.length + (indent.length - from.length) * scale))
    return isBlank(text) ? text : (known.get(indent) ?? unit.repeat(width)) + text.slice(indent.length)
  }
}

const replaceSpan = (
  lines: ReadonlyArray<Line>,
  { start, end }: Span,
  { before, after }: Replacement
): ReadonlyArray<Line> => {
  const old = lines.slice(start, end)
  const aligned =
    old.length === before.length && old.every(({ text }, index) => isBlank(text) === isBlank(before[index] ?? ""))
  const quoted = before.filter((text) => !isBlank(text))
  const real = old.filter(({ text }) => !isBlank(text))
  const reindent = reindenter(
    quoted,
    real.map(({ text }) => text),
    after
  )
  // Blank lines at the edges that the file does not have were padding, in the replacement too.
  const padding = (texts: ReadonlyArray<string>, others: ReadonlyArray<string>) =>
    aligned ? 0 : Math.max(0, Math.min(...[texts, others].map((some) => some.findIndex((text) => !isBlank(text)))))
  const texts = after.slice(padding(before, after), after.length - padding(before.toReversed(), after.toReversed()))
  const pairs = (aligned ? old : real).map((line, index) => [(aligned ? before : quoted)[index] ?? "", line] as const)
  const same = new Set(old)
  const fresh = reusing(texts, pairs).map((line) => (same.has(line) ? line : { text: reindent(line.text) }))
  return [...lines.slice(0, start), ...fresh, ...lines.slice(end)]
}

/** A quotation that starts or ends inside a line, though never inside a word, widened to whole lines. */
const widened = (lines: ReadonlyArray<Line>, { before, after }: Replacement): Replacement | undefined => {
  const text = lines.map((line) => line.text).join("\n")
  const part = before.join("\n")
  const start = text.indexOf(part)
  const end = start + part.length
  const splitsWord = [start, end].some((at) => at > 0 && /^\w\w$/.test(text.slice(at - 1, at + 1)))
  if (isBlank(part) || start === -1 || text.includes(part, start + 1) || splitsWord) return undefined
  const head = text.slice(text.lastIndexOf("\n", start - 1) + 1, start)
  const tail = text.slice(end).split("\n", 1)[0] ?? ""
  return { before: (head + part + tail).split("\n"), after: (head + after.join("\n") + tail).split("\n") }
}

/** Whether `lines` already has the replacement, made since they were `original`. */
export const isMade = (
  lines: ReadonlyArray<Line>,
  original: ReadonlyArray<Line>,
  { before, after }: Replacement
): boolean => {
  const [quoted, written] = [spans(lines, before), spans(lines, after)]
  const remains = quoted.some(({ start, end }) => !written.some((span) => span.start <= start && end <= span.end))
  const wasRemoved = spans(original, before).length > quoted.length && (written.length > 0 || after.every(isBlank))
  return !remains && (wasRemoved || written.length > spans(original, after).length)
}

const MOST_SHOWN = 12

const nearest = (lines: ReadonlyArray<Line>, before: ReadonlyArray<string>): string => {
  const words = (text: string) => new Set(text.slice(0, 300).match(/\w+|[^\s\w]/g))
  const quoted = before
    .filter((text) => !isBlank(text))
    .slice(0, MOST_SHOWN)
    .map(words)
  const real = lines.flatMap(({ text }, index) => (isBlank(text) ? [] : [{ index, words: words(text) }]))
  const likeness = (a: ReadonlySet<string>, b: ReadonlySet<string> = new Set()) =>
    [...a].filter((word) => b.has(word)).length / Math.max(a.size, b.size)
  const scores = real.map((_, at) =>
    quoted.reduce((sum, line, offset) => sum + likeness(line, real[at + offset]?.words), 0)
  )
  const best = scores.reduce((most, score, at) => (score > (scores[most] ?? 0) ? at : most), 0)
  if ((scores[best] ?? 0) === 0) return ""
  const start = Math.max(0, (real[best]?.index ?? 0) - 1)
  const shown = lines
    .slice(start, start + Math.min(before.length, MOST_SHOWN) + 2)
    .map(({ text }) => text.slice(0, 200))
  return ` The nearest lines, from line ${start + 1}, are:\n${shown.join("\n")}`
}

/** The lines with the replacement made, or what is wrong with it. `partLines` lets a quotation be part of a line. */
export const replace = (
  lines: ReadonlyArray<Line>,
  replacement: Replacement,
  partLines: boolean
): Either.Either<ReadonlyArray<Line>, string> => {
  const { before, line } = replacement
  const found = spans(lines, before)
  // A line number settles a tie only when it is exactly right.
  const span = found.length === 1 ? found[0] : found.find(({ start }) => start === line)
  if (span !== undefined) return Either.right(replaceSpan(lines, span, replacement))
  if (found.length > 1) {
    const places = found
      .slice(0, 5)
      .map(({ start }) => start + 1)
      .join(", ")
    return Either.left(
      `matches in ${found.length} places (lines ${places}). Quote more lines, so that it matches in one.`
    )
  }
  const whole = partLines ? widened(lines, replacement) : undefined
  if (whole !== undefined) return replace(lines, whole, false)
  const first = (before.find((text) => !isBlank(text)) ?? "").trim().slice(0, 100)
  return Either.left(`(starting "${first}") does not match the file. Copy its lines exactly.${nearest(lines, before)}`)
}
