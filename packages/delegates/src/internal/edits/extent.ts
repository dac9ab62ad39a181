/** Finds where a fenced file ends, though it may have fences of its own. */
import * as Either from "effect/Either"
import * as NodePath from "node:path"
import { closing, languageOf, type Opening, withoutMargin } from "../extract/fences.js"
import { isBlank } from "./markers.js"

export interface Body {
  readonly lines: ReadonlyArray<string>
  readonly closed: boolean
  /** The line after it. */
  readonly next: number
}

/** A reply as one text and as lines, with the position of each. */
export interface Page {
  readonly text: string
  readonly lines: ReadonlyArray<string>
  readonly offsets: ReadonlyArray<number>
}

export const pageOf = (text: string): Page => {
  const lines = text.split("\n")
  let offset = 0
  return { text, lines, offsets: lines.map(({ length }) => (offset += length + 1) - length - 1) }
}

export const isMarkup = (path: string): boolean => /\.(?:md|mdx|markdown)$/i.test(path)

const linesOf = (text: string): ReadonlyArray<string> => (text === "" ? [] : text.replace(/\n$/, "").split("\n"))

/** In code that we can read, a fence belongs to the file only inside a string or a comment. */
const inCode = ({ text, offsets }: Page, start: number, open: Opening, path: string): Body => {
  const from = offsets[start] ?? text.length
  const { bodyEnd, next, closed } = closing(text, from, open, languageOf(NodePath.extname(path) || open.info))
  const lines = linesOf(withoutMargin(text.slice(from, bodyEnd), open.lead))
  return { lines, closed, next: start + linesOf(text.slice(from, next)).length }
}

/**
 * In other text, a fence with a tag or a deeper margin is the file's own. A bare one either ends the file or opens a
 * block in it, and the lines round it must show which: a block follows a blank line or a colon, and starts at once.
 */
const inText = (
  { lines }: Page,
  start: number,
  open: Opening,
  path: string,
  startsEdit: (at: number) => boolean
): Either.Either<Body, string> => {
  const pattern = new RegExp(`^[ >]{0,${open.lead.length}}${open.marker}+\\s*([^\`]*)$`)
  const tagAt = (at: number) => pattern.exec(lines[at] ?? "")?.[1]?.trim()
  const following = (from: number) => {
    let at = from + 1
    while (at < lines.length && tagAt(at) === undefined) at++
    return at
  }
  const upTo = (end: number, closed: boolean, next: number, last = "") =>
    Either.right({
      lines: linesOf(withoutMargin([...lines.slice(start, end), last].join("\n"), open.lead)),
      closed,
      next
    })
  const unclear = Either.left(
    `It is not clear where the block for ${path} ends. Put it in a fence of four backticks, or use SEARCH/REPLACE blocks.`
  )
  for (let at = start; at < lines.length; at++) {
    const [line = "", tag] = [lines[at], tagAt(at)]
    if (tag === undefined) {
      const ends = line.endsWith(open.marker) && /^[^`~]*[^`~\s][`~]+$/.test(line)
      if (ends) return isMarkup(path) ? unclear : upTo(at, true, at + 1, line.replace(/[`~]+$/, ""))
      continue
    }
    const next = following(at)
    if (tag !== "" && startsEdit(at)) return upTo(at, false, at)
    if (tag === "") {
      const above = at === start ? ":" : (lines[at - 1] ?? "")
      const opens = isBlank(above) || above.endsWith(":") || (isMarkup(path) && above.startsWith("#"))
      if (isBlank(lines[at + 1]) || tagAt(next) !== "" || open.marker.length > 3) return upTo(at, true, at + 1)
      const leadsOn =
        startsEdit(next) ||
        lines
          .slice(at + 1, next)
          .join("")
          .trimEnd()
          .endsWith(":")
      if (opens === leadsOn && (at > start || !leadsOn)) return unclear
      if (leadsOn) return upTo(at, true, at + 1)
    } else if (tagAt(next) !== "") return unclear
    at = next
  }
  return upTo(lines.length, false, lines.length)
}

/** The content of the fence that opens on the line before `start`. `startsEdit` tells a fence of the next edit. */
export const fenceBody = (
  page: Page,
  start: number,
  open: Opening,
  path: string | undefined,
  startsEdit: (at: number) => boolean
): Either.Either<Body, string> =>
  path === undefined || languageOf(NodePath.extname(path)) !== undefined
    ? Either.right(inCode(page, start, open, path ?? ""))
    : inText(page, start, open, path, startsEdit)
