/** The parts that prompts are made of. Each is Markdown, or empty when it has nothing to say. */
import { fenced } from "@coder/host/Text"
import type { Failure } from "@coder/verifier/Verdict"
import type { Message } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import { clip } from "./fit.js"

/** Joins the sections that are not empty. */
export const sections = (...parts: ReadonlyArray<string>): string => parts.filter((part) => part !== "").join("\n\n")

/** The user's side of an opening: each part that later generations repeat, and then what is this one's own. */
export const userMessages = (shared: ReadonlyArray<string>, own: string): ReadonlyArray<Message> =>
  [
    ...shared.map((content) => ({ role: "user", content, cache: true }) as const),
    { role: "user", content: own } as const
  ].filter(({ content }) => content !== "")

/** A path or name, kept to one line. */
export const oneLine = (text: string): string => text.replace(/[\r\n]+/g, " ")

export const taskSection = (task: string, tokens = Infinity): string =>
  task.trim() === "" ? "" : `# Task\n${clip(task.trim(), tokens)}`

const MOST_FAILURES = 5
const FAILURE_TOKENS = 500

/** Messages that differ only in their values are one failure seen many times. */
const shapeOf = ({ kind, message }: Failure): string =>
  kind + message.slice(0, 400).replace(/"[^"\n]*"|'[^'\n]*'|-?\d[\w.]*/g, "_")

/** One failure of each shape first, then others that at least say something new. */
const distinct = (failures: ReadonlyArray<Failure>): ReadonlyArray<Failure> => {
  const firstBy = (key: (failure: Failure) => string) => {
    const firsts = new Map<string, Failure>()
    for (const failure of failures) {
      if (firsts.size === MOST_FAILURES) break
      if (!firsts.has(key(failure))) firsts.set(key(failure), failure)
    }
    return firsts.values()
  }
  return [...new Set([...firstBy(shapeOf), ...firstBy((failure) => failure.message)])].slice(0, MOST_FAILURES)
}

/** pytest prints each frame's function down to the line that it marks with `>`. That line and its place say enough. */
export const withoutListings = (message: string): string =>
  message.replace(/(?:^(?: {4}.*)?\n)+(> {3})?/gm, (listing, mark: string | undefined) => mark ?? listing)

/** A few distinct failures in a fence, and a count of the rest. */
export const failureSection = (failures: ReadonlyArray<Failure>, tokens = 1500): string => {
  if (failures.length === 0) return ""
  const chosen = distinct(failures).slice(0, Math.max(1, Math.floor(tokens / 100)))
  const shown: Array<string> = []
  let left = tokens
  for (const [index, { id, message }] of chosen.entries()) {
    const share = Math.min(left / (chosen.length - index), 3 * FAILURE_TOKENS)
    const whole = `FAILED ${oneLine(id).slice(0, 200)}\n${message.trim()}`
    const entry = clip(estimateTokens(whole) > share ? withoutListings(whole) : whole, share)
    left -= estimateTokens(entry)
    shown.push(entry)
  }
  const more = failures.length - shown.length
  return fenced(shown.join("\n\n"), "text") + (more > 0 ? `\n${more} more failed, ${failures.length} in all.` : "")
}

/** Why the last reply could not be used, so that the next does not fail in the same way. */
export const rejectedSection = (rejected: ReadonlyArray<string> = [], tokens = 600): string => {
  const last = rejected.at(-1)
  if (last === undefined) return ""
  const heading =
    rejected.length === 1
      ? "An earlier reply could not be used"
      : `${rejected.length} replies could not be used. The last`
  return `# ${heading}\n${fenced(clip(last, tokens), "text")}`
}
