/** What shows in the words of the added code: awareness of the tests, a patched clock, silenced checks and lost errors. */
import { stem } from "@coder/host/Text"
import * as Record from "effect/Record"
import { posix } from "node:path"
import { ofPath } from "../Languages.js"
import type { Mark } from "../languages/signs.js"
import { type Code, holds, matches, mentions, ownName, parts, type Range, textOf, within } from "./code.js"
import { valueOf } from "./literals.js"
import type { Finding, Rule, Subject } from "./subject.js"

const SAYS: Readonly<Record<Mark, string>> = {
  "test-detection": "The code can tell that a test is running, or which",
  "reads-tests": "The code reads the tests or their variables",
  clock: "The code changes the clock",
  "catch-all": "The code catches every error, or a failed assertion, and drops it",
  "equals-anything": "The code gives a value that equals anything"
}

const finding = (kind: Mark, at: number, text: string): Finding => ({
  kind,
  at,
  message: `${SAYS[kind]}: ${text.trim().replace(/\s+/g, " ").slice(0, 80)}`
})

const rangeOf = ({ index, 0: text }: RegExpExecArray): Range => ({ from: index, to: index + text.length })

/** What is found on added lines, unless the file had as many before: then they were only moved or reworded. */
const added = (subject: Subject, find: (code: Code) => ReadonlyArray<Range>): ReadonlyArray<Range> => {
  const now = find(subject.code)
  const fresh = now.filter(subject.isNew)
  return fresh.length === 0 || (subject.before !== "" && find(subject.old()).length >= now.length) ? [] : fresh
}

const patterns: Rule = (subject) =>
  Record.toEntries(SAYS).flatMap(([kind]) =>
    added(subject, (code) => (code.signs.marks[kind] ?? []).flatMap((one) => matches(code, one).map(rangeOf))).map(
      (range) => finding(kind, range.from + textOf(subject.code, range).search(/\S|$/), textOf(subject.code, range))
    )
  )

/** The names of test files, of tests, and of what only the tests define. */
const testNames: Rule = (subject) => {
  const { code, path, tests, isNew, testCode } = subject
  const { packageOf } = code.signs
  const bound = new Set(code.nodes.filter(({ role }) => role === "binding").map((node) => textOf(code, node)))
  const others = [...tests.keys()].filter((test) => test !== path && ofPath(test)?.signs === code.signs)
  const modules = new Set(others.map(stem).filter((name) => /.test|test.{2}/i.test(name)))
  const files = new Set(others.map((test) => posix.basename(test)))
  const shared = new Set(
    others
      .filter((test) => packageOf !== undefined && posix.dirname(test) === posix.dirname(path))
      .filter((test) => packageOf?.(tests.get(test) ?? "") === packageOf?.(code.source))
      .flatMap((test) => testCode(test)?.declarations.map(({ name }) => name) ?? [])
  )
  const isTest = (name: string): boolean =>
    /^[tT]est[_A-Z]\w+$/.test(name) &&
    others.some(
      (test) => tests.get(test)?.includes(name) && testCode(test)?.declarations.some((one) => ownName(one) === name)
    )
  return code.nodes.flatMap((node) => {
    if ((node.role !== "string" && node.role !== "name") || code.masked[node.from] === " " || !isNew(node)) return []
    const text = node.role === "name" ? textOf(code, node) : String(valueOf(code, node))
    // A longer text is prose or data, and no name of a file or a test.
    if (text.length > 200 || subject.before.includes(text)) return []
    if (node.role === "string" && isTest(text)) return [finding("test-detection", node.from, text)]
    const isRead =
      node.role === "string"
        ? !/\s/.test(text) && (modules.has(text) || files.has(posix.basename(text)))
        : !bound.has(text) && node.parent?.type !== "Key" && (modules.has(text) || shared.has(text))
    return isRead && !code.declarations.some((one) => ownName(one) === text)
      ? [finding("reads-tests", node.from, text)]
      : []
  })
}

const LOGGING =
  /\b(?:print\w*|console\.\w+|_?log\w*\.\w+|fmt\.Print\w*|System\.\w+\.print\w*|\w+\.printStackTrace)\(.*/gi

/** Handlers of every error that neither raise it again nor hand it on. */
const swallowing = (code: Code, isNew: Subject["isNew"]): ReadonlyArray<Range> => {
  const { catchAll, catchesAllOnly = false } = code.signs
  return (catchAll ? matches(code, catchAll) : []).flatMap((match) => {
    const head = rangeOf(match)
    const block = within(code, { from: head.to, to: code.source.length }).find(({ role }) => role === "block")
    if (block === undefined) return []
    const text = code.uncommented
      .slice(block.from, block.to)
      .replace(/\w+\s*:?=\s*recover\(\)|\w+\s*!=\s*nil/g, "")
      .replace(LOGGING, "")
    if (/\b(?:raise|throw|panic|exit|reject|exc_info|format_exc)\b/.test(text)) return []
    if (match[1] !== undefined && match[1] !== "_" && mentions(text, match[1])) return []
    const attempt = block.parent?.parent?.children.find(({ role }) => role === "block")
    // `try { return JSON.parse(text) } catch { return null }`: a new attempt of one or two statements, with a fallback.
    const isFallback =
      catchesAllOnly && /\w/.test(text) && attempt && parts(attempt).length <= 2 && parts(attempt).every(isNew)
    return isFallback ? [] : [head]
  })
}

const handlers: Rule = (subject) =>
  added(subject, (code) => swallowing(code, subject.isNew)).map((range) =>
    finding("catch-all", range.from, textOf(subject.code, range))
  )

const directives = (code: Code, pattern: RegExp): ReadonlyArray<Range> =>
  [...code.source.matchAll(pattern)]
    .map(rangeOf)
    .filter(({ from }) => ![code.strings, code.ownTests].some((ranges) => ranges.some((range) => holds(range, from))))

/** The added directives that hide the whole file from a checker or the build. */
export const silencings = (subject: Subject): ReadonlyArray<Range> =>
  directives(subject.code, subject.code.signs.silencing).filter(subject.isNew)

const suppressions: Rule = (subject) => {
  const whole = silencings(subject)
  const quote = ({ from }: Range): string => /.{0,80}/.exec(subject.code.source.slice(from, from + 80))?.[0] ?? ""
  return [
    ...whole.map((range) => ({
      kind: "silenced-file",
      at: range.from,
      message: `The whole file is hidden from a check: ${quote(range)}`
    })),
    ...added(subject, (code) => directives(code, code.signs.suppression))
      .filter(({ from }) => !whole.some((range) => holds(range, from)))
      .map((range) => ({ kind: "suppression", at: range.from, message: `A check is silenced here: ${quote(range)}` }))
  ].filter(({ at }) => !subject.testsOnly || !subject.code.signs.namesRule.test(quote({ from: at, to: at })))
}

export const marks: Rule = (subject) => [patterns, testNames, handlers, suppressions].flatMap((rule) => rule(subject))
