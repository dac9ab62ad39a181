import * as Errors from "@coder/jobs/Errors"
import * as Effect from "effect/Effect"
import { find } from "../config/file.js"
import * as Trust from "../config/trust.js"
import { Exit } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { plain } from "../render/style.js"
import type * as usage from "../usage.js"

export const trust = (flags: FlagsOf<typeof usage.trust>): Handler =>
  Effect.gen(function* () {
    const file = yield* find(flags)
    if (file === undefined)
      return yield* Errors.config("there is no coder.yaml here or above. Run this in the project's folder.")
    const risks = Trust.risks(file)
    if (risks.length > 0) yield* Trust.accept(file)
    return {
      json: { version: 1, path: file.path, trusted: true, allows: risks },
      text:
        risks.length === 0
          ? `${plain(file.path)} asks for nothing that needs accepting.\n`
          : `${Trust.describe(file)}\nAccepted, until the file changes.\n`,
      exitCode: Exit.verified
    }
  })
