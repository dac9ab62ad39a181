/** The repository's recent commits. Only their subjects are read, since an old diff may hold a secret. */
import * as Git from "@coder/verifier/Git"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"

/** No program that checks signatures is started, and a partial clone fetches nothing. */
const LOG = ["-c", "protocol.allow=never", "--literal-pathspecs", "log", "--no-show-signature", "--no-follow"]

/** The commits that touched `path`, which is relative to the user's folder. */
export const recent = (directory: string, path: string): Effect.Effect<string, VerifierError> =>
  Effect.map(
    Git.ask(directory, [...LOG, "--max-count=20", "--format=%h %as %<(160,trunc)%s", "--", path || "."]),
    (output) => output?.toString().replace(/ +$/gm, "").trim() || "(no commits)"
  )
