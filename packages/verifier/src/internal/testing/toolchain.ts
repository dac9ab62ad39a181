/** The user's compilers and package managers. */
import * as Host from "@coder/host/Host"
import { runnerError, type VerifierError } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { excerpt } from "../reports/excerpt.js"

/** A program that is sought on `PATH`. */
export interface Program {
  readonly name: string
  /** A sentence on how to get it. */
  readonly cure: string
}

/** The error for a toolchain that cannot be used, with how to get one that can. */
export const unusable = (program: Program, cause: string): VerifierError => runnerError(`${cause} ${program.cure}`)

/** The program's path. */
export const locate = (program: Program): Effect.Effect<string, VerifierError> =>
  Effect.flatMap(
    Host.which(program.name),
    Option.match({
      onNone: () => unusable(program, `\`${program.name}\` was not found on PATH.`),
      onSome: Effect.succeed
    })
  )

/** Asks a toolchain about itself. */
export const query = (
  program: Program,
  args: ReadonlyArray<string>,
  env?: Host.Command["env"]
): Effect.Effect<string, VerifierError> =>
  Effect.gen(function* () {
    const result = yield* Host.run({ argv: [yield* locate(program), ...args], env, timeout: "1 minute" })
    if (result.exitCode !== 0)
      return yield* unusable(program, `\`${program.name}\` does not work: ${excerpt(result.stderr)}\n`)
    return result.stdout.toString().trim()
  })

/** The output of a step that had to succeed. `what` completes "Could not ...". */
export const outputOf = (what: string, result: Host.Result): Effect.Effect<string, VerifierError> =>
  result.exitCode === 0
    ? Effect.succeed(result.stdout.toString())
    : runnerError(`Could not ${what}:\n${excerpt(result.stderr)}`)

/** Runs a step that fetches or builds trusted code, outside the sandbox. */
export const provision = (what: string, command: Host.Command): Effect.Effect<string, VerifierError> =>
  Effect.flatMap(Host.run({ ...command, timeout: "10 minutes" }), (result) => outputOf(what, result))

/** The name of a program's file on this platform. */
export const executable = (name: string): string => (process.platform === "win32" ? `${name}.exe` : name)
