/** The baseline: untuned BM25 over windows of 60 lines. Like a pack, it is spared the tests and what is not source. */
const LINES = 60
const K1 = 1.2
const B = 0.75

export interface Window {
  readonly path: string
  /** Counted from 1. */
  readonly first: number
  readonly last: number
  readonly bytes: number
  readonly words: number
  readonly counts: ReadonlyMap<string, number>
}

const wordsOf = (text: string): ReadonlyArray<string> =>
  text
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .match(/[a-z][a-z\d]+/g) ?? []

export const isSearched = (path: string): boolean => path.endsWith(".py") && !/(^|\/)(tests?|testing)\//.test(path)

const cut = new WeakMap<Uint8Array, ReadonlyArray<Omit<Window, "path">>>()

const windowsOf = (bytes: Uint8Array): ReadonlyArray<Omit<Window, "path">> => {
  const lines = new TextDecoder().decode(bytes).split("\n")
  return Array.from({ length: Math.ceil(lines.length / LINES) }, (_, index) => {
    const text = lines.slice(index * LINES, (index + 1) * LINES).join("\n")
    const words = wordsOf(text)
    const counts = new Map<string, number>()
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1)
    return {
      first: index * LINES + 1,
      last: (index + 1) * LINES,
      bytes: Buffer.byteLength(text),
      words: words.length,
      counts
    }
  })
}

/** The best first. */
export const rankWindows = (files: ReadonlyMap<string, Uint8Array>, query: string): ReadonlyArray<Window> => {
  const windows = [...files].flatMap(([path, bytes]) => {
    const own = cut.get(bytes) ?? windowsOf(bytes)
    cut.set(bytes, own)
    return own.map((window) => ({ ...window, path, score: 0 }))
  })
  const average = windows.reduce((sum, { words }) => sum + words, 0) / windows.length
  for (const word of new Set(wordsOf(query))) {
    const holders = windows.filter(({ counts }) => counts.has(word))
    const rarity = Math.log(1 + (windows.length - holders.length + 0.5) / (holders.length + 0.5))
    for (const window of holders) {
      const count = window.counts.get(word) ?? 0
      window.score += (rarity * count * (K1 + 1)) / (count + K1 * (1 - B + (B * window.words) / average))
    }
  }
  return windows.toSorted((a, b) => b.score - a.score)
}

/** As many of the first windows as fit. */
export const fill = (ranked: ReadonlyArray<Window>, maxBytes: number): ReadonlyArray<Window> => {
  let room = maxBytes
  return ranked.filter(({ bytes }) => (room -= bytes) >= 0)
}
