/** The secrets that a run could come across, so that its record holds none. */
import { isSecret } from "@coder/patch-units/Policy"
import type { Delegate } from "../Delegate.js"

const SECRET_NAME = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD)$/i

/** The values of the variables that are named as secrets are. */
export const secretsIn = (env: Readonly<Record<string, string | undefined>>): ReadonlyArray<string> =>
  Object.entries(env).flatMap(([name, value]) => (value !== undefined && SECRET_NAME.test(name) ? [value] : []))

/** Kept beside the delegates and not on them, since those get logged. */
export const known = new WeakMap<Delegate, ReadonlyArray<string | undefined>>()

/** An outside agent inherits the environment, and may repeat what it finds there. */
export const secretsOf = (delegates: ReadonlyArray<Delegate>): ReadonlyArray<string> => [
  ...delegates.flatMap((delegate) => known.get(delegate) ?? []).filter((secret) => secret !== undefined),
  ...secretsIn(process.env)
]

/** The text without those parts of its diffs that quote a secret-like file. A diff ends with the text, or at a fence. */
export const withoutSecretFiles = (text: string): string =>
  text
    .split(/^(?=diff --git )/m)
    .map((part) => {
      const path = /^diff --git "?a\/(.{1,4096}?)"? "?b\//.exec(part)?.[1]
      if (path === undefined || !isSecret(path)) return part
      const fence = part.search(/^```/m)
      return `(the change to ${path} is left out)\n${fence === -1 ? "" : part.slice(fence)}`
    })
    .join("")
