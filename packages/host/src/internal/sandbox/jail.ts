/** Runs one command through assets/python/jail. */
import * as Effect from "effect/Effect"
import * as Environment from "../../Environment.js"
import * as Policy from "../../JailPolicy.js"
import * as Launcher from "../../Launcher.js"
import { runnerError, type VerifierError } from "../../VerifierError.js"
import { absolute } from "./home.js"
import { observations } from "./observations.js"
import { follow, stopped } from "./outcome.js"
import type { Isolation, Options, Outcome, Serving } from "./terms.js"

export interface Jail {
  readonly python: string
  readonly level: Isolation
  readonly options: Options
}

export const run = ({ level, options, python }: Jail, command: Serving): Effect.Effect<Outcome, VerifierError> =>
  Effect.gen(function* () {
    const failure = (why: string): VerifierError =>
      runnerError(`The ${level} sandbox could not run ${command.argv[0] ?? "an empty command"}: ${why.trim()}`)
    if (command.argv.length === 0) return yield* failure("name a program.")

    const observe = { readOnly: (command.readable ?? []).map(absolute), files: command.traceFiles ?? false }
    const policy = { ...Policy.at(level, options, command), observe }
    const env = { ...Environment.scrubbed(options), ...command.env }
    const split = command.onLine !== undefined && !command.merged
    const launched = yield* Launcher.launch(python, { policy, argv: command.argv, env, split })

    const ending = yield* follow(launched, command, policy.limits)
    const report = launched.report()
    const outcome = {
      ...ending,
      ...(report !== undefined && "seen" in report && report.seen && observations(report.seen))
    }
    if (outcome.timedOut) return outcome
    if (report === undefined)
      return yield* failure(`its launcher ended with ${outcome.exitCode}. ${launched.complaints()}`)
    if ("error" in report) return yield* failure(report.error)
    return report.stopped === null
      ? { ...outcome, exitCode: Math.max(report.code, -1) }
      : stopped(outcome, report.stopped)
  }).pipe(Effect.scoped)
