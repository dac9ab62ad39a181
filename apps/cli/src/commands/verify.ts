import * as Verify from "@coder/jobs/Verify"
import * as Commits from "@coder/verifier/Commits"
import * as Effect from "effect/Effect"
import { acceptLines, asking } from "../acceptance.js"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler, Outcome } from "../launch.js"
import { reviewLines } from "../render/items.js"
import { errorLine, forStdout, paint, plain } from "../render/style.js"
import type * as usage from "../usage.js"
import { type Run, stopHook } from "./stopHook.js"

type Flags = FlagsOf<typeof usage.verify>

const check = (flags: Flags, { commit, settings, ...run }: Run) =>
  Verify.run({
    ...run,
    proof: flags.proof,
    python: settings.python,
    timeout: settings.verifyTimeout,
    base: commit?.id,
    allow: flags.allow,
    fresh: flags.fresh,
    strict: settings.strict,
    reportFolder: flags.report
  }).pipe(Effect.provide(Settings.lazyLayer(settings)))

const outcome = (report: Verify.Result): Outcome => {
  const { review = [] } = report
  return {
    json: report,
    text: report.output === "" ? "" : forStdout(`${report.output}\n`),
    summary: [
      ...(report.remembered === true
        ? ["Nothing has changed since this answer, so no check ran. --fresh runs them."]
        : []),
      ...Verify.otherWarnings(report).map((warning) => `${paint("yellow", "warning:")} ${plain(warning)}`),
      ...(review.length === 0 ? [] : ["", paint("bold", Verify.headline(report)), ...reviewLines(review)]),
      ...Verify.cure(report).map(plain),
      ...acceptLines(report),
      ...(report.error === undefined ? [] : [errorLine(report.error.message)])
    ],
    exitCode: exitCode(report)
  }
}

export const verify = (given: ReadonlyArray<string>, flags: Flags): Handler =>
  flags.hook
    ? stopHook(given, flags, (run) => check(flags, run))
    : Effect.gen(function* () {
        const { dir: directory = "." } = flags
        const commit = flags.base === undefined ? undefined : yield* Commits.resolve(directory, flags.base)
        const settings = yield* Settings.load(flags, commit)
        // A proof has its own commands, so the config's do not count.
        const commands = flags.proof === undefined ? yield* Settings.commands(settings, given) : given
        return outcome(
          yield* asking(flags.accept, (accept) => check(flags, { directory, commit, settings, commands, accept }))
        )
      })
