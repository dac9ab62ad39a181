/** The secrets that a run could come across, so that its record holds none. */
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
