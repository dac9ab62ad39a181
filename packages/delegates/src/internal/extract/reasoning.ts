/** Separates a model's answer from its thinking, and says why a reply holds no answer. */
import { plainLines } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import type { Language } from "@coder/syntax/Languages"
import type { Reply } from "../../Model.js"
import { segments } from "./fences.js"

const NAMES = "(?:\\w+:)?(?:think|thinking|thought|thoughts|reasoning|reflection|scratchpad|analysis)"
const OPEN = `<${NAMES}>|\\[THINK\\]|◁think▷|<\\|begin_of_thought\\|>|<\\|channel\\|>analysis`
const CLOSE = `</${NAMES}>|\\[/THINK\\]|◁/think▷|<\\|end_of_thought\\|>|<\\|channel\\|>final<\\|message\\|>`
const TAG = new RegExp(`(${OPEN})|${CLOSE}`, "gi")
const END_OF_TURN = /(?:<\|(?:im_end|endoftext|eot_id|end|return|end_of_solution)\|>|<end_of_turn>|<\/s>)\s*$/

/** Whether what follows `before` is inside a string, a comment or inline code. */
const isQuoted = (before: string): boolean => {
  const line = before.slice(before.lastIndexOf("\n") + 1)
  const odd = (text: string, mark: RegExp) => (text.match(mark) ?? []).length % 2 === 1
  return (
    odd(before, /"""|'''/g) ||
    odd(before.replace(/`{3,}/g, ""), /`/g) ||
    odd(line, /"/g) ||
    odd(line.replace(/\b(?<!\b[rbf])'\b/g, ""), /'/g) ||
    /(?:^|\s)(?:#|\/\/) |[=(]\s*\/|^[-+] /.test(line)
  )
}

/** Each tag costs a look at the text before it, so a reply that loops on one is read only at its two ends. */
const MOST_TAGS = 100

/**
 * The reply with Unix line ends and without its reasoning. A tag that is part of the code stays. `isVerbatim` tells
 * the positions of a text that are code though no fence says so.
 */
export const answerOf = (
  reply: Reply,
  language: Language = "python",
  isVerbatim: (text: string, index: number) => boolean = () => false
): string => {
  const text = plainLines(reply.text).replace(END_OF_TURN, "")
  const tags = [...text.matchAll(TAG)].filter((_, at, all) => at < MOST_TAGS || at >= all.length - MOST_TAGS)
  if (tags.length === 0) return text
  const parts = segments(text, language)
  // Each segment is masked alone, so that a stray quote in prose cannot pair with one in the code.
  const masked = parts.reduce((all, { start, end }) => all.padEnd(start) + mask(text.slice(start, end), language), "")
  let answer = ""
  let from = 0
  let thinking = false
  for (const { 0: tag, 1: opens, index } of tags) {
    const part = parts.find(({ start, end }) => start <= index && index < end)
    const startsLine = /(?:^|\n)[ \t]*$/.test(text.slice(Math.max(from, index - 80), index))
    const before = text.slice(Math.max(from, part?.start ?? 0), index)
    const inCode =
      (part?.kind === "fence" && part.closed) || masked[index] === "_" || isQuoted(before) || isVerbatim(text, index)
    if (opens !== undefined) {
      if (thinking || inCode || !startsLine) continue
      answer += text.slice(from, index)
    } else {
      // Thinking is loose with its quotes and fences, so a tag at the very edge of a line ends it regardless.
      const endsLine = /^(?:[ \t]*(?:\n|$)|```)/.test(text.slice(index + tag.length, index + tag.length + 80))
      if (inCode && !(thinking && endsLine)) continue
      // With no opening tag, the chat template supplied it, and all that came before was thinking.
      if (!thinking && from > 0) continue
    }
    thinking = opens !== undefined
    from = index + tag.length
  }
  const rest = text.slice(from)
  // A model that stops of its own accord after a code block has answered, though it forgot the closing tag.
  const answered = !thinking || (reply.truncated !== true && /\n```\s*$/.test(rest))
  return answered ? (answer + rest).replace(/^\n+/, "") : answer
}

/** Far above any model's limit on output. */
const MOST_CHARACTERS = 1_000_000

/** Why a reply is not read at all. */
export const tooLong = ({ text }: Reply): string | undefined => {
  if (text.length > MOST_CHARACTERS) return "the reply is over a million characters long"
  const lines = text.split("\n")
  const loops = lines.length > 5000 && new Set(lines).size < lines.length / 50
  return loops ? "the reply repeats the same few lines thousands of times: write each once" : undefined
}

const REFUSAL = /\b(?:I(?: a|['’])m (?:sorry|unable|not able)|I (?:can(?:no|['’])t|won['’]t|will not|must decline))\b/i

/** Whether the model said something to its end, other than that it will not. */
export const isAnswer = (reply: Reply, answer: string): boolean =>
  reply.truncated !== true && answer.trim() !== "" && !REFUSAL.test(answer.trim().slice(0, 160))

/** Why a reply gave nothing. `wanted` is what was looked for, such as "code". */
export const whyNothing = (reply: Reply, answer: string, wanted: string): string => {
  const reasoned = (reply.reasoning ?? "").trim() !== "" || reply.text.trim() !== ""
  const blank = answer.trim() === ""
  if (reply.truncated === true) {
    const where = blank && reasoned ? "while still reasoning" : `before the ${wanted} was complete`
    return `the reply was cut at the token limit ${where}: answer more briefly, or raise max_tokens`
  }
  if (blank) return reasoned ? `the reply held only reasoning, and no ${wanted}` : "the reply was empty"
  const opening = answer.trim().replace(/\s+/g, " ").slice(0, 160)
  return REFUSAL.test(opening) ? `the model refused: "${opening}"` : `the reply held no ${wanted}: "${opening}"`
}
