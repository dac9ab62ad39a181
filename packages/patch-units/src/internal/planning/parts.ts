/** Splits a task by its words: the items of a list, and the clauses that ask for tests, contracts or docs. Pure. */
import { isDocument } from "@coder/syntax/FileKinds"
import * as Arr from "effect/Array"

/** In the order of their units. */
export const ASIDES = {
  tests: ["test", "tests", "testing", "pytest", "pytests"],
  contracts: ["contract", "contracts"],
  docs: ["doc", "docs", "documentation", "documentations", "readme", "readmes"]
} as const

export type Aside = keyof typeof ASIDES

const KINDS: ReadonlyArray<Aside> = ["tests", "contracts", "docs"]

/** The kinds whose words the text holds. */
export const named = (text: string): ReadonlyArray<Aside> => {
  const words = new Set(text.toLowerCase().match(/[\p{L}\p{N}_]+/gu))
  return KINDS.filter((kind) => ASIDES[kind].some((word) => words.has(word)))
}

const LEAD =
  "(?:(?:and|also|then|please|with|add|write|update|include|extend|the|a|an|some|its|their|new|unit|regression|api) )*"
const KEYWORD = `(?:${Object.values(ASIDES).flat().join("|")})(?:\\.\\w+)?`
const LINK = "(?:for|of|on|to|with|about|that|in|covering|showing|accordingly|too|as)"

/**
 * A clause whose object is the keyword, as in "update the README to say so" and "mention it in the docs". In "add a docs
 * command" and "fix the test runner" the keyword only qualifies a thing of the product.
 */
const ASIDE = [
  new RegExp(`^${LEAD}(${KEYWORD})(?: ${LINK}\\b.*)?$`, "i"),
  new RegExp(
    `^${LEAD}(?:document|mention|describe|explain|note|cover) .*?\\b(?:in|with) ${LEAD}(${KEYWORD})(?: .*)?$`,
    "i"
  )
]

const asideOf = (clause: string): Aside | undefined => {
  const plain = clause
    .replace(/[`*]/g, "")
    .replace(/\s+/g, " ")
    .replace(/^\W+|\W+$/g, "")
  return named(ASIDE.map((pattern) => pattern.exec(plain)?.[1] ?? "").join(" "))[0]
}

/** Clauses start here. Each keeps the joint before it. */
const JOINT = /(?=[,;] | (?<![,;] )(?:and|with|plus) )/

interface Clause {
  readonly text: string
  readonly aside: Aside | undefined
}

const clausesOf = (sentence: string): ReadonlyArray<Clause> => {
  const pieces = sentence.split(JOINT)
  // "Cover it with tests" is one clause.
  if (pieces.length === 2 && /^\W*cover /i.test(sentence)) return [{ text: sentence, aside: asideOf(sentence) }]
  let last: Aside | undefined
  return pieces.map((text) => {
    // "Add tests for a and b" goes on, and "add tests, and mend the parser" does not.
    const goesOn = !/^[,;] (and |then )?\w+ \w+ \w+/.test(text) && !text.startsWith(";")
    const isOfDocs = last === "docs" && (text.match(/[\w-]+\.[a-z]+/gi) ?? []).some(isDocument)
    last = asideOf(text) ?? (goesOn || isOfDocs ? last : undefined)
    return { text, aside: last }
  })
}

const FENCE = /^\s*(```|~~~)/
const BULLET = /^(?:[-*+•]|\(?\d+[.)])\s+(?:\[[ x]\]\s+)?/

/** "(1) a, (2) b" on one line is a list too. */
const unfolded = (line: string): ReadonlyArray<string> =>
  /(^|\s)\(?1\) .*\s\(?2\) /.test(line) ? line.split(/[,;]?(?: and)?\s+(?=\(?\d+\) )/) : [line]

interface Line {
  readonly text: string
  readonly isCode: boolean
}

const linesOf = (task: string): ReadonlyArray<Line> => {
  let isOpen = false
  return task.split(/\r?\n/).flatMap((text): ReadonlyArray<Line> => {
    const isCode = isOpen || FENCE.test(text)
    if (FENCE.test(text)) isOpen = !isOpen
    return isCode ? [{ text, isCode }] : unfolded(text).map((one) => ({ text: one, isCode }))
  })
}

export interface Split {
  /** What is asked of the code, besides the items. */
  readonly preamble: string
  /** Those of a list that ask for code. */
  readonly items: ReadonlyArray<string>
  /** The clauses that ask for each of the other kinds. */
  readonly asides: Readonly<Record<Aside, ReadonlyArray<string>>>
}

/** A longer line is a log or data, and is not searched for clauses. */
const LONGEST_LINE = 2000

const tidied = (text: string): string => text.replace(/^[\s,;]*(?:(?:and|with|plus) )?/, "").trim()

export const split = (task: string): Split => {
  const asides: Record<Aside, Array<string>> = { tests: [], contracts: [], docs: [] }
  const withoutAsides = (text: string): string =>
    text.length > LONGEST_LINE
      ? text
      : text
          .split(/(?<=[.!?] )/)
          .map((sentence) => {
            const clauses = clausesOf(sentence)
            if (clauses.every(({ aside }) => aside === undefined)) return sentence
            const textOf = (kind?: Aside) => clauses.flatMap((one) => (one.aside === kind ? [one.text] : [])).join("")
            for (const kind of KINDS) asides[kind].push(...[tidied(textOf(kind))].filter(Boolean))
            const rest = tidied(textOf())
            return rest === "" ? "" : `${rest.replace(/\.$/, "")}. `
          })
          .join("")
          .trimEnd()

  const [preamble, items]: [Array<string>, Array<Array<string>>] = [[], []]
  // The list of a bug report says how to see the fault, and not what to do.
  const isReport = /^(?:#+ .*reproduc.*|.*reproduc.*[:*]\s*)$/im.test(task)
  let block = preamble
  for (const { text, isCode } of linesOf(task)) {
    const isItem = !isCode && !isReport && BULLET.test(text)
    if (isItem) items.push((block = []))
    else if (!isCode && /^\S/.test(text) && block.at(-1) === "") block = preamble
    block.push(isCode ? text : withoutAsides(isItem ? text.replace(BULLET, "") : text))
  }
  const joined = (lines: ReadonlyArray<string>): string => lines.join("\n").trim()
  return { preamble: joined(preamble), items: Arr.filter(items.map(joined), (item) => item !== ""), asides }
}
