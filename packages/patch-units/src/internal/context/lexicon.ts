/** BM25 over pieces and files, with identifiers split into their words. */
import type { Document, Piece } from "./document.js"

const WORD = /[A-Za-z_\u00c0-\u1fff\u3040-\ud7ff][\w\u00c0-\u1fff\u3040-\ud7ff]{1,79}/g
const PART = /\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\d_]+/gu

/** Words of any task or failure, which say nothing of the code. */
const STOP_WORDS = new Set(
  `the and for with that this from not are was when should must make fix add test pass fail verification command assert
  expected error self return none true false is it in of to be as an on or if by at we do so but can would have has`.split(
    /\s+/
  )
)

const stem = (word: string): string =>
  word.replace(/(?<=.{3})(ies|ied)$/, "y").replace(/(?<=.{3})(ings?|ed|ers?|es|e|(?<!s)s)$/, "")

const STOP_TERMS = new Set([...STOP_WORDS].map(stem))

/** `parseHTTPHeaders` gives `pars`, `http`, `head`, and the three as one. */
const termsOfWord = (word: string): ReadonlyArray<string> => {
  const parts = (word.match(PART) ?? []).map((part) => part.toLowerCase())
  const terms = (parts.length > 1 ? [...parts, parts.join("")] : parts).map(stem)
  return terms.filter((term) => term.length > 1 && !STOP_TERMS.has(term))
}

export const termsOf = (text: string): ReadonlyArray<string> => (text.match(WORD) ?? []).flatMap(termsOfWord)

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
}

const K1 = 1.2
const B = 0.6
/** Scores are scaled as if the best had at least this, so that a text of common words cannot make a strong match. */
const WEAKEST_BEST = 8

/** A piece or a file: how often it holds each term of the query, and how many words it has. */
interface Tally<A> {
  readonly subject: A
  readonly path: string
  readonly counts: Map<number, number>
  readonly length: number
}

const rarities = (tallies: ReadonlyArray<Tally<unknown>>, terms: number): ReadonlyArray<number> => {
  const holders = new Uint32Array(terms)
  for (const { counts } of tallies) for (const term of counts.keys()) holders[term] = (holders[term] ?? 0) + 1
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
    for (const [term, count] of counts) {
      score += ((weights[term] ?? 0) * (rarity[term] ?? 0) * count * (K1 + 1)) / (count + damping)
    }
    if (score > 0) scores.set(subject, score)
    if (score > best && isRival(path)) best = score
  }
  for (const [subject, score] of scores) scores.set(subject, Math.min(score / best, 1))
  return scores
}

/** It reads each document once, however often it is searched. */
export const make = (): Lexicon => {
  const ids = new Map<string, number>()
  const wordsWith = new Map<string, Array<number>>()
  const idOf = (word: string): number => {
    const known = ids.get(word)
    if (known !== undefined) return known
    const id = ids.size
    ids.set(word, id)
    for (const term of termsOfWord(word)) {
      const words = wordsWith.get(term) ?? []
      wordsWith.set(term, words)
      words.push(id)
    }
    return id
  }
  const read = new WeakMap<Document, ReadonlyArray<ReadonlyArray<number>>>()
  const wordsOf = (document: Document): ReadonlyArray<ReadonlyArray<number>> => {
    const { lines, pieces } = document
    const words =
      read.get(document) ??
      pieces.map(({ start, end }) => lines.slice(start, end).join("\n").match(WORD)?.map(idOf) ?? [])
    read.set(document, words)
    return words
  }

  const search: Lexicon["search"] = (text, documents, isRival) => {
    const repeats = new Map<string, number>()
    for (const term of termsOf(text)) repeats.set(term, (repeats.get(term) ?? 0) + 1)
    if (repeats.size === 0) return { pieces: new Map(), files: new Map(), name: () => 0 }
    const terms = [...repeats.keys()]
    const weights = [...repeats.values()].map((count) => 1 + Math.log(count))
    const words = documents.map(wordsOf)
    const termsIn = Array.from<Array<number> | undefined>({ length: ids.size })
    for (const [index, term] of terms.entries()) {
      for (const id of wordsWith.get(term) ?? []) (termsIn[id] ??= []).push(index)
    }

    const pieces: Array<Tally<Piece>> = []
    const files = documents.map(({ path, pieces: own }, index): Tally<string> => {
      const totals = new Map<number, number>()
      let length = 0
      for (const [place, subject] of own.entries()) {
        const held = words[index]?.[place] ?? []
        const counts = new Map<number, number>()
        for (const id of held) {
          const found = termsIn[id]
          if (found !== undefined) for (const term of found) counts.set(term, (counts.get(term) ?? 0) + 1)
        }
        for (const [term, count] of counts) totals.set(term, (totals.get(term) ?? 0) + count)
        length += held.length
        pieces.push({ subject, path, counts, length: held.length })
      }
      return { subject: path, path, counts: totals, length }
    })

    const rarity = rarities(pieces, terms.length)
    const worth = (term: number): number => (weights[term] ?? 0) * (rarity[term] ?? 0)
    const most = terms.reduce((best, _, term) => Math.max(best, worth(term)), WEAKEST_BEST)
    const shares = new Map(terms.map((term, index) => [term, worth(index) / most]))
    const name = (written: string): number => {
      const id = ids.get(written)
      if (id !== undefined && termsIn[id] === undefined) return 0
      return Math.tanh([...new Set(termsOf(written))].reduce((sum, term) => sum + (shares.get(term) ?? 0), 0))
    }
    return { pieces: bm25(pieces, weights, isRival), files: bm25(files, weights, isRival), name }
  }
  return { search }
}
