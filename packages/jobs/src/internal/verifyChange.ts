/** `coder verify --base`: the difference between a commit and the folder, judged. */
import * as Referee from "@coder/referee/Referee"
import * as Verification from "@coder/sentinel/Verification"
import * as Commits from "@coder/verifier/Commits"
import type { VerifierError } from "@coder/verifier/Verifier"
import { withPython } from "@coder/verifier/WithPython"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import * as Errors from "../Errors.js"
import type { Argv } from "../Inputs.js"
import type { JobError } from "../JobError.js"
import { defaultCommand } from "./defaultCommand.js"
import * as Checkpoint from "./verifyCheckpoint.js"
import { judged, type VerifyReport, verifyReport, wanting } from "./verifyReport.js"
import { concluded } from "./verifySummary.js"

interface Job {
  readonly changed: Snapshot
  readonly commit: Commits.Commit
  readonly commands: ReadonlyArray<Argv>
  readonly python: string | undefined
  readonly timeout: Duration.Duration
  readonly allow: ReadonlyArray<string>
  readonly strict: boolean
  readonly checkpoint: string | undefined
}

export const verifyChange = (job: Job): Effect.Effect<VerifyReport, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { changed, commit, checkpoint } = job
    const committed = yield* Commits.snapshotAt(changed, commit)
    const base = checkpoint === undefined ? committed : yield* Checkpoint.restore(checkpoint, committed)
    const commands =
      job.commands.length > 0
        ? job.commands
        : [withPython(yield* defaultCommand(base, Errors.nothingToVerify), job.python)]
    const allow = job.allow.map((path) => (Path.isAbsolute(path) ? Path.relative(changed.directory, path) : path))
    const ruling = yield* Referee.judge({ ...job, base, commands, allow })
    const { results, verdict, redToGreen, testChanges, untested } = ruling
    const checks = {
      ...verifyReport(Verification.fromResults(results)),
      base: commit.id,
      red_to_green: redToGreen,
      test_changes: testChanges,
      untested
    }
    if (verdict === undefined) return wanting(checks, ruling.wants)
    if (verdict.passed && checkpoint !== undefined) yield* Checkpoint.save(checkpoint, committed, changed)
    return concluded(judged(checks, verdict), `coder verify --base ${commit.id.slice(0, 12)}`)
  })
