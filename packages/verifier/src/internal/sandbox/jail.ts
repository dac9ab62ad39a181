/** Runs one command through assets/python/jail. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import type { Command, Isolation, Options, Outcome } from "../../Sandbox.js"
import { VerifierError } from "../../Verifier.js"
import * as Environment from "./environment.js"
import { follow, stopped } from "./outcome.js"
import * as Policy from "./policy.js"
import * as Python from "./python.js"
import * as Tree from "./tree.js"

export interface Jail {
  readonly python: string
  readonly level: Isolation
  readonly options: Options
}

const Report = Schema.parseJson(
  Schema.Union(
    Schema.Struct({ code: Schema.Int, stopped: Schema.NullOr(Schema.String) }),
    Schema.Struct({ error: Schema.String })
  )
)

export const run = ({ level, options, python }: Jail, command: Command): Effect.Effect<Outcome, VerifierError> =>
  Effect.gen(function* () {
    const failure = (why: string): VerifierError =>
      new VerifierError({
        reason: "runner",
        message: `The ${level} sandbox could not run ${command.argv[0] ?? "an empty command"}: ${why.trim()}`
      })
    if (command.argv.length === 0) return yield* failure("name a program.")

    const policy = Policy.at(level, options, command)
    const tree = yield* Tree.start({
      argv: Python.script(python, "launcher"),
      cwd: "/",
      env: Python.environment(),
      extraPipes: 1,
      stop: ({ stdin }) => stdin.end()
    })
    const env = { ...Environment.scrubbed(options), ...command.env }
    tree.stdin.write(
      `${JSON.stringify({ policy, argv: command.argv, env, split: command.onLine !== undefined && !command.merged })}\n`
    )
    const chunks: Array<Buffer> = []
    tree.pipes[0]?.on("data", (chunk: Buffer) => chunks.push(chunk))

    const outcome = yield* follow(tree, command, policy.limits)
    if (outcome.timedOut) return outcome
    const report = yield* Effect.mapError(Schema.decode(Report)(Buffer.concat(chunks).toString()), () =>
      failure(`its launcher ended with ${outcome.exitCode}. ${outcome.output.slice(-2000)}`)
    )
    if ("error" in report) return yield* failure(report.error)
    return report.stopped === null
      ? { ...outcome, exitCode: Math.max(report.code, -1) }
      : stopped(outcome, report.stopped)
  }).pipe(Effect.scoped)
