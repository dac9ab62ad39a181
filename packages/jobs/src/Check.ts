/** Judges one existing module, for `coder check` and for the references of an eval. */
import { putToUser } from "@coder/verifier/Doubts"
import * as Language from "@coder/verifier/Language"
import type { Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { accepting } from "./Inputs.js"
import * as Secrets from "./internal/secrets.js"

export const check = (
  solution: string,
  options: Language.Options & { readonly accept?: ReadonlyArray<string> | undefined }
): Effect.Effect<Verdict, VerifierError, FileSystem> => {
  const verifier = Language.verifier(options)
  return Effect.scoped(Effect.zipRight(verifier.preflight ?? Effect.void, verifier.verify(solution))).pipe(
    Effect.flatMap(putToUser),
    accepting(options),
    Secrets.masked(Secrets.inModule(options))
  )
}
