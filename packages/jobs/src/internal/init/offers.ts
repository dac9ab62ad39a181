/** The ways to meet what tests were seen to want. */
import type { Want } from "@coder/referee/Wants"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Os from "node:os"
import * as Path from "node:path"
import type { Loan } from "./loans.js"
import { migrations } from "./migrations.js"
import { serviceFor } from "./services.js"

/** Loans that are made together. */
export type Offer = ReadonlyArray<Loan>

/** The one that exposes least comes first. */
export const offers = (snapshot: Snapshot, { kind, name }: Want): Effect.Effect<ReadonlyArray<Offer>, VerifierError> =>
  Effect.gen(function* () {
    if (kind === "variable") return [[{ key: "sandbox.env", name }]] as const
    if (kind === "file") {
      const path = Path.resolve(
        snapshot.directory,
        name.replace(/^~(?=$|[\\/])/, () => Os.homedir())
      )
      return [[{ key: "sandbox.readable", path }]] as const
    }
    if (kind === "network") return [[{ key: "sandbox.network" }]] as const
    // Whoever can use a socket such as Docker's can do all that its owner can, so that is left to the user.
    if (kind === "socket") return []
    const port = Number(name)
    const shared: Offer = [{ key: "sandbox.ports", port }]
    const service = yield* serviceFor(snapshot, port)
    if (service === undefined) return [shared]
    const migrated = (yield* migrations(snapshot)).map((argv): Offer => [service, { key: "verify.setup", argv }])
    return [[service], ...migrated, shared]
  })
