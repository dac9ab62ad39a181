/** `coder verify --base`: the difference between a commit and the folder, judged. */
import { abridged } from "@coder/host/Text"
import * as Referee from "@coder/referee/Referee"
import * as Sentinel from "@coder/sentinel/Sentinel"
import * as Verification from "@coder/sentinel/Verification"
import * as Commits from "@coder/verifier/Commits"
import type { Verdict } from "@coder/verifier/Verdict"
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
import { verdictReport } from "../Reports.js"
import { defaultCommand } from "./defaultCommand.js"
import { type VerifyReport, verifyReport } from "./verifyReport.js"

interface Job {
  readonly changed: Snapshot
  readonly commit: Commits.Commit
  readonly commands: ReadonlyArray<Argv>
  readonly python: string | undefined
  readonly timeout: Duration.Duration
  readonly allow: ReadonlyArray<string>
  readonly strict: boolean
}

const SHOWN_TESTS = 20

/** One more block, so that the last line of the output is still the verdict. */
const block = (verdict: Verdict, redToGreen: ReadonlyArray<string>, { id }: Commits.Commit): string => {
  const argv = ["coder", "verify", "--base", id.slice(0, 12)]
  if (!verdict.passed) {
    const tests = { ...verdict.tests, failed: verdict.failures.length }
    return Verification.fromVerdict({ ...verdict, tests }, { commands: [argv] }).text
  }
  const lines = [
    `The base's own checks pass on the new code. Red to green: ${redToGreen.length}`,
    ...abridged(redToGreen, SHOWN_TESTS).map((test) => `  ${test}`)
  ]
  return Sentinel.render({ command: argv.join(" "), exitCode: 0, output: lines.join("\n") })
}

export const verifyChange = (job: Job): Effect.Effect<VerifyReport, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { changed, commit } = job
    const base = yield* Commits.snapshotAt(changed, commit)
    const commands =
      job.commands.length > 0
        ? job.commands
        : [withPython(yield* defaultCommand(base, Errors.nothingToVerify), job.python)]
    const allow = job.allow.map((path) => (Path.isAbsolute(path) ? Path.relative(changed.directory, path) : path))
    const { results, verdict, redToGreen } = yield* Referee.judge({ ...job, base, commands, allow })
    const checks = { ...verifyReport(Verification.fromResults(results)), base: commit.id, red_to_green: redToGreen }
    if (verdict === undefined) return checks
    const { failing, failures, warnings } = verdictReport(verdict)
    return {
      ...checks,
      passed: verdict.passed,
      failing,
      failures,
      warnings: [...checks.warnings, ...warnings],
      concerns: verdict.concerns ?? [],
      output: `${checks.output}\n\n${block(verdict, redToGreen, commit)}`
    }
  })
