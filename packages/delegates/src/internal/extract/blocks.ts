/** The stretches of a reply that may be code in the right language. */
import type { Language } from "@coder/syntax/Languages"
import { dialects } from "../dialects/all.js"
import type { Block, Segment } from "../dialects/dialect.js"
import { languageOf, segments } from "./fences.js"
import { unwrapped } from "./wrappers.js"

/** Dialects that share a reader are near enough to be tagged as one another. */
const family = (language: Language | undefined) => language && dialects[language].reader

/** The new side of a diff that shows a whole file. */
const afterDiff = (text: string): string =>
  text.replace(/^(?:diff |index |--- |\+\+\+ |@@|-).*\n/gm, "").replace(/^[+ ]/gm, "")

const toBlock = (segment: Segment, before: Segment | undefined, last: boolean, language: Language): Block => {
  const { kind, info, closed, text } = segment
  const lead = before?.kind === "prose" ? (before.text.trim().split("\n").at(-1) ?? "") : ""
  return {
    text: info === "diff" ? afterDiff(text) : text,
    loose: kind === "prose",
    open: last && (kind === "prose" || !closed),
    caption: `${lead} ${info}`,
    foreign: info !== "" && family(languageOf(info)) !== family(language)
  }
}

/** Fenced blocks, the prose between them, and code inside JSON or XML, in the order of the reply. */
export const blocks = (text: string, language: Language, depth = 0): ReadonlyArray<Block> => {
  const parts = segments(text, language)
  return parts.flatMap((segment, index) => {
    const block = toBlock(segment, parts[index - 1], index === parts.length - 1, language)
    if (depth > 1 || languageOf(segment.info) !== undefined) return [block]
    const inner = /^(?:markdown|md)$/.test(segment.info) ? [segment.text] : unwrapped(segment.text, language)
    if (inner.length === 0) return [block]
    return inner.flatMap((code) => blocks(code, language, depth + 1).map((found) => ({ ...found, open: false })))
  })
}
