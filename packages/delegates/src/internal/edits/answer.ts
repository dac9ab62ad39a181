/** Takes the reasoning off a reply that holds edits. */
import type { Reply } from "../../Model.js"
import { answerOf } from "../extract/reasoning.js"

/** The first and last lines of what is a file's text even with no fence round it. */
const VERBATIM = [
  [/^[<-]{3,} ?SEARCH\b/gm, /^[>+]{3,} ?REPLACE\b/gm],
  [/^\*{3} Begin Patch/gm, /^\*{3} End Patch/gm],
  [/^<content>$/gm, /^<\/content>$/gm],
  [/^```(?:markdown|md)$/gm, /^```\n*(?![^])|^```\n\n(?=\S+\n```)/gm]
] as const

/** Whether a position lies in the text of an edit, where a reasoning tag is only text. */
const isVerbatim = (text: string, index: number): boolean =>
  (/(?:^|\n)[-+ ]$/.test(text.slice(Math.max(0, index - 2), index)) && text.lastIndexOf("\n@@", index) !== -1) ||
  VERBATIM.some(([first, last]) => {
    const lastOf = (pattern: RegExp) =>
      [...text.matchAll(pattern)].findLast((match) => match.index < index)?.index ?? -1
    const rest = text.slice(index)
    const [end, restart] = [rest.search(last), rest.search(first)]
    return lastOf(first) > lastOf(last) && end !== -1 && (restart === -1 || end < restart)
  })

export const editsAnswer = (reply: Reply): string => answerOf(reply, undefined, isVerbatim)
