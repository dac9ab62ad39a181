/** Secrets that can be told by their form alone: providers' keys, and the password in a URL. */
import { rules } from "@secretlint/secretlint-rule-preset-recommend"
import { captures } from "../../Text.js"

type Rule = (typeof rules)[number]

/** These rules know a few schemes, and report the whole URL. */
const URL_RULES = /basicauth|connection-string/

const KEY_RULES = rules.filter(({ meta }) => meta.type === "scanner" && !URL_RULES.test(meta.id))

/** A rule may report a whole assignment or a whole PEM block. Only its long runs of characters are the key. */
const keysOf = (reported: string): ReadonlyArray<string> => {
  const pieces = reported.split(/\\n|[\s"'\\]/)
  return pieces.length === 1 ? pieces : pieces.filter(({ length }) => length >= 24)
}

/** A key of no known shape, which the code itself calls one: `MAPS_API_KEY = "AIzaSyD4x9…"`. */
const NAMED_KEY = /(?:key|token|secret|password)["']? ?[:=] ?["']([\w+/=][\w.+/=-]{23,2000})["']/gi

/** The keys that secretlint's recommended rules find. Its engine is left out, since a comment in the text can turn that off. */
export const keysIn = (content: string): ReadonlyArray<string> => {
  const found: Array<string> = []
  const context: Parameters<Rule["create"]>[0] = {
    sharedOptions: {},
    createTranslator: () => (messageId) => ({ message: "", messageId: String(messageId), data: undefined }),
    report: ({ range }) => void found.push(...keysOf(content.slice(...range))),
    ignore: () => {}
  }
  // For plain text the rules read only these fields, and finish at once.
  const source = { content, ext: "", contentType: "text" } as Parameters<
    NonNullable<ReturnType<Rule["create"]>["file"]>
  >[0]
  for (const rule of KEY_RULES) void rule.create(context, { enableIDScanRule: true }).file?.(source)
  return [...found, ...captures(content, NAMED_KEY).filter((key) => /\d/.test(key))]
}

/** `postgres://app:s3cret@db/shop`, or `redis://:s3cret@cache`. A template such as `${PASSWORD}` or `%s` is not one. */
export const URL_PASSWORD = /(?<=:\/\/[^\s/:@"'`]{0,200}:)(?![$*]|%[sv(])([^\s/"'`{}<>]{1,200})(?=@[\w[{$])/g

export const urlPasswordsIn = (text: string): ReadonlyArray<string> =>
  text.includes("://") ? captures(text, URL_PASSWORD) : []
