/** Finds the one place where a model's quotation of a file stands, and replaces it. */
import { indentOf } from "@coder/host/Text"
import * as Either from "effect/Either"
import { type Line, reusing } from "./document.js"
import type { Replacement } from "./edit.js"
import { isBlank, quote } from "./markers.js"

/** Models write plain quotes and dashes where a file has typographic ones, and the other way round. */
const plain = (text: string): string =>
  text
    .replace(/[\u2018-\u201b]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")

/** From strict to tolerant. The first that finds anything decides. */
const READINGS: ReadonlyArray<{ readonly key: (text: string) => string; readonly skipsBlanks: boolean }> = [
  { key: (text) => text, skipsBlanks: false },
  { key: (text) => text.trimEnd(), skipsBlanks: false },
  { key: (text) => text.trim(), skipsBlanks: false },
  { key: (text) => text.replace(/\s+/g, ""), skipsBlanks: true },
  { key: (text) => plain(text).replace(/\s+/g, ""), skipsBlanks: true }
]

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

/** How many places `texts` matches. */
export const count = (lines: ReadonlyArray<Line>, texts: ReadonlyArray<string>): number => spans(lines, texts).length

/** Whether the text to replace still stands somewhere, other than as a part of its own replacement. */
export const remains = (lines: ReadonlyArray<Line>, { before, after }: Replacement): boolean => {
  const written = spans(lines, after)
  return spans(lines, before).some(({ start, end }) => !written.some((span) => span.start <= start && end <= span.end))
}

/** The line that a hunk's anchors lead to, if they lead to exactly one. */
export const anchored = (lines: ReadonlyArray<Line>, anchors: ReadonlyArray<string> = []): number | undefined => {
  let at: number | undefined
  for (const anchor of anchors) {
    const from = at ?? -1
    const where = (fits: (text: string) => boolean) =>
      lines.flatMap(({ text }, index) => (index > from && fits(text.trim()) ? [index] : []))
    const whole = where((text) => text === anchor)
    const found =
      whole.length > 0 ? whole : where((text) => text.startsWith(anchor) && /^\W/.test(text.slice(anchor.length)))
    if (found.length === 0 || (at === undefined && found.length > 1)) return undefined
    at = found[0]
  }
  return at
}

/** Of the places that match, those that the hunk's own hints leave. A line number counts only when exactly right. */
const narrowed = (lines: ReadonlyArray<Line>, found: ReadonlyArray<Span>, hunk: Replacement): ReadonlyArray<Span> => {
  const numbered = found.filter(({ start }) => start === hunk.line)
  if (numbered.length > 0) return numbered
  if (hunk.atEnd === true && found.length > 1)
    return found.slice(-1).filter(({ end }) => lines.slice(end).every(({ text }) => isBlank(text)))
  const anchor = anchored(lines, hunk.anchors)
  // Beside a number, the text is git's guess at the function, which models copy carelessly.
  if (anchor === undefined || (hunk.line !== undefined && found.length === 1)) return found
  return found.filter(({ end }) => end > anchor).slice(0, 1)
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
  const { before } = replacement
  const found = spans(lines, before)
  const [span, other] = narrowed(lines, found, replacement)
  if (span !== undefined && other === undefined) return Either.right(replaceSpan(lines, span, replacement))
  if (found.length === 1) return Either.left("matches only above the line that its @@ names.")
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
  const first = quote(before.find((text) => !isBlank(text)) ?? "")
  return Either.left(`(starting ${first}) does not match the file. Copy its lines exactly.${nearest(lines, before)}`)
}
