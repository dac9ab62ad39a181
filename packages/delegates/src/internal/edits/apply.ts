/** Applies a reply's edits to files in memory: all of them, or none. */
import { isBinary } from "@coder/verifier/unstable/Text"
import * as Either from "effect/Either"
import { isElision } from "../extract/elision.js"
import { type Document, empty, fromBytes, reusing, toBytes } from "./document.js"
import type { Edit, Replacement } from "./edit.js"
import { isMade, replace } from "./match.js"

/** What edits are applied to. */
export interface Files {
  /** The files that the edits name and that the model was shown, where they exist. */
  readonly contents: ReadonlyMap<string, Uint8Array>
  /** In a repair, the same files before the attempt that `contents` includes. */
  readonly original?: ReadonlyMap<string, Uint8Array> | undefined
  /** The files that an edit with no path may be meant for. */
  readonly candidates: ReadonlyArray<string>
  /** The files that the model saw only in part. */
  readonly excerpted: ReadonlySet<string>
  /** Lets a quotation be part of a line. */
  readonly partLines: boolean
}

type Outcome<A> = Either.Either<A, string>
type Of<Kind> = Extract<Edit, { readonly kind: Kind }>

const textsOf = (document: Document): ReadonlyArray<string> => document.lines.map(({ text }) => text)
const filled = (texts: ReadonlyArray<string>): ReadonlyArray<string> => texts.filter((text) => text.trim() !== "")

/** A line that stands for missing code, and was not in the file before. */
const elisionIn = (texts: ReadonlyArray<string>, old: Document): string | undefined => {
  const had = new Set(textsOf(old).map((text) => text.trim()))
  const shrinks = filled(texts).length < filled(textsOf(old)).length
  return texts.find(
    (text) => !had.has(text.trim()) && (isElision(text) || text === "[... cut ...]" || (shrinks && text === "..."))
  )
}

const elided = (line: string): string =>
  `leaves code out ("${line.trim()}"). Write every line, or use SEARCH/REPLACE blocks for the lines that change.`

const definedIn = (texts: ReadonlyArray<string>): ReadonlyArray<string> =>
  texts.flatMap((text) => /^(?:[a-z]+ )*?(?:def|class|function|func|fn) (\w+)/.exec(text)?.[1] ?? [])

/** Whether `texts` is a new version of the file, and not a piece of it or something else. */
const resembles = (texts: ReadonlyArray<string>, old: Document): boolean => {
  const lines = filled(textsOf(old))
  const written = new Set(filled(texts).map((text) => text.trim()))
  const kept = lines.filter((text) => written.has(text.trim())).length
  const [had, has] = [definedIn(lines), definedIn(texts)]
  const alike = (kept > 0 && kept >= lines.length / 2) || (had.length > 0 && had.every((name) => has.includes(name)))
  return alike && filled(texts).length >= lines.length * 0.8
}

const rewrite = (edit: Of<"whole">, path: string, old: Document, files: Files): Outcome<Document> => {
  const fail = (problem: string) => Either.left(`The block for ${path} ${problem}`)
  const [now, was] = [filled(edit.lines), filled(textsOf(old))]
  const elision = elisionIn(edit.lines, old)
  if (elision !== undefined) return fail(elided(elision))
  if (files.excerpted.has(path))
    return fail("would replace a file that was shown only in part. Use SEARCH/REPLACE blocks.")
  if (!edit.closed && now.at(-1) !== was.at(-1)) return fail("has no closing fence, so it may be incomplete.")
  if (now.length === 0 && was.length > 0) return fail(`is empty. To delete the file, write: DELETE ${path}`)
  if (/^\s/.test(now[0] ?? "") && /^\S/.test(was[0] ?? ""))
    return fail("is only a piece of the file. Use SEARCH/REPLACE blocks.")
  const texts = edit.lines.map((text, index) => (index === 0 ? text.replace(/^\ufeff/, "") : text))
  return Either.right({
    ...old,
    lines: reusing(
      texts,
      old.lines.map((line) => [line.text, line])
    )
  })
}

const insert = (old: Document, { after, line }: Replacement): Outcome<Document["lines"]> => {
  // With nothing quoted, the text is an addition at the end, unless it repeats the file and so means to replace it.
  if (line === undefined && textsOf(old).includes(filled(after)[0] ?? ""))
    return Either.left("quotes nothing, though the file exists. Quote the lines to replace.")
  const at = line ?? old.lines.length
  return Either.right([...old.lines.slice(0, at), ...after.map((text) => ({ text })), ...old.lines.slice(at)])
}

const substitute = (old: Document, replacement: Replacement, path: string, files: Files): Outcome<Document> => {
  const original = files.original && fromBytes(files.original.get(path) ?? new Uint8Array())
  if (original !== undefined && isMade(old.lines, original.lines, replacement)) return Either.right(old)
  const elision = replacement.after.find((text) => isElision(text) && !replacement.before.includes(text))
  if (elision !== undefined) return Either.left(elided(elision))
  const lines =
    filled(replacement.before).length === 0
      ? insert(old, replacement)
      : replace(old.lines, replacement, files.partLines)
  return Either.map(lines, (lines) => ({ ...old, lines, finalNewline: replacement.finalNewline ?? old.finalNewline }))
}

