/** A file as lines that remember their bytes, so that an edit changes only what it means to. */
import * as Either from "effect/Either"
import { isUtf8 } from "node:buffer"

export interface Line {
  /** As a model sees it: UTF-8, with U+FFFD for any other byte, and no line end. */
  readonly text: string
  /** The bytes as they were, one to a character, and the line end. Absent for a line that an edit wrote. */
  readonly original?: { readonly bytes: string; readonly end: string } | undefined
}

export interface Document {
  readonly lines: ReadonlyArray<Line>
  readonly bom: string
  /** The line end that new lines get. */
  readonly newline: string
  readonly finalNewline: boolean
  readonly isUtf8: boolean
}

const BOM = "\xef\xbb\xbf"

/** As Python, Ruby, Emacs, XML and HTML declare an encoding. A file may do so while it is still all ASCII. */
const OTHER_ENCODING = /^\s*[#<].*?(?:coding[:=]|charset=)\s*["']?(?!utf-?8)\w/i

const decode = (bytes: string): string => Buffer.from(bytes, "latin1").toString()
const encode = (text: string): string => Buffer.from(text).toString("latin1")

export const fromBytes = (content: Uint8Array): Document => {
  const all = Buffer.from(content).toString("latin1")
  const bom = all.startsWith(BOM) ? BOM : ""
  const lines = Array.from(
    all.slice(bom.length).matchAll(/(?!$)([^\r\n]*)(\r\n|\n|\r|$)/g),
    ([, bytes = "", end = ""]) => ({
      text: decode(bytes),
      original: { bytes, end }
    })
  )
  const count = (end: string) => lines.filter(({ original }) => original.end === end).length
  return {
    lines,
    bom,
    newline: ["\n", "\r\n", "\r"].reduce((most, end) => (count(end) > count(most) ? end : most)),
    finalNewline: lines.at(-1)?.original.end !== "",
    isUtf8: isUtf8(content) && (bom !== "" || !lines.slice(0, 2).some(({ text }) => OTHER_ENCODING.test(text)))
  }
}

export const empty: Document = fromBytes(new Uint8Array())

export const textsOf = (document: Document): ReadonlyArray<string> => document.lines.map(({ text }) => text)

/** The document with other lines. One that reads the same, in UTF-8 or in Latin-1, keeps its bytes. */
export const rewritten = (old: Document, texts: ReadonlyArray<string>): Document => {
  const asRead = new Map(old.isUtf8 ? [] : old.lines.map(({ text, original }) => [original?.bytes, text]))
  const lines = texts.map((text, index) => asRead.get(text) ?? (index === 0 ? text.replace(/^\ufeff/, "") : text))
  return {
    ...old,
    lines: reusing(
      lines,
      old.lines.map((line) => [line.text, line])
    )
  }
}

/** `texts` as lines, reusing in order those of `old` that read the same. */
export const reusing = (
  texts: ReadonlyArray<string>,
  old: ReadonlyArray<readonly [string, Line]>
): ReadonlyArray<Line> => {
  const unused = new Map<string, Array<Line>>()
  for (const [text, line] of old.toReversed())
    unused
      .set(text, unused.get(text) ?? [])
      .get(text)
      ?.push(line)
  return texts.map((text) => unused.get(text)?.pop() ?? { text })
}

/** In a file whose encoding is unknown, only ASCII is safe to write. Fails, in words for the model, if a new line holds anything else. */
export const toBytes = (document: Document, path: string): Either.Either<Uint8Array, string> => {
  const { lines, bom, newline, finalNewline } = document
  const lost = lines.find(({ text, original }) => !document.isUtf8 && original === undefined && /\P{ASCII}/u.test(text))
  if (lost !== undefined)
    return Either.left(
      `${path} is not UTF-8, so a line that you add or change must be ASCII. This one is not:\n${lost.text}`
    )
  const written = lines.map(({ text, original }, index) => {
    const bytes = original?.bytes ?? encode(text)
    return index === lines.length - 1 && !finalNewline ? bytes : bytes + (original?.end || newline)
  })
  return Either.right(Buffer.from(bom + written.join(""), "latin1"))
}
