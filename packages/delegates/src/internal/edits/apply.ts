/** Applies a reply's edits to files in memory: all of them, or none. */
import { isBinary } from "@coder/host/Text"
import * as Either from "effect/Either"
import { isCommand, resembles, unappliedEdit } from "./asides.js"
import { type Change, damage } from "./damage.js"
import { type Document, empty, fromBytes, rewritten, textsOf, toBytes } from "./document.js"
import { type Edit, isDeclared, type Of, type Replacement } from "./edit.js"
import { filled } from "./markers.js"
import { count } from "./match.js"
import { pathOnLine } from "./paths.js"
import { quotes, spliced } from "./splice.js"
import { patched } from "./substitute.js"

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
  /** Keeps a code block from being read as single functions. */
  readonly wholeFilesOnly?: boolean | undefined
  /** What the model was asked for, which may be to remove code. */
  readonly task?: string | undefined
  /** A change to any other file is left for the verifier to refuse, whose reason is the one that matters. */
  readonly isWritable?: ((path: string) => boolean) | undefined
}

type Outcome<A> = Either.Either<A, string>

/** The files while a reply is applied to them. */
interface Draft extends Files {
  readonly start: ReadonlyMap<string, Document>
  readonly earlier: ReadonlyMap<string, Document> | undefined
  /** Null for a file that is deleted. */
  readonly changed: Map<string, Document | null>
  readonly rewrites: Set<string>
  /** The old path of each file that is renamed, by its new one. */
  readonly renamed: Map<string, string>
  /** The lines that a diff takes out, or a block that does nothing else. */
  readonly removed: Set<string>
}

const documents = (contents: Files["contents"]): ReadonlyMap<string, Document> =>
  new Map(Array.from(contents, ([path, content]) => [path, fromBytes(content)]))

const open = ({ changed, start }: Draft, path: string): Document | undefined =>
  changed.has(path) ? (changed.get(path) ?? undefined) : start.get(path)

/** The one shown file for which `fits` holds. */
const only = (draft: Draft, fits: (path: string, document: Document) => boolean): string | undefined => {
  const found = draft.candidates.filter((path) => fits(path, open(draft, path) ?? empty))
  return found.length === 1 ? found[0] : undefined
}

const couldBe = (given: string | undefined, path: string): boolean => given === undefined || path.endsWith(`/${given}`)

const without = (texts: ReadonlyArray<string>, others: ReadonlyArray<string>): ReadonlyArray<string> => {
  const had = new Set(others.map((text) => text.trim()))
  return filled(texts)
    .map((text) => text.trim())
    .filter((text) => !had.has(text))
}

const rewrite = (draft: Draft, path: string, lines: ReadonlyArray<string>, closed = true): Outcome<void> => {
  const fail = (problem: string) => Either.left(`The block for ${path} ${problem}`)
  const start = draft.start.get(path) ?? empty
  const old = open(draft, path) ?? start
  const repeatsPath =
    pathOnLine(lines[0] ?? "", (other) => other === path) === path && !textsOf(old).includes(lines[0] ?? "")
  const texts = repeatsPath && (old.lines.length > 0 || lines[0] === path) ? lines.slice(1) : lines
  const [now, was] = [filled(texts), filled(textsOf(old))]
  if (draft.excerpted.has(path))
    return fail("would replace a file that was shown only in part. Use SEARCH/REPLACE blocks.")
  if (!closed && now.at(-1) !== was.at(-1)) return fail("has no closing fence, so it may be incomplete.")
  if (now.length === 0 && was.length > 0) return fail(`is empty. To delete the file, write: DELETE ${path}`)
  if (now.length === 1 && was.length > 0 && /^[([<][\p{L} ,.]{7,}[)\]>]$/u.test(now[0] ?? "") && now[0] !== was[0])
    return fail("is only a remark. Leave out a file that does not change.")
  if (/^\s/.test(now[0] ?? "") && /^\S/.test(was[0] ?? ""))
    return fail("is only a piece of the file. Use SEARCH/REPLACE blocks.")
  const undone = [
    ...without(without(was, textsOf(start)), now),
    ...without(without(textsOf(start), was), without(textsOf(start), now))
  ]
  if (undone.length > 0) return fail("undoes an earlier edit in the same reply. Give one version of each file.")
  draft.changed.set(path, rewritten(old, texts))
  draft.rewrites.add(path)
  return Either.void
}

