/** Fills a budget with the best of a ranking, and outlines what comes next. */
import * as FileKinds from "@coder/syntax/FileKinds"
import type { File } from "../../Briefing.js"
import type { Corpus } from "./corpus.js"
import type { Definition, Piece, Span } from "./document.js"
import * as Excerpt from "./excerpt.js"
import type { Choice, Ranking } from "./ranking.js"

const MAX_FILES = 40
/** Lines shown on each side of a piece, since an edit is anchored on its neighbours. */
const MARGIN = 3
/** Shares of the budget: for the outline, for the failing tests' own lines, and for a file that is shown whole at once. */
const SHARE = { outline: 0.04, tests: 0.2, smallFile: 0.025 }
/** This many of the best pieces go before the second failure's lines, which a long list of failures would crowd out. */
const LEADING_PIECES = 5
/** Only so many pieces that do not fit are tried, or the last bytes would go to whatever is smallest. */
const MAX_MISSES = 20
const OUTLINED_A_FILE = 8
const OUTLINED_LINES = 300

export interface Packed {
  readonly files: ReadonlyArray<File>
  readonly outline: string
  /** Likely files of which nothing is shown. */
  readonly omitted: ReadonlyArray<string>
}

/** A piece stands for its whole definition, unless that is too long to ask for or is shown in part. */
const entryOf = (piece: Piece, isBegun: (definition: Span) => boolean): Span & { readonly name?: string } => {
  const { owner } = piece
  if (owner === undefined) return piece
  const name = [owner.parent?.name, owner.name].filter(Boolean).join(".")
  return { ...(owner.end - owner.start > OUTLINED_LINES || isBegun(owner) ? piece : owner), name }
}

/** One line a file, as in `src/cart.py: Cart.add 120-180, total 200-214`, the likeliest first. */
const outlineOf = (spans: ReadonlyArray<Span & { readonly name?: string }>, maxBytes: number): string => {
  const rows = new Map<string, Map<string, Span>>()
  let room = maxBytes
  for (const { path, name, start, end } of spans) {
    const entry = `${name ?? "lines"} ${start + 1}-${end}`
    const row = rows.get(path) ?? new Map<string, Span>()
    if (row.size >= OUTLINED_A_FILE || [...row.values()].some((old) => old.start < end && start < old.end)) continue
    room -= Buffer.byteLength(row.size === 0 ? `${path}: ${entry}\n` : `, ${entry}`)
    if (room < 0) break
    rows.set(path, row.set(entry, { path, start, end }))
  }
  const inOrder = (row: ReadonlyMap<string, Span>) =>
    [...row].toSorted((a, b) => a[1].start - b[1].start).map(([entry]) => entry)
  return [...rows].map(([path, row]) => `${path}: ${inOrder(row).join(", ")}`).join("\n")
}

interface Options {
  /** The pieces that may be shown. The rest of the ranking is only outlined. */
  readonly pieces: Ranking["pieces"]
  /** Files to add, whole, if room is left. */
  readonly others: ReadonlyArray<string>
  readonly maxBytes: number
}

export const pack = (corpus: Corpus, ranking: Ranking, { pieces, others, maxBytes }: Options): Packed => {
  const shown = new Map<string, { readonly excerpt: Excerpt.Excerpt; readonly reason: string }>()
  const outlineBytes = Math.floor(maxBytes * SHARE.outline)
  let room = maxBytes - outlineBytes
  let testRoom = maxBytes * SHARE.tests

  /** Gives the bytes taken, or undefined if it does not fit. */
  const show = ({ span, reason }: Choice, limit = room): number | undefined => {
    const document = corpus.documents.get(span.path)
    const known = shown.get(span.path)
    if (document === undefined || (known === undefined && shown.size >= MAX_FILES)) return undefined
    const excerpt = known?.excerpt ?? Excerpt.make(document)
    const spans = [{ start: span.start - MARGIN, end: span.end + MARGIN }]
    // The first lines of the definitions round it say where it is.
    let outer: Definition | undefined = corpus.piecesIn(span)[0]?.owner
    for (; outer !== undefined; outer = outer.parent) spans.push({ start: outer.line, end: outer.line + 1 })
    const isSmall = document.text.length <= maxBytes * SHARE.smallFile
    const taken = (isSmall ? excerpt.add([{ start: 0, end: Infinity }], limit) : undefined) ?? excerpt.add(spans, limit)
    if (taken === undefined) return undefined
    room -= taken
    shown.set(span.path, known ?? { excerpt, reason: reason() })
    return taken
  }
  const showScene = (scene: Choice): void => {
    const isTest = FileKinds.belongsToTests(scene.span.path)
    const limit = isTest ? Math.min(room, testRoom) : room
    const opening = { ...scene, span: { ...scene.span, end: Math.min(scene.span.end, scene.span.start + 12) } }
    const taken = show(scene, Math.min(limit, maxBytes * SHARE.tests)) ?? show(opening, limit) ?? 0
    if (isTest) testRoom -= taken
  }

  for (const scene of ranking.scenes.slice(0, 1)) showScene(scene)
  for (const piece of pieces.slice(0, LEADING_PIECES)) show(piece)
  for (const scene of ranking.scenes.slice(1)) showScene(scene)
  let misses = 0
  for (const piece of pieces) {
    const isOpen = shown.size < MAX_FILES || shown.has(piece.span.path)
    if (isOpen && show(piece) === undefined && ++misses > MAX_MISSES) break
  }
  // A file that is whole can be rewritten whole.
  for (const path of [...shown.keys(), ...others]) {
    show({ span: { path, start: 0, end: Infinity }, reason: () => "a source file of the project" })
  }

  const isShown = ({ path, start, end }: Span): boolean => {
    const excerpt = shown.get(path)?.excerpt
    return excerpt !== undefined && excerpt.has(start) && excerpt.has(end - 1) && excerpt.has((start + end) >> 1)
  }
  const left = ranking.pieces.slice(0, 2000).flatMap(({ span }) => (isShown(span) ? [] : [span]))
  const wholes = others.map((path) => ({ path, start: 0, end: corpus.lines(path).length }))
  const isBegun = (definition: Span): boolean => corpus.piecesIn(definition).some(isShown)
  const outlined = [...left.map((piece) => entryOf(piece, isBegun)), ...wholes.filter(({ path }) => !shown.has(path))]
  const unshown = [...ranking.scenes.map(({ span }) => span), ...left.slice(0, MAX_FILES)].map(({ path }) => path)
  return {
    files: [...shown].map(([path, { excerpt, reason }]) => ({
      path,
      reason,
      content: excerpt.text(),
      truncated: !excerpt.isWhole()
    })),
    outline: outlineOf(outlined, outlineBytes),
    omitted: [...new Set([...unshown, ...others])].filter((path) => !shown.has(path))
  }
}
