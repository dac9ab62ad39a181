/** Long-lived processes of our own that fork confined children through the jail. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { asset } from "./assets.js"
import * as Environment from "./Environment.js"
import type { Service } from "./internal/sandbox/terms.js"
import * as Tree from "./ProcessTree.js"
import type { VerifierError } from "./VerifierError.js"

/** The folder from which such a process imports the Python package `jail`. */
export const jailPath = (): string => asset("python")

/**
 * Starts an unconfined process that dies with the scope and with this process. Its children inherit its memory, so it
 * gets only the scrubbed environment, to which `env` is added.
 */
export const start = (
  sandbox: Service,
  options: Pick<Tree.Options, "argv" | "cwd" | "extraPipes"> & Partial<Pick<Tree.Options, "env">>
): Effect.Effect<Tree.Tree, VerifierError, Scope.Scope> =>
  Effect.suspend(() => Tree.start({ ...options, env: { ...Environment.scrubbed(sandbox.options), ...options.env } }))