/** The file whose content a block is. Undefined for one that may be a quotation or an example. */
const fileOf = (draft: Draft, edit: Of<"whole">, edits: ReadonlyArray<Edit>): string | undefined => {
  const given = edit.target?.doubtful === true ? undefined : edit.target?.path
  const isVersion = (path: string, old: Document) => resembles(path, edit.lines, textsOf(old))
  const exists = given !== undefined && open(draft, given) !== undefined
  const path = (exists ? given : only(draft, (other, old) => couldBe(given, other) && isVersion(other, old))) ?? given
  if (path === undefined) return undefined
  const old = draft.start.get(path)
  const others = edits.filter((other) => other !== edit && isDeclared(other))
  const isEdited = others.some(
    (other) => other.target?.path === path || (other.target === undefined && old !== undefined)
  )
  if (isDeclared(edit)) return isEdited && old !== undefined && count(old.lines, edit.lines) > 0 ? undefined : path
  if (isEdited || isCommand(edit)) return undefined
  return old === undefined || isVersion(path, old) ? path : undefined
}

/** The one file of which a block with no sure path gives functions anew. */
const ownerOf = (draft: Draft, { target, lines }: Of<"whole">): string | undefined => {
  const given = target?.doubtful === true ? undefined : target?.path
  return only(draft, (path, old) => {
    if ((path !== given && !couldBe(given, path)) || spliced(path, lines, textsOf(old)) === undefined) return false
    return ![draft.start, draft.earlier].some((files) => quotes(path, lines, textsOf(files?.get(path) ?? empty)))
  })
}

/** The file that a block gives some functions of, and its lines with those in place. */
const withFunctions = (draft: Draft, edit: Of<"whole">, edits: ReadonlyArray<Edit>) => {
  // Beside a declared edit, a block with no path is more likely a quotation or an alternative.
  const path = isDeclared(edit) ? edit.target?.path : edits.some(isDeclared) ? undefined : ownerOf(draft, edit)
  if (path === undefined || !edit.closed) return undefined
  const lines = spliced(path, edit.lines, textsOf(open(draft, path) ?? empty))
  return lines && { path, lines }
}

const replacements = (edit: Of<"search" | "diff">): ReadonlyArray<Replacement> =>
  edit.kind === "search" ? edit.readings.slice(-1) : edit.hunks

const change = (draft: Draft, edit: Of<"search" | "diff">, label: string): Outcome<void> => {
  const attempt = (path: string, old: Document) =>
    patched(edit, `${label} for ${path}`, old, {
      path,
      start: draft.start.get(path) ?? empty,
      original: draft.earlier && (draft.earlier.get(path) ?? empty),
      partLines: draft.partLines
    })
  const given = edit.target?.path
  const exists = given !== undefined && open(draft, given) !== undefined
  const quotesNothing = replacements(edit).every(({ before }) => filled(before).length === 0)
  const guessed =
    (exists && edit.target?.mentioned !== true) || quotesNothing
      ? undefined
      : only(draft, (path, old) => (exists || couldBe(given, path)) && Either.isRight(attempt(path, old)))
  const path = guessed ?? given
  if (path === undefined) return Either.left(`No file is named for ${label}. Put its path on the line above.`)
  const old = open(draft, path)
  if (
    old === undefined &&
    (!quotesNothing || (replacements(edit).length === 0 && edit.kind === "diff" && !edit.creates))
  ) {
    const known =
      draft.candidates.length === 0 ? "" : ` The files to edit are: ${draft.candidates.slice(0, 10).join(", ")}`
    return Either.left(`There is no file ${path}, which ${label} edits.${known}`)
  }
  const written = replacements(edit).flatMap(({ after }) => after)
  const isWhole =
    (edit.kind === "diff" && edit.creates) ||
    (quotesNothing && (old === undefined || (edit.kind === "search" && resembles(path, written, textsOf(old)))))
  if (isWhole) return rewrite(draft, path, written)
  for (const { before, after } of replacements(edit)) {
    if (edit.kind === "diff" || without(after, before).length === 0)
      for (const text of without(before, after)) draft.removed.add(text)
  }
  return Either.map(attempt(path, old ?? empty), (document) => void draft.changed.set(path, document))
}