const patch = (
  edit: Of<"search" | "diff">,
  name: string,
  path: string,
  old: Document,
  files: Files
): Outcome<Document> => {
  if (edit.kind === "search") {
    const outcomes = edit.readings.map((reading) => substitute(old, reading, path, files))
    const outcome = outcomes.find(Either.isRight) ?? outcomes.at(-1) ?? Either.right(old)
    return Either.mapLeft(outcome, (problem) => `${name} ${problem}`)
  }
  let document = edit.creates ? { ...old, lines: [] } : old
  const length = document.lines.length
  for (const [index, hunk] of edit.hunks.entries()) {
    const line = hunk.line === undefined ? undefined : hunk.line + document.lines.length - length
    const outcome = substitute(document, { ...hunk, line }, path, { ...files, partLines: false })
    if (Either.isLeft(outcome)) return Either.left(`Hunk ${index + 1} of ${name} ${outcome.left}`)
    document = outcome.right
  }
  return Either.right(document)
}

const quotesNothing = (edit: Of<"search" | "diff">): boolean =>
  (edit.kind === "search" ? edit.readings.slice(-1) : edit.hunks).every(({ before }) => filled(before).length === 0)

/** The new bytes of each file that changes (null to delete it), or which edit failed and why. */
export const apply = (edits: ReadonlyArray<Edit>, files: Files): Outcome<ReadonlyMap<string, Uint8Array | null>> =>
  Either.gen(function* () {
    const changed = new Map<string, Document | null>()
    const open = (path: string): Document | undefined => {
      const content = files.contents.get(path)
      return changed.has(path) ? (changed.get(path) ?? undefined) : content && fromBytes(content)
    }
    /** The one shown file for which `fits` holds. */
    const only = (fits: (path: string, document: Document) => boolean): string | undefined => {
      const found = files.candidates.filter((path) => fits(path, open(path) ?? empty))
      return found.length === 1 ? found[0] : undefined
    }
    const isExplicit = (edit: Edit) =>
      edit.kind !== "whole" || (edit.target !== undefined && edit.target.mentioned !== true)
    let blocks = 0

    for (const edit of edits) {
      const given = edit.target?.path
      const exists = given !== undefined && open(given) !== undefined
      const couldBe = (path: string) => given === undefined || path.endsWith(`/${given}`)
      if (edit.kind === "delete" || edit.kind === "rename") {
        const old = open(edit.target.path)
        if (old === undefined && files.original?.has(edit.target.path) === true) continue
        if (old === undefined) return yield* Either.left(`Cannot ${edit.kind} ${given}: there is no such file.`)
        if (edit.kind === "rename" && open(edit.to) !== undefined)
          return yield* Either.left(`Cannot rename ${given}: ${edit.to} exists.`)
        changed.set(edit.target.path, null)
        if (edit.kind === "rename") changed.set(edit.to, old)
      } else if (edit.kind === "whole") {
        const path = (exists ? given : only((other, old) => couldBe(other) && resembles(edit.lines, old))) ?? given
        if (path === undefined) continue
        const old = open(path) ?? empty
        // A block that nothing declares to be the file is a quotation or an example, unless it is all there is.
        const editedElsewhere = edits.some(
          (other) => isExplicit(other) && (given === undefined || other.target?.path === path)
        )
        if (!isExplicit(edit) && (editedElsewhere || !resembles(edit.lines, old))) continue
        changed.set(path, yield* rewrite(edit, path, old, files))
      } else {
        const label = edit.kind === "search" ? `SEARCH block ${++blocks}` : "the diff"
        const guessed =
          (exists && edit.target?.mentioned !== true) || quotesNothing(edit)
            ? undefined
            : only((path, old) => (exists || couldBe(path)) && Either.isRight(patch(edit, label, path, old, files)))
        const path = guessed ?? given
        if (path === undefined)
          return yield* Either.left(`No file is named for ${label}. Put its path on the line above.`)
        const old = open(path)
        if (old === undefined && !quotesNothing(edit)) {
          const known =
            files.candidates.length === 0 ? "" : ` The files to edit are: ${files.candidates.slice(0, 10).join(", ")}`
          return yield* Either.left(`There is no file ${path}, which ${label} edits.${known}`)
        }
        if (edit.kind === "diff" && edit.creates && files.excerpted.has(path))
          return yield* Either.left(`The diff creates ${path}, which exists.`)
        changed.set(path, yield* patch(edit, `${label} for ${path}`, path, old ?? empty, files))
      }
    }

    const written = new Map<string, Uint8Array | null>()
    for (const [path, document] of changed) {
      if (document !== null && isBinary(files.contents.get(path) ?? new Uint8Array()))
        return yield* Either.left(`${path} is binary or UTF-16, and cannot be edited.`)
      const cure = (line: string) =>
        `${path} is not UTF-8, so a line that you add or change must be ASCII. This one is not:\n${line}`
      written.set(path, document === null ? null : yield* Either.mapLeft(toBytes(document), cure))
    }
    return written
  })
