/** Cutting text to the room that a model has for it. Sizes are in estimated tokens. */
import { escapeRegExp } from "@coder/host/Text"
import type { Failure } from "@coder/verifier/Verdict"
import type { Model } from "../../Model.js"
import { estimateTokens } from "../ask.js"
import type { Dialect } from "../dialects/dialect.js"

/** Assumed when a model does not say how large its context is. */
const USUAL_CONTEXT_TOKENS = 64_000
/** For headings, instructions and the chat template. */
const OVERHEAD_TOKENS = 400

/** The room for the material of a prompt, once the reply and the fixed wording have theirs. */
export const promptRoom = ({ contextTokens = USUAL_CONTEXT_TOKENS, maxTokens, systemPrompt = "" }: Model): number => {
  const reply = Math.min(maxTokens ?? contextTokens / 4, contextTokens / 2)
  return Math.max(0, Math.floor(contextTokens - reply - estimateTokens(systemPrompt) - OVERHEAD_TOKENS))
}

/** What {@link clip} leaves in place of the middle. */
export const CUT = "\n[... cut ...]\n"

/** Keeps the start and the end, where errors and signatures tend to be. */
export const clip = (text: string, tokens: number): string => {
  const size = estimateTokens(text)
  if (size <= tokens) return text
  const kept = Math.max(0, Math.floor((text.length * tokens) / size) - CUT.length)
  const head = text.slice(0, Math.ceil((kept * 2) / 3)).replace(/[\ud800-\udbff]$/, "")
  const tail = text.slice(text.length - Math.floor(kept / 3)).replace(/^[\udc00-\udfff]/, "")
  return head + CUT + tail
}

const ATTRIBUTE = /^\s*(?:@|#\[)/

const splitTests = (tests: string, { start, title }: Dialect["tests"]): ReadonlyArray<string> => {
  const parts: Array<string> = []
  let decorated = false
  for (const line of tests.split(/(?<=\n)/)) {
    if (parts.length === 0 || (start.test(line) && !decorated)) parts.push(line)
    else parts[parts.length - 1] += line
    if (ATTRIBUTE.test(line)) decorated = true
    else if (title.test(line)) decorated = false
  }
  return parts
}

/** The test file if it fits; else its head, the failing tests, and as many of the others as there is room for. */
export const fitTests = (
  tests: string,
  patterns: Dialect["tests"],
  failures: ReadonlyArray<Failure>,
  tokens: number
): { readonly text: string; readonly omitted: number } => {
  if (estimateTokens(tests) <= tokens) return { text: tests, omitted: 0 }
  const ids = failures.map((failure) => failure.id).join("\n")
  const messages = failures.slice(0, 20).map((failure) => failure.message)
  const fails = (part: string): boolean => {
    if (part.startsWith("assert")) return messages.some((message) => message.includes(part.trim()))
    const title = patterns.title.exec(part)?.groups?.["title"]
    return title !== undefined && new RegExp(`(?<!\\w)${escapeRegExp(title)}(?!\\w)`).test(ids)
  }
  const parts = splitTests(tests, patterns).map((text, index) => ({
    index,
    text: clip(text, tokens / 3),
    priority: index === 0 ? 0 : fails(text) ? 1 : patterns.scaffold?.test(text) === true ? 2 : 3
  }))
  let left = tokens
  const kept = parts
    .toSorted((a, b) => a.priority - b.priority)
    .filter(({ text }) => {
      const size = estimateTokens(text)
      if (size > left) return false
      left -= size
      return true
    })
    .sort((a, b) => a.index - b.index)
  return { text: kept.map(({ text }) => text).join(""), omitted: parts.length - kept.length }
}