const remove = (draft: Draft, edit: Of<"delete" | "rename">): Outcome<void> => {
  const { path } = edit.target
  const old = open(draft, path)
  if (old === undefined) {
    const isDone =
      (draft.start.has(path) || draft.earlier?.has(path) === true) &&
      (edit.kind === "delete" || open(draft, edit.to) !== undefined)
    return isDone ? Either.void : Either.left(`Cannot ${edit.kind} ${path}: there is no such file.`)
  }
  if (edit.kind === "delete" && draft.changed.has(path))
    return Either.left(`The reply both edits and deletes ${path}. Do one or the other.`)
  if (edit.kind === "rename") {
    if (open(draft, edit.to) !== undefined) return Either.left(`Cannot rename ${path}: ${edit.to} exists.`)
    draft.changed.set(edit.to, old)
    draft.renamed.set(edit.to, path)
  }
  draft.changed.set(path, null)
  return Either.void
}

/** A reply that sums itself up gives an edit twice. */
const distinct = (edits: ReadonlyArray<Edit>): ReadonlyArray<Edit> => {
  const seen = new Set<string>()
  return edits.filter((edit) => {
    const key = JSON.stringify({ ...edit, target: edit.target?.path, caption: isDeclared(edit), tag: undefined })
    return !seen.has(key) && seen.add(key)
  })
}

const changesIn = (draft: Draft): ReadonlyArray<Change> =>
  [...draft.changed].flatMap(([path, document]) => {
    if (document === null || (draft.start.has(path) && draft.isWritable?.(path) === false)) return []
    const before = textsOf(draft.start.get(draft.renamed.get(path) ?? path) ?? empty)
    const parents = draft.earlier === undefined ? [] : without(before, textsOf(draft.earlier.get(path) ?? empty))
    const expendable = new Set([...draft.removed, ...parents])
    return [{ path, before, after: textsOf(document), isRewrite: draft.rewrites.has(path), expendable }]
  })

const bytesOf = (draft: Draft, path: string, document: Document): Outcome<Uint8Array> =>
  isBinary(draft.contents.get(path) ?? new Uint8Array())
    ? Either.left(`${path} is binary or UTF-16, and cannot be edited.`)
    : toBytes(document, path)

type Written = Outcome<ReadonlyMap<string, Uint8Array | null>>

const applied = (all: ReadonlyArray<Edit>, files: Files, blocksAs: "files" | "functions"): Written =>
  Either.gen(function* () {
    const draft: Draft = {
      ...files,
      start: documents(files.contents),
      earlier: files.original && documents(files.original),
      changed: new Map(),
      rewrites: new Set(),
      renamed: new Map(),
      removed: new Set()
    }
    const edits = distinct(all)
    const asides: Array<Of<"whole">> = []
    let blocks = 0
    for (const edit of edits) {
      if (edit.kind === "delete" || edit.kind === "rename") yield* remove(draft, edit)
      else if (edit.kind === "whole") {
        const part = blocksAs === "functions" ? withFunctions(draft, edit, edits) : undefined
        const path = part?.path ?? fileOf(draft, edit, edits)
        if (path === undefined) asides.push(edit)
        else yield* rewrite(draft, path, part?.lines ?? edit.lines, edit.closed)
      } else yield* change(draft, edit, edit.kind === "search" ? `SEARCH block ${++blocks}` : "the diff")
    }

    const written = new Map<string, Uint8Array | null>()
    for (const [path, document] of draft.changed) written.set(path, document && (yield* bytesOf(draft, path, document)))
    if (written.size === 0) return written
    const versions = (path: string) =>
      [draft.earlier?.get(path), draft.start.get(path), draft.changed.get(path)].flatMap((one) =>
        one ? textsOf(one) : []
      )
    const known = new Map([...draft.start.keys(), ...draft.changed.keys()].map((path) => [path, versions(path)]))
    const problem = asides.reduce(
      (found, block) => found ?? unappliedEdit(block, known),
      damage(changesIn(draft), files.task ?? "")
    )
    return problem === undefined ? written : yield* Either.left(problem)
  })

/**
 * The new bytes of each file that changes (null to delete it), or which edit failed and why. Code blocks are read as
 * whole files, and as single functions only if that is of no use.
 */
export const apply = (edits: ReadonlyArray<Edit>, files: Files): Written => {
  const asFiles = applied(edits, files, "files")
  if (Either.isRight(asFiles) && asFiles.right.size > 0) return asFiles
  if (files.wholeFilesOnly === true || !edits.some(({ kind }) => kind === "whole")) return asFiles
  const asFunctions = applied(edits, files, "functions")
  const differs = ([path, bytes]: readonly [string, Uint8Array | null]) =>
    bytes === null || Buffer.compare(bytes, files.contents.get(path) ?? new Uint8Array()) !== 0
  return Either.isRight(asFunctions) && [...asFunctions.right].some(differs) ? asFunctions : asFiles
}
