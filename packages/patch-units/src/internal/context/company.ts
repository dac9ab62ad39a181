/** A fix seldom changes one place. These are the signs that a piece changes along with the likeliest ones. */
import { posix } from "node:path"
import type { Piece } from "./document.js"
import { isFacade } from "./imports.js"
import { type Ground, holders, raise, signal } from "./signals.js"

/** Only this many of the best pieces have company. */
const LEADERS = 60
/** The uses of this many of their names are looked for. */
const FOLLOWED_NAMES = 8
/** A piece that scores this far under the best counts about a third as much. */
const FADE = 2.5

/** `scored` is the ranking by all the other signs, the likeliest first. */
export const ofLeaders = (scored: ReadonlyArray<{ readonly piece: Piece; readonly score: number }>, ground: Ground) => {
  const { corpus, imports } = ground
  const files = new Map<string, number>()
  const folders = new Map<string, number>()
  const beside = new Map<Piece, number>()
  const names = new Map<string, number>()
  const namesakes = new Map<unknown, number>()
  for (const { piece, score } of scored.slice(0, LEADERS)) {
    const { path, start, end, owner } = piece
    const strength = Math.exp((score - (scored[0]?.score ?? 0)) / FADE)
    raise(files, path, strength)
    raise(folders, posix.dirname(path), strength)
    for (const other of corpus.piecesIn({ path, start: start - 1, end: end + 1 })) {
      if (other !== piece) raise(beside, other, strength)
    }
    if (owner === undefined) continue
    if (names.size < FOLLOWED_NAMES) raise(names, owner.name, strength)
    const others = corpus.definitions(owner.name).filter((other) => other !== owner)
    for (const other of others) raise(namesakes, other, strength / Math.sqrt(others.length))
  }
  const users = holders(names, ground)
  const imported = new Map<string, number>()
  for (const [path, strength] of files) for (const other of imports.of(path)) raise(imported, other, strength)
  const facades = new Map(
    [...corpus.texts.keys()].filter(isFacade).map((path) => [path, folders.get(posix.dirname(path)) ?? 0])
  )
  const reason = "goes with the likeliest code"
  return {
    company: {
      file: signal(reason, ({ path }) => files.get(path) ?? 0),
      imports: signal(reason, ({ path, isImportsOrExports }) => (isImportsOrExports ? (files.get(path) ?? 0) : 0)),
      beside: signal(reason, (piece) => beside.get(piece) ?? 0),
      namesake: signal(reason, ({ owner }) => namesakes.get(owner) ?? 0),
      user: signal(reason, (piece) => users.get(piece) ?? 0),
      imported: signal(reason, ({ path }) => imported.get(path) ?? 0),
      facade: signal(reason, ({ path }) => facades.get(path) ?? 0)
    }
  }
}
