/** Whether a drafted test is red for a reason that fits the report. */
import { captures } from "@coder/host/Text"
import { ending } from "@coder/syntax/Crashes"
import type { Definition } from "@coder/syntax/Languages"

export interface Red {
  readonly message: string
  /** False for a file that did not compile or import. */
  readonly loaded: boolean
  /** Whether the failure passed through the code under test. */
  readonly inSource: boolean
}

const CRASH = /\b(crash|rais|throw|panic|blows up|traceback|exception|error)/i
const EXCEPTION = /\b[A-Z]\w*(Error|Exception)\b/

/** `parse_url`, `parseURL` and `parse-url` are one name, since a report need not follow the language's style. */
const plainName = (name: string): string => name.replace(/[_-]/g, "").toLowerCase()

const REQUEST = /\b(add|new|feature|support|implement|provide|would like|I'd like)\b/i

/** A request need not name what it wants: "Add a without hash/fragment utility" may become `withoutFragment`. */
const isAskedFor = (name: string, task: string): boolean => {
  const parts = name.match(/[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])/g) ?? [name]
  return task.split(/\n|\.\s/).some((sentence) => {
    const words = new Set(sentence.toLowerCase().match(/[a-z\d]+/g))
    return REQUEST.test(sentence) && parts.every((part) => words.has(part.toLowerCase()))
  })
}

/** Why the failure does not fit, in words for the model. Undefined if it fits. */
export const misfit = (red: Red, task: string, language: Definition | undefined): string | undefined => {
  const { message, loaded, inSource } = red
  if (language === undefined) return loaded && /assert|expect/i.test(message) ? undefined : "no assertion fails"
  const rules = language.rules.failures
  const { isCrash, type, text } = ending(language, message)
  if (loaded && !isCrash) return undefined

  const words = new Set([...(task.match(/[\w$]+/g) ?? []), ...(task.match(/[\w-]+/g) ?? [])].map(plainName))
  const missing = rules.missing.flatMap((pattern) => captures(message, pattern))
  const unknown = missing.filter((name) => !words.has(plainName(name)) && !isAskedFor(name, task))
  if (missing.length > 0 && unknown.length === 0 && rules.otherError?.test(message) !== true) return undefined

  if (type !== undefined) {
    const isNamed = words.has(plainName(type))
    const isQuoted = text.trim().length >= 10 && task.includes(text.trim())
    // As in "unexpected keyword argument 'allow_unicode'". A plain word could be there by chance, unless it is quoted.
    const refusesNewName = (
      text.match(/[a-z\d]+(?:[_-][a-z\d]+|[A-Z][a-z\d]*)+|(?<=['"])[a-z\d]+(?=['"])/g) ?? []
    ).some((name) => unknown.length === 0 && words.has(plainName(name)) && isAskedFor(name, task))
    if (isQuoted || refusesNewName || (inSource && (isNamed || (CRASH.test(task) && !EXCEPTION.test(task)))))
      return undefined
  }
  if (unknown.length > 0)
    return `it uses ${unknown.join(", ")}, which does not exist and which the task does not name. A new name must be made of the request's own words`
  if (!loaded) return "it does not compile or load"
  return type === undefined
    ? "it fails before any assertion does"
    : `it ends with ${type}, which is not the failure that the task reports. If that is the fault, catch it and fail an assertion`
}
