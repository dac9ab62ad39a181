/** Applies a SEARCH/REPLACE block or a diff to one file. */
import { indentOf } from "@coder/host/Text"
import * as Either from "effect/Either"
import { type Document, textsOf } from "./document.js"
import type { Of, Replacement } from "./edit.js"
import { filled, isBlank } from "./markers.js"
import { anchored, count, remains, replace } from "./match.js"
import { definitions } from "./outline.js"

/** The file that is being edited. */
export interface Subject {
  readonly path: string
  /** As the reply found it. */
  readonly start: Document
  /** In a repair, as it was before the attempt that `start` includes. */
  readonly original: Document | undefined
  /** Lets a quotation be part of a line. */
  readonly partLines: boolean
}

/** Whether the reply itself, or the attempt that it repairs, has already made this replacement. */
const isMade = (now: Document, replacement: Replacement, { start, original }: Subject): boolean => {
  if ((now === start && original === undefined) || remains(now.lines, replacement)) return false
  const { before, after } = replacement
  const gained = (from: Document, to: Document, texts: ReadonlyArray<string>) =>
    count(to.lines, texts) > count(from.lines, texts)
  if (gained(start, now, after) && (filled(before).length === 0 || count(start.lines, before) > 0)) return true
  if (original === undefined) return false
  const wasRemoved = gained(start, original, before) && (after.every(isBlank) || count(now.lines, after) > 0)
  return wasRemoved || gained(original, start, after)
}

/** Whether lines that are to be added say again what the file says, and so were meant to replace it. */
const restates = (path: string, old: ReadonlyArray<string>, added: ReadonlyArray<string>): boolean => {
  const had = definitions(path, old)
  if (had !== undefined) {
    const names = new Set(had.map(({ name }) => name))
    const first = filled(added)[0] ?? ""
    return old.includes(first) || (definitions(path, added) ?? []).some(({ name }) => names.has(name))
  }
  const keyOf = (line: string) => /^[\w."-]+(?= ?[:=])/.exec(line)?.[0] ?? line
  const keys = new Set(filled(old).map(keyOf))
  return keys.size === 1 || filled(added).some((line) => /^\w|^#+ /.test(line) && keys.has(keyOf(line)))
}

/** A replacement that quotes nothing goes at its line number, under its anchor, or else at the end. */
const insert = (old: Document, hunk: Replacement, path: string): Either.Either<Document["lines"], string> => {
  const { after, line, anchors = [], atEnd } = hunk
  const texts = textsOf(old)
  let at = line ?? texts.length
  if (line === undefined && anchors.length > 0 && atEnd !== true) {
    at = (anchored(old.lines, anchors) ?? -1) + 1
    const depth = (some: ReadonlyArray<string>) => indentOf(filled(some)[0] ?? "").length
    if (at === 0 || depth(after) < depth(texts.slice(at)))
      return Either.left("does not show where its lines go. Quote the lines round them.")
  } else if ((line ?? 0) === 0 && filled(texts).length > 0 && restates(path, texts, after)) {
    return Either.left("quotes nothing, though the file exists. Quote the lines to replace.")
  }
  return Either.right([...old.lines.slice(0, at), ...after.map((text) => ({ text })), ...old.lines.slice(at)])
}

const substitute = (old: Document, replacement: Replacement, subject: Subject): Either.Either<Document, string> => {
  if (isMade(old, replacement, subject)) return Either.right(old)
  const lines =
    filled(replacement.before).length === 0
      ? insert(old, replacement, subject.path)
      : replace(old.lines, replacement, subject.partLines)
  return Either.map(lines, (lines) => ({ ...old, lines, finalNewline: replacement.finalNewline ?? old.finalNewline }))
}

/** The file after the edit, or why it does not apply. `name` is what a message calls the edit. */
export const patched = (
  edit: Of<"search" | "diff">,
  name: string,
  old: Document,
  subject: Subject
): Either.Either<Document, string> => {
  if (edit.kind === "search") {
    const outcomes = edit.readings.map((reading) => substitute(old, reading, subject))
    const outcome = outcomes.find(Either.isRight) ?? outcomes.at(-1) ?? Either.right(old)
    return Either.mapLeft(outcome, (problem) => `${name} ${problem}`)
  }
  let document = old
  for (const [index, hunk] of edit.hunks.entries()) {
    const line = hunk.line === undefined ? undefined : hunk.line + document.lines.length - old.lines.length
    const outcome = substitute(document, { ...hunk, line }, { ...subject, partLines: false })
    if (Either.isLeft(outcome)) return Either.left(`Hunk ${index + 1} of ${name} ${outcome.left}`)
    document = outcome.right
  }
  return Either.right(document)
}
