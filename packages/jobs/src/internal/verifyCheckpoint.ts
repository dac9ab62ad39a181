/** The last change that passed, kept in a file so that it can be a base though nobody committed it. */
import { attempt, orUndefined } from "@coder/host/Disk"
import * as Commits from "@coder/verifier/Commits"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"

/** `base`, with the change that the file holds if it exists. */
export const restore = (file: string, base: Snapshot): Effect.Effect<Snapshot, VerifierError> =>
  Effect.suspend(() => {
    const packed = orUndefined(() => Fs.readFileSync(file))
    return packed === undefined ? Effect.succeed(base) : Commits.withPacked(base, packed)
  })

/** If it cannot be kept, the older base stands, which is no less strict. */
export const save = (file: string, base: Snapshot, passed: Snapshot): Effect.Effect<void> =>
  Commits.packChange(base, passed).pipe(
    Effect.flatMap((packed) =>
      attempt("keep the change that passed", () => {
        const draft = `${file}.${process.pid}`
        Fs.writeFileSync(draft, packed, { mode: 0o600 })
        Fs.renameSync(draft, file)
      })
    ),
    Effect.catchAll(({ message }) => Effect.logWarning(message))
  )
