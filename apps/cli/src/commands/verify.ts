import * as Errors from "@coder/jobs/Errors"
import * as Verify from "@coder/jobs/Verify"
import * as Commits from "@coder/verifier/Commits"
import * as Effect from "effect/Effect"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler, Outcome } from "../launch.js"
import { errorLine, forStdout, paint, plain } from "../render/style.js"
import type * as usage from "../usage.js"
import { stopHook } from "./stopHook.js"

type Flags = FlagsOf<typeof usage.verify>

const check = (given: ReadonlyArray<string>, flags: Flags) =>
  Effect.gen(function* () {
    const { proof, dir: directory = "." } = flags
    const commit = flags.base === undefined ? undefined : yield* Commits.resolve(directory, flags.base)
    const settings = yield* Settings.load(flags, commit)
    // A proof has its own commands, so the config's do not count.
    const commands = proof === undefined ? yield* Settings.commands(settings, given) : given
    // A hook fires in every project, so it runs only what somebody chose.
    if (flags.hook && commands.length === 0) return yield* Errors.nothingToVerify()
    const job = {
      directory,
      commands,
      proof,
      python: settings.python,
      timeout: settings.verifyTimeout,
      base: commit?.id,
      allow: flags.allow,
      strict: settings.strict,
      reportFolder: flags.report
    }
    return yield* Effect.provide(Verify.run(job), Settings.layer(settings))
  })

const outcome = (report: Verify.Result): Outcome => ({
  json: report,
  text: report.output === "" ? "" : forStdout(`${report.output}\n`),
  summary: [
    ...report.warnings.map((warning) => `${paint("yellow", "warning:")} ${plain(warning)}`),
    ...(report.error === undefined ? [] : [errorLine(report.error.message)])
  ],
  exitCode: exitCode(report)
})

export const verify = (given: ReadonlyArray<string>, flags: Flags): Handler => {
  if (flags.hook) return stopHook(flags, (dir) => check(given, { ...flags, dir }))
  return Effect.map(check(given, flags), outcome)
}
