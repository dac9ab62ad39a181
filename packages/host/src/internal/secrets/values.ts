/** Secrets that are known by where they are kept: in a variable, or in a file such as `.env`. */
import { unescape } from "node:querystring"
import { urlPasswordsIn } from "./shapes.js"

export interface Known {
  /** Values whose name says that they are secret. */
  readonly sure: ReadonlyArray<string>
  /** The other values of a secret file, or of variables that are lent to the tests. One that the project's own code holds too is a mere setting. */
  readonly possible: ReadonlyArray<string>
}

/** `GITHUB_TOKEN`, `PGPASSWORD`, `apiKey`, `SECRET_KEY_BASE` and `SMTP_PASS`, but not `TOKEN_LIMIT` or `PWD`. */
const SECRET_NAME = /(key|token|password|passwd|passphrase|credentials?|[_.-](pass|pwd|pat|auth|dsn))$|secret/i

/** `TOKEN=abc`, `"token": "abc",` or `token: 'abc' # ours`. */
const ASSIGNMENT =
  /([\w.-]{1,100})["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'[{].*?)(?= #|[ \t\r]*$))/gm

/** `/run/keys/app.pem` or `./data`. */
const isPath = (value: string): boolean => /^(~|\.{0,2})\/[\w.-]+(\/[\w.-]*)+$|^\.\//.test(value)

const isUrl = (value: string): boolean => /^\w[\w+]*:\/\//.test(value)

/** The key of `https://KEY@sentry.io/42`, or of `https://example.com/hooks/KEY`. */
const tokensIn = (url: string): ReadonlyArray<string> =>
  url.match(/(?<=[/=:])[\w-]{16,}(?=[@/?&]|$)/g)?.filter((token) => /\d/.test(token)) ?? []

/** A value as a program may print it: with a URL's or a file's escapes undone, and with a language's own put in. */
const spellings = (value: string): ReadonlyArray<string> =>
  [value, unescape(value), value.replace(/\\(.)/g, "$1")].flatMap((plain) => [
    plain,
    ...[/\\/g, /[\\']/g, /[\\"]/g].map((special) => plain.replace(special, "\\$&"))
  ])

type Pairs = ReadonlyArray<readonly [name: string, value: string]>

export const inPairs = (pairs: Pairs): Known => {
  const plain = pairs.filter(([, value]) => !isPath(value) && !isUrl(value))
  const named = plain.filter(([name]) => SECRET_NAME.test(name)).map(([, value]) => value.trim())
  const others = plain.map(([, value]) => value).filter((value) => /^\S{12,}$/.test(value))
  const urls = pairs.map(([, value]) => value).filter(isUrl)
  return {
    sure: [...new Set([...named, ...pairs.flatMap(([, value]) => urlPasswordsIn(value))].flatMap(spellings))],
    possible: [...new Set([...others, ...urls.flatMap(tokensIn)].flatMap(spellings))]
  }
}

export const inVariables = (env: Readonly<Record<string, string | undefined>>): ReadonlyArray<string> =>
  inPairs(Object.entries(env).map(([name, value = ""]) => [name, value])).sure

/** A line with no name, as in a PEM file or a file that holds one token, is a value too. */
export const inFile = (text: string): Known => {
  const pairs = Array.from(text.matchAll(ASSIGNMENT), ([, name = "", ...value]) => [name, value.join("")] as const)
  const bare = text.split(/\r?\n/).filter((line) => /^[\w+/.-]+=*$/.test(line) && !/^[A-Z_]+=$/.test(line))
  return inPairs([...pairs, ...bare.map((line) => ["", line] as const)])
}
