/** Reads the `READ` and `FIND` lines of a reply, through the Markdown and chat that models put round them. */
import { captures } from "@coder/host/Text"
import type { Range } from "./texts.js"

export type Query =
  /** `path` may still end in words that are no part of it. Only the files can tell. */
  | { readonly kind: "READ"; readonly path: string; readonly range?: Range | undefined }
  | { readonly kind: "FIND"; readonly text: string }

const LONGEST_LINE = 1000
/** A request in inline code, anywhere in a line. */
const SPAN = /`((?:READ|FIND):? [^`]+)`/g
/** A request that starts a line or a clause. */
const REQUEST = /(?:^[^\p{L}]*|[:.,]\s+|\b[Pp]lease )(READ|FIND)[*`]*:?[*`]*\s+(\S.*)$/u
/** `:120-180`, `:120`, `#L120-L180` or ` (lines 120 to 180)`. */
const RANGE = /(?::\s*L?|#L|,? \(?lines? )(\d+)(?:\s*(?:-|–|to|\.\.)\s*L?(\d+))?/
/** Quoted text, with perhaps a remark after it. */
const QUOTED = /^(?:`([^`]+)`.*|(["'])((?:(?!\2).)+)\2(?:\.?| [-–—(#].*))$/
/** What is shown round a single line. */
const BEFORE = 20
const AFTER = 80

const read = (argument: string): Query => {
  const bare = argument.replace(/`|\*\*|^["']|["'](?=$|[\s:.,])/g, "")
  const found = RANGE.exec(bare)
  if (found === null) return { kind: "READ", path: bare.trim() }
  const [from, to] = [Number(found[1]), Number(found[2])]
  const range = Number.isNaN(to)
    ? { first: from - BEFORE, last: from + AFTER }
    : { first: Math.min(from, to), last: Math.max(from, to) }
  return { kind: "READ", path: bare.slice(0, found.index).trim(), range }
}

const queryOn = (line: string): ReadonlyArray<Query> => {
  const [, kind, rest] = REQUEST.exec(line) ?? []
  if (rest === undefined) return []
  // Only bold that is still open ends with the line: `FIND **kwargs` keeps its stars.
  const isBold = line.slice(0, -rest.length).split("**").length % 2 === 0
  const argument = isBold ? rest.replace(/\*\*$/, "") : rest
  if (kind === "READ") return [read(argument)]
  const quoted = QUOTED.exec(argument)
  return [{ kind: "FIND", text: quoted?.[1] ?? quoted?.[3] ?? argument }]
}

const queriesOn = (line: string): ReadonlyArray<Query> => {
  if (line.length > LONGEST_LINE) return []
  const spans = captures(line, SPAN)
  return (spans.length > 0 ? spans : [line]).flatMap((text) => queryOn(text.trim()))
}

/** The request as the prompt teaches it. Equal requests are spelled alike. */
export const spelled = (query: Query): string => {
  if (query.kind === "FIND") return `FIND ${query.text}`
  return `READ ${query.path}${query.range === undefined ? "" : `:${Math.max(1, query.range.first)}-${query.range.last}`}`
}

export const distinct = (queries: ReadonlyArray<Query>): ReadonlyArray<Query> => [
  ...new Map(queries.map((query) => [spelled(query), query])).values()
]

/** A fence that held nothing but requests, each of which is now a NUL. */
const EMPTIED = /^[ \t]*(?:`{3,}|~{3,}).*\n(?:[ \t]*\n)*\0\n(?:\0?[ \t]*\n)*[ \t]*(?:`{3,}|~{3,})[ \t]*$/gm

/** The requests in an answer, and what is left of it without them. */
export const split = (answer: string): { readonly queries: ReadonlyArray<Query>; readonly rest: string } => {
  const lines = answer.split("\n").map((line) => ({ line, queries: queriesOn(line) }))
  const marked = lines.map(({ line, queries }) => (queries.length === 0 ? line : "\0")).join("\n")
  return {
    queries: distinct(lines.flatMap(({ queries }) => queries)),
    rest: marked.replace(EMPTIED, "").replaceAll("\0", "")
  }
}
