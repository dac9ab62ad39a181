/** The `verify` tool: the configured commands, run in order on a sandboxed copy and reported as blocks. */
import { abridged } from "@coder/host/Text"
import * as Check from "@coder/verifier/Check"
import * as Checks from "@coder/verifier/Checks"
import { isRed } from "@coder/verifier/Results"
import { instruction, type Verdict } from "@coder/verifier/Verdict"
import { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Sentinel from "./Sentinel.js"

/** The name and description under which to offer {@link run} to a model. It takes no arguments. */
export const tool: { readonly name: string; readonly description: string } = {
  name: "verify",
  description:
    "Runs this project's configured checks on the files as they are now, stopping at the first failure. " +
    "It takes no arguments. The last line is the verdict. Call it after your last change."
}

/** A judgement, with the text to show for it. Act on `passed`, never on the text. */
export interface Report {
  readonly passed: boolean
  /** `VERIFY_RESULT` blocks. */
  readonly text: string
}

/** The report of {@link run}. */
export interface Verification extends Report {
  /** The commands that ran. Only the last can have failed. */
  readonly results: ReadonlyArray<Check.Result>
}

/** Options of {@link run}. */
export interface Options {
  /** Each is an argv. */
  readonly commands: ReadonlyArray<ReadonlyArray<string>>
  /** For each command. Default: 5 minutes. */
  readonly timeout?: Duration.DurationInput | undefined
}

const redTests = ({ tests }: Check.Result): ReadonlyArray<Check.TestResult> => (tests ?? []).filter(isRed)

const succeeded = (result: Check.Result): boolean => result.exitCode === 0 && redTests(result).length === 0

const block = (result: Check.Result): string => {
  const [red] = result.exitCode === 0 ? redTests(result) : []
  const why = red && `exited with 0, but by the runner's report ${red.id.slice(0, 500)} failed or never finished`
  const note = result.timedOut ? "\n(timed out)" : why === undefined ? "" : `\n(${why})`
  return Sentinel.render({
    command: Check.display(result.argv),
    // The format cannot say FAIL with code 0.
    exitCode: red === undefined ? result.exitCode : -1,
    output: result.output + note,
    outputBytes: result.outputBytes + Buffer.byteLength(note)
  })
}

/** Reports commands that have already run, up to the first that failed. Having run none is not a pass. */
export const fromResults = (all: ReadonlyArray<Check.Result>): Verification => {
  const failedAt = all.findIndex((result) => !succeeded(result))
  const results = failedAt === -1 ? all : all.slice(0, failedAt + 1)
  return { passed: failedAt === -1 && all.length > 0, text: results.map(block).join("\n\n"), results }
}

/**
 * Runs the commands on one fresh copy of `snapshot`, stopping at the first failure. A command passes if it exits 0
 * and its test runner, where one reports, names no failure.
 *
 * @example Verification.run(snapshot, { commands: [["pytest", "-q"]] })
 */
export const run = (
  snapshot: Snapshot,
  { commands, timeout = "5 minutes" }: Options
): Effect.Effect<Verification, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    if (commands.length === 0) {
      return yield* new VerifierError({ reason: "config", message: "there is nothing to verify: give a command" })
    }
    const stopAfter = (result: Check.Result): boolean => !succeeded(result)
    const { results } = yield* Checks.run(snapshot, { commands, timeout, fresh: true, stopAfter })
    return fromResults(results)
  }).pipe(Effect.scoped, Effect.withSpan("coder.verification"))

const SHOWN_FAILURES = 4
const FAILURE_CHARS = 800

/**
 * Reports a verifier's verdict on the commands as one block, for checks that ask more or less than "every command
 * exits 0". Its exit code, 0 or 1, is the verdict's.
 */
export const fromVerdict = (
  { passed, tests, failures }: Verdict,
  { commands = [] }: Partial<Pick<Options, "commands">> = {}
): Report => {
  const shown = failures.map(({ id, message }) => {
    const half = FAILURE_CHARS / 2
    const cut = message.length > FAILURE_CHARS ? `${message.slice(0, half)}\n…\n${message.slice(-half)}` : message
    return `FAILED ${id}\n${cut}\n`
  })
  const counts = `tests: ${tests.passed} passed, ${tests.failed} failed, ${tests.skipped} skipped`
  const output = [instruction(failures), ...abridged(shown, SHOWN_FAILURES), counts].join("\n").trimStart()
  const command = commands.map(Check.display).join(" && ") || tool.name
  return { passed, text: Sentinel.render({ command, exitCode: passed ? 0 : 1, output }) }
}
