/** Secrets that are known by where they are kept: in a variable, or in a file such as `.env`. */
import { urlPasswordsIn } from "./shapes.js"

export interface Known {
  /** Values whose name says that they are secret. */
  readonly sure: ReadonlyArray<string>
  /** The other values of a secret file. One that the project's own code holds too is a mere setting. */
  readonly possible: ReadonlyArray<string>
}

/** `GITHUB_TOKEN`, `PGPASSWORD`, `apiKey`, `SECRET_KEY_BASE` and `SMTP_PASS`, but not `TOKEN_LIMIT` or `PWD`. */
const SECRET_NAME = /(key|token|password|passwd|passphrase|credentials?|[_.-](pass|pwd|pat|auth|dsn))$|secret/i

/** `TOKEN=abc`, `"token": "abc",` or `token: 'abc' # ours`. */
const ASSIGNMENT =
  /([\w.-]{1,100})["']?[ \t]*[:=][ \t]*(?:"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([^\s"'[{].*?)(?= #|[ \t\r]*$))/gm

/** `/run/keys/app.pem`, `./data` or `https://example.com`. */
const isLocation = (value: string): boolean =>
  /^(~|\.{0,2})\/[\w.-]+(\/[\w.-]*)+$|^\.\/|^\w[\w+]*:\/\/[^?]*$/.test(value)

const named = (pairs: ReadonlyArray<readonly [name: string, value: string]>): ReadonlyArray<string> =>
  pairs.flatMap(([name, value]) => [
    ...urlPasswordsIn(value),
    ...(SECRET_NAME.test(name) && !isLocation(value) ? [value.trim()] : [])
  ])

export const inVariables = (env: Readonly<Record<string, string | undefined>>): ReadonlyArray<string> =>
  named(Object.entries(env).map(([name, value = ""]) => [name, value]))

/** A line with no name, as in a PEM file or a file that holds one token, is a value too. */
export const inFile = (text: string): Known => {
  const pairs = Array.from(text.matchAll(ASSIGNMENT), ([, name = "", ...value]) => [name, value.join("")] as const)
  const bare = text.split(/\r?\n/).filter((line) => /^[\w+/.-]+=*$/.test(line) && !/^[A-Z_]+=$/.test(line))
  const values = [...pairs.map(([, value]) => value), ...bare]
  return { sure: named(pairs), possible: values.filter((one) => /^\S{12,}$/.test(one) && !isLocation(one)) }
}
