/** Whether the user has accepted that tested code runs unconfined. */
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { attempt } from "../../Disk.js"
import { setting, stateDirectory } from "../../Setting.js"
import { configError, type VerifierError } from "../../VerifierError.js"
import type { Options } from "./terms.js"

const CURE =
  "To accept that, run `coder doctor` on a terminal once, set `sandbox: { require: process }` in coder.yaml " +
  "or in Sandbox.layer, or set CODER_ISOLATION=process. Otherwise use Linux with python3, or a Linux container."

/** Fails unless the `process` level is accepted. `why` says what keeps the stronger levels from working. */
export const ensure = (options: Options, why: string): Effect.Effect<void, VerifierError> =>
  Effect.gen(function* () {
    if (options.require === "process" || (yield* setting("CODER_ISOLATION")) === "process") return
    const answer = Path.join(yield* stateDirectory, "unconfined-accepted")
    if (Fs.existsSync(answer)) return
    const danger = `There is no sandbox here: ${why}. Tested code could read, change or delete your files, and use the network.`
    if (options.ask === undefined || !(yield* options.ask(danger))) {
      return yield* configError(`${danger} ${CURE}`)
    }
    yield* attempt(`remember your answer in ${answer}`, () => {
      Fs.mkdirSync(Path.dirname(answer), { recursive: true })
      Fs.writeFileSync(answer, "coder may run tested code with no sandbox. Delete this file to be asked again.\n")
    }).pipe(Effect.catchAll(({ message }) => Effect.logWarning(message)))
  })
