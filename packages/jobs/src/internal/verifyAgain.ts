/** `verify` when nothing has changed since its last answer, which it then gives without a snapshot or a check. */
import { orUndefined } from "@coder/host/Disk"
import { Accepted } from "@coder/verifier/Doubts"
import * as Memory from "@coder/verifier/Memory"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import * as Fs from "node:fs"
import * as Path from "node:path"
import type { VerifyReport } from "./verifyReport.js"

interface Job {
  readonly directory: string
  readonly checkpoint?: string | undefined
  readonly fresh?: boolean | undefined
}

/** A shell sets these anew for each command. */
const OF_SHELL = ["_", "SHLVL", "PWD", "OLDPWD"]

/** Any variable may be one that a test goes without, so all count. */
const keyOf = (job: Job) =>
  Effect.map(Accepted, (accepted) => [
    "verify",
    { ...Struct.omit(job, "fresh"), directory: Path.resolve(job.directory) },
    [...accepted],
    Object.entries(process.env)
      .filter(([name]) => !OF_SHELL.includes(name))
      .toSorted(([a], [b]) => a.localeCompare(b)),
    orUndefined(() => job.checkpoint && Fs.readFileSync(job.checkpoint, "base64"))
  ])

/** An error, a timeout and a want are for the user to mend outside the project, where no stamp may show it. */
const isAboutTheCode = ({ error, commands, review = [] }: VerifyReport): boolean =>
  error === undefined && !commands.some(({ timed_out }) => timed_out) && !review.some(({ kind }) => kind === "withheld")

/** The last answer to this job if nothing has changed since, and otherwise that of `verify`, which must rest on its folder. */
export const onlyIfChanged =
  (job: Job) =>
  <E, R>(verify: Effect.Effect<VerifyReport, E, R>): Effect.Effect<VerifyReport, E, R> =>
    Effect.gen(function* () {
      const before = yield* keyOf(job)
      const known = yield* Memory.recall<VerifyReport>(before)
      if (known !== undefined) return { ...known, remembered: true }
      const report = yield* verify
      if (!isAboutTheCode(report)) return report
      const gist =
        report.passed === true ? undefined : JSON.stringify([report.failing, report.review?.map(({ id }) => id)])
      // A pass moves the checkpoint, and the next job starts from there. What was said of the change is not to be said again.
      const after = yield* keyOf(job)
      const hasRemarks = [report.concerns, report.accepted].some((all = []) => all.length > 0)
      if (hasRemarks && JSON.stringify(after) !== JSON.stringify(before)) return report
      yield* Memory.keep(after, report, { sources: yield* Memory.ofJob, gist })
      return report
    }).pipe(Memory.during(job))
