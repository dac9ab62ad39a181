/** Part of a file, for a model to read. */

/** Lines counted from 1, with both ends. */
export interface Range {
  readonly first: number
  readonly last: number
}

export interface Page extends Range {
  /** Empty when the range lies beyond the file. */
  readonly text: string
  /** The lines of the whole file. */
  readonly total: number
}

/** As much of `range` as fits in `bytes`, and at least one line, with Unix line ends. */
export const page = (content: string, range: Range, bytes: number): Page => {
  const lines = content.replace(/^\ufeff|\r(?=\n)/g, "").split(/(?<=\n)/)
  const first = Math.max(1, Math.floor(range.first))
  let room = bytes
  const shown = lines
    .slice(first - 1, range.last)
    .filter((line, at) => (room -= Buffer.byteLength(line)) >= 0 || at === 0)
  return { text: shown.join(""), first, last: first + shown.length - 1, total: lines.length }
}
