/** BM25 over pieces and files, with identifiers split into their words. */
import type { Document, Piece } from "./document.js"
import * as Vocabulary from "./vocabulary.js"

/** How well things match a text. The best piece, and the best file, have about 1. */
export interface Matches {
  readonly pieces: ReadonlyMap<Piece, number>
  readonly files: ReadonlyMap<string, number>
  /** How much of the text's rarest words a name or a path holds. */
  readonly name: (name: string) => number
}

export interface Lexicon {
  /** `isRival` says which files set the scale. */
  readonly search: (text: string, documents: ReadonlyArray<Document>, isRival: (path: string) => boolean) => Matches
  /** For each name, the pieces that hold it exactly. */
  readonly users: (names: ReadonlyArray<string>, documents: ReadonlyArray<Document>) => ReadonlyMap<string, Set<Piece>>
}

const K1 = 1.2
const B = 0.6
/** Scores are scaled as if the best had at least this, so that a text of common words cannot make a strong match. */
const WEAKEST_BEST = 8

type Counts = ReadonlyArray<{ readonly term: number; readonly count: number }>

/** A piece or a file: how often it holds each term of the query, and how many words it has. */
interface Tally<A> {
  readonly subject: A
  readonly path: string
  readonly counts: Counts
  readonly length: number
}

/** `take` gives what was added since it was last called. */
const counter = (terms: number): { readonly add: (term: number) => void; readonly take: () => Counts } => {
  const counts = new Uint32Array(terms)
  const seen: Array<number> = []
  return {
    add: (term) => {
      if (counts[term] === 0) seen.push(term)
      counts[term] = (counts[term] ?? 0) + 1
    },
    take: () => {
      const taken = seen.map((term) => ({ term, count: counts[term] ?? 0 }))
      for (const term of seen) counts[term] = 0
      seen.length = 0
      return taken
    }
  }
}

const rarities = (tallies: ReadonlyArray<Tally<unknown>>, terms: number): ReadonlyArray<number> => {
  const holders = new Uint32Array(terms)
  for (const { counts } of tallies) for (const { term } of counts) holders[term] = (holders[term] ?? 0) + 1
  return Array.from(holders, (count) =>
    count === 0 ? 0 : Math.log(1 + (tallies.length - count + 0.5) / (count + 0.5))
  )
}

const bm25 = <A>(
  tallies: ReadonlyArray<Tally<A>>,
  weights: ReadonlyArray<number>,
  isRival: (path: string) => boolean
): ReadonlyMap<A, number> => {
  const rarity = rarities(tallies, weights.length)
  const average = tallies.reduce((sum, { length }) => sum + length, 1) / tallies.length
  const scores = new Map<A, number>()
  let best = WEAKEST_BEST
  for (const { subject, path, counts, length } of tallies) {
    const damping = K1 * (1 - B + (B * length) / average)
    let score = 0
    for (const { term, count } of counts) {
      score += ((weights[term] ?? 0) * (rarity[term] ?? 0) * count * (K1 + 1)) / (count + damping)
    }
    if (score > 0) scores.set(subject, score)
    if (score > best && isRival(path)) best = score
  }
  for (const [subject, score] of scores) scores.set(subject, Math.min(score / best, 1))
  return scores
}

export const make = (): Lexicon => {
  const { wordsOf, numberOf, holding, termsOf } = Vocabulary.make()
  const search: Lexicon["search"] = (text, documents, isRival) => {
    const repeats = new Map<string, number>()
    for (const term of termsOf(text)) repeats.set(term, (repeats.get(term) ?? 0) + 1)
    if (repeats.size === 0) return { pieces: new Map(), files: new Map(), name: () => 0 }
    const terms = [...repeats.keys()]
    const weights = [...repeats.values()].map((count) => 1 + Math.log(count))
    const words = documents.map(wordsOf)
    const termsIn = holding(terms)

    const pieces: Array<Tally<Piece>> = []
    const [inPiece, inFile] = [counter(terms.length), counter(terms.length)]
    const files = documents.map(({ path, pieces: own }, index): Tally<string> => {
      let length = 0
      for (const [place, subject] of own.entries()) {
        const held = words[index]?.[place] ?? []
        for (let at = 0; at < held.length; at++) {
          const found = termsIn[held[at] ?? 0]
          if (found === undefined) continue
          for (const term of found) {
            inPiece.add(term)
            inFile.add(term)
          }
        }
        length += held.length
        pieces.push({ subject, path, counts: inPiece.take(), length: held.length })
      }
      return { subject: path, path, counts: inFile.take(), length }
    })

    const rarity = rarities(pieces, terms.length)
    const worth = (term: number): number => (weights[term] ?? 0) * (rarity[term] ?? 0)
    const most = terms.reduce((best, _, term) => Math.max(best, worth(term)), WEAKEST_BEST)
    const shares = new Map(terms.map((term, index) => [term, worth(index) / most]))
    const name = (written: string): number => {
      const held = termsOf(written).filter((term) => shares.has(term))
      return held.length === 0
        ? 0
        : Math.tanh([...new Set(held)].reduce((sum, term) => sum + (shares.get(term) ?? 0), 0))
    }
    return { pieces: bm25(pieces, weights, isRival), files: bm25(files, weights, isRival), name }
  }

  const users: Lexicon["users"] = (names, documents) => {
    const words = documents.map(wordsOf)
    const found = new Map(names.map((name) => [name, new Set<Piece>()]))
    const byNumber = new Map([...found].map(([name, pieces]) => [numberOf(name), pieces]))
    for (const [index, { pieces }] of documents.entries()) {
      for (const [place, piece] of pieces.entries()) {
        for (const word of words[index]?.[place] ?? []) byNumber.get(word)?.add(piece)
      }
    }
    return found
  }
  return { search, users }
}
