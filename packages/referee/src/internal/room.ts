/** When two runs may go side by side. */
import { Sandbox } from "@coder/host/Sandbox"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { availableParallelism } from "node:os"
import type { Running } from "./hearing.js"

/** These builds use every core as it is, and a second copy would compile the project again. */
const COMPILED = /(^|\/)(go\.mod|Cargo\.toml|pom\.xml|build\.gradle(\.kts)?)$/

/** Whether there is a core for a second run, and the two can share no port and no file. */
export const hasRoom = (snapshot: Snapshot): Running<boolean> =>
  Effect.gen(function* () {
    const sandbox = yield* Sandbox
    const { network = false, ports = [], writable = [] } = sandbox.options
    if (availableParallelism() < 2 || network || ports.length + writable.length > 0) return false
    return (
      (yield* sandbox.isolation) === "namespaces" && !(yield* snapshot.files).some(({ path }) => COMPILED.test(path))
    )
  })
