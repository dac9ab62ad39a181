/** Numbers the identifiers of a repository, and splits them into the terms that a search matches. */
import type { Document } from "./document.js"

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

const termsOf = (text: string): ReadonlyArray<string> => (text.match(WORD) ?? []).flatMap(termsOfWord)

export interface Vocabulary {
  /** The numbers of the words in each piece. A document is read once. */
  readonly wordsOf: (document: Document) => ReadonlyArray<ReadonlyArray<number>>
  /** Undefined for a word that is in none of the documents read so far. */
  readonly numberOf: (word: string) => number | undefined
  /** By a word's number, the places in `terms` of those that it holds. It covers the documents read so far. */
  readonly holding: (terms: ReadonlyArray<string>) => ReadonlyArray<ReadonlyArray<number> | undefined>
  /** The terms of any text. */
  readonly termsOf: (word: string) => ReadonlyArray<string>
}

interface Entry {
  readonly id: number
  readonly terms: ReadonlyArray<string>
}

export const make = (): Vocabulary => {
  const entries = new Map<string, Entry>()
  const wordsWith = new Map<string, Array<number>>()
  const entryOf = (word: string): Entry => {
    const known = entries.get(word)
    if (known !== undefined) return known
    const entry = { id: entries.size, terms: termsOfWord(word) }
    entries.set(word, entry)
    for (const term of entry.terms) {
      const words = wordsWith.get(term) ?? []
      wordsWith.set(term, words)
      words.push(entry.id)
    }
    return entry
  }

  const read = new WeakMap<Document, ReadonlyArray<ReadonlyArray<number>>>()
  const idOf = (word: string): number => entryOf(word).id
  const wordsOf: Vocabulary["wordsOf"] = (document) => {
    const { lines, pieces } = document
    const words =
      read.get(document) ??
      pieces.map(({ start, end }) => lines.slice(start, end).join("\n").match(WORD)?.map(idOf) ?? [])
    read.set(document, words)
    return words
  }

  const holding: Vocabulary["holding"] = (terms) => {
    const table = Array.from<Array<number> | undefined>({ length: entries.size })
    for (const [place, term] of terms.entries())
      for (const id of wordsWith.get(term) ?? []) (table[id] ??= []).push(place)
    return table
  }
  return {
    wordsOf,
    numberOf: (word) => entries.get(word)?.id,
    holding,
    termsOf: (word) => entries.get(word)?.terms ?? termsOf(word)
  }
}
