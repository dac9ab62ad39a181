/** Writes a patch that passed to the user's folder, if it passes there too. */
import { listed } from "@coder/host/Text"
import * as Executor from "@coder/patch-units/Executor"
import { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Logger from "effect/Logger"
import * as LogLevel from "effect/LogLevel"
import { programs } from "../Inputs.js"
import type { Request } from "./execute.js"
import type { FixReport } from "./fixReport.js"
import { PROOF_FILES } from "./proof.js"
import { snapshotWithoutReport } from "./reportFolder.js"

/** The folder may change again while it is checked. */
const MOST_CHECKS = 3

const conflict = (why: string) =>
  new VerifierError({ reason: "conflict", message: `Nothing was written, because the folder ${why}` })

/** Ends once the folder is one on which the patch has passed. It runs nothing if the folder has not changed. */
const passOnFolder = ({ job, snapshot }: Request, result: Executor.Result) =>
  Effect.gen(function* () {
    let passedOn = snapshot.tree
    for (let checks = 0; ; checks++) {
      const now = yield* snapshotWithoutReport(snapshot.directory, job.reportFolder, PROOF_FILES, {
        programs: programs(job)
      }).pipe(
        // The first snapshot gave the same warnings.
        Logger.withMinimumLogLevel(LogLevel.Error)
      )
      if (now.tree === passedOn) return
      if (checks === MOST_CHECKS) {
        return yield* conflict("keeps changing. If a program writes to it, list those files in .gitignore.")
      }
      if (checks === 0) yield* Effect.logInfo("The folder has changed. Running the checks on it with the patch.")
      const objections = yield* Effect.mapError(Executor.checkOn(now, result), (error) =>
        error.reason === "conflict"
          ? conflict("changed meanwhile, and the patch no longer fits. Merge it by hand, or run again.")
          : error
      )
      if (objections.length > 0) {
        const red = listed(
          objections.map(({ id }) => id),
          3
        )
        return yield* conflict(`changed meanwhile, and with the patch it now fails ${red}. Run again.`)
      }
      passedOn = now.tree
    }
  }).pipe(Effect.scoped)

export const apply = (
  report: FixReport,
  work: Request,
  result: Executor.Result
): Effect.Effect<FixReport, never, FileSystem> =>
  Effect.match(Effect.zipRight(passOnFolder(work, result), work.snapshot.writeBack(result.patch)), {
    onSuccess: () => ({ ...report, applied: true }),
    onFailure: ({ reason, message }) => ({
      ...report,
      error: { kind: reason === "conflict" ? reason : "write", message }
    })
  })
