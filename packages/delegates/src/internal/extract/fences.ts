/** Splits a reply into prose and fenced blocks, as models write them rather than as CommonMark defines them. */
import { eachLiteral } from "@coder/syntax/Fragments"
import * as Languages from "@coder/syntax/Languages"
import type { Language } from "@coder/syntax/Languages"
import * as Struct from "effect/Struct"
import { dialects } from "../dialects/all.js"
import type { Segment } from "../dialects/dialect.js"

/** Each language's tags and extensions, which may have a version after them: `python3`. */
const TAGS = Struct.keys(dialects).map((language) => {
  const extensions = Languages.all[language].extensions.map((extension) => extension.slice(1))
  return { language, tag: `(?:${[...dialects[language].tags, ...extensions].join("|")})\\d*` }
})
const ANY_TAG = `(?:(?:${TAGS.map(({ tag }) => tag).join("|")})\\s+)?`
const KEYWORDS = Object.values(dialects).flatMap(({ keywords }) => keywords)

/** The language that an info string names, by a tag or by a file's extension. */
export const languageOf = (info: string): Language | undefined =>
  TAGS.find(({ tag }) => new RegExp(`(?<![a-z\\d])${tag}(?![a-z\\d])`, "i").test(info))?.language

const OPENING = /^(.*?)(`{3,}|~{3,})[ \t]*([^`]*?)\s*$/
const ONE_LINE = new RegExp("^([^`]*)```" + ANY_TAG + "([^`]+)```[^`]*$")
/** Indentation, quote marks and a list marker. */
const MARGIN = /^[\s>]*(?:(?:[-*+]|\d+[.)])\s+)?$/
const STARTS_CODE = new RegExp(`^${ANY_TAG}((?:${KEYWORDS.join("|")})\\s.*)`)

/** The line that opens a fence. */
export interface Opening {
  readonly lead: string
  readonly marker: string
  readonly info: string
}

export const opening = (line: string): Opening | undefined => {
  if (!line.includes("```") && !line.includes("~~~")) return undefined
  const [, lead = "", marker, info = ""] = OPENING.exec(line.slice(0, 1000)) ?? []
  if (marker === undefined) return undefined
  const afterProse = marker.startsWith("`") && /^[\w+-]*$/.test(info) && (info !== "" || /:\s*$/.test(lead))
  return MARGIN.test(lead) || (afterProse && !/```|^\s*\/\//.test(lead)) ? { lead, marker, info } : undefined
}

const lineEnd = (text: string, from: number): number => {
  const end = text.indexOf("\n", from)
  return end === -1 ? text.length : end
}

/** Tells whether a position is inside a string or comment that starts after `from`. Positions must not decrease. */
const literalTracker = (text: string, from: number, language: Language | undefined, kinds = /^/) => {
  if (language === undefined) return () => false
  const pattern = eachLiteral(language)
  pattern.lastIndex = from
  let literal = pattern.exec(text)
  return (position: number): boolean => {
    while (literal !== null && literal.index + literal[0].length <= position) literal = pattern.exec(text)
    return literal !== null && literal.index < position && kinds.test(literal[0].slice(0, 5))
  }
}

/** Where the body that starts at `from` ends, and where the text after it starts. */
export const closing = (text: string, from: number, { lead, marker }: Opening, language: Language | undefined) => {
  const inLiteral = literalTracker(text, from, language)
  const fence = new RegExp(`${marker}${marker.charAt(0)}*`)
  for (let start = from; start < text.length; start = lineEnd(text, start) + 1) {
    const line = text.slice(start, lineEnd(text, start))
    const found = fence.exec(line)
    if (found === null || inLiteral(start + found.index)) continue
    const rest = line.slice(found.index + found[0].length)
    const next = start + found.index + found[0].length
    if (/^[\s>]*$/.test(line.slice(0, found.index))) {
      if (found.index > lead.length + 3 && rest.trim() !== "") continue
      // A tagged fence opens the next block: this one was never closed.
      return /^[a-z][\w+-]*\s*$/i.test(rest)
        ? { bodyEnd: start, next: start, closed: false }
        : { bodyEnd: start, next, closed: true }
    }
    if (rest.trim() === "") return { bodyEnd: start + found.index, next, closed: true }
  }
  // A last line such as `return x  # done```` hides its fence in a comment.
  const tail = new RegExp(`${marker}\\s*$|\`{1,2}\\s*$(?<=\\n\`+\\s*)`).exec(text.slice(from))
  return { bodyEnd: tail === null ? text.length : from + tail.index, next: text.length, closed: tail !== null }
}

/** Takes the margin of a fence in a list or a quote off its lines, if they all have it. */
export const withoutMargin = (body: string, lead: string): string => {
  if (lead === "" || !MARGIN.test(lead)) return body
  if (lead.includes(">")) return body.replace(/^[ \t]*> ?/gm, "")
  const margin = lead.replace(/\S/g, " ")
  return /^\s*\n/.test(body) || body.startsWith(margin) ? body.replace(new RegExp(`^${margin}`, "gm"), "") : body
}

/** `text` has Unix line ends. `language` says how to tell strings in a block that has no tag. */
export const segments = (text: string, language: Language): ReadonlyArray<Segment> => {
  const found: Array<Segment> = []
  let proseStart = 0
  // Unfenced code can hold a fence in a docstring. Lesser quotes and comments are more likely to be prose.
  const trackProse = () => literalTracker(text, proseStart, language, /^(?:"""|'''|r#+"|\/\*\*\n)/)
  let inDocstring = trackProse()
  const push = (start: number, end: number, fence: Pick<Segment, "text" | "info" | "closed">) => {
    const prose = text.slice(proseStart, start)
    found.push({ kind: "prose", text: prose, info: "", closed: true, start: proseStart, end: start })
    found.push({ kind: "fence", ...fence, start, end })
    proseStart = end
    inDocstring = trackProse()
  }
  let start = 0
  while (start < text.length) {
    const end = lineEnd(text, start)
    const line = text.slice(start, end)
    const inline = line.includes("```") ? ONE_LINE.exec(line) : null
    const open = opening(line)
    if (inline !== null && STARTS_CODE.test(inline[2] ?? "") && !inDocstring(start + line.indexOf("`"))) {
      push(start + line.indexOf("`"), end, { text: `${inline[2]?.trim()}\n`, info: "", closed: true })
    } else if (open !== undefined && !inDocstring(start + open.lead.length)) {
      const firstLine = STARTS_CODE.exec(open.info)?.[1]
      const info = firstLine === undefined ? open.info : ""
      const from = firstLine === undefined ? end + 1 : start + line.lastIndexOf(firstLine)
      const { bodyEnd, next, closed } = closing(text, from, open, info === "" ? language : languageOf(info))
      push(start + open.lead.length, next, { text: withoutMargin(text.slice(from, bodyEnd), open.lead), info, closed })
      start = next
      continue
    }
    start = end + 1
  }
  const rest = text.slice(proseStart)
  found.push({ kind: "prose", text: rest, info: "", closed: true, start: proseStart, end: text.length })
  return found.filter((segment) => segment.text.trim() !== "")
}
