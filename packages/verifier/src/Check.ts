/** A repository's own commands, run on a copy, with a result for each test where the runner can give one. */
import { attempt, temporaryFolder } from "@coder/host/Disk"
import { type Isolation, type Outcome, Sandbox } from "@coder/host/Sandbox"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { join } from "shlex"
import { findingsReport } from "./internal/reports/findings.js"
import { diagnose } from "./internal/testing/command/broken.js"
import { collect, crashIn, merge } from "./internal/testing/command/collect.js"
import { findingsIn } from "./internal/testing/command/findings.js"
import * as Hooks from "./internal/testing/command/hooks.js"
import * as Words from "./internal/testing/command/words.js"
import type { Options as RunOptions } from "./internal/workspace/run.js"
import { isRed } from "./Results.js"
import { projects } from "./Runners.js"
import { wanted } from "./Selection.js"
import { readTraces, tracing } from "./Trace.js"
import { VerifierError } from "./Verifier.js"
import type { Copy } from "./Workspace.js"

/** One test of a run. A file or package that did not load or compile is one result with status `load-error`. */
export interface TestResult {
  /** The whole id, the same from run to run. */
  readonly id: string
  readonly status: "passed" | "failed" | "skipped" | "load-error"
  /** The file or package folder that holds it, relative to the copy, where the runner says. */
  readonly file?: string | undefined
  /** Bounded failure text. */
  readonly message?: string | undefined
  /** Set on a result that stands for a whole run, which ended without a report. */
  readonly wholeRun?: boolean | undefined
}

/** What a linter or compiler said of one place. */
export interface Finding {
  /** The file and the words, so it stays the same when lines shift. */
  readonly id: string
  /** Relative to the copy. */
  readonly file: string
  readonly line: number
  /** After one that is `fatal`, such as a syntax error, the tool may have left others unsaid. */
  readonly severity: "warning" | "error" | "fatal"
  /** It starts with `file:line: `. */
  readonly message: string
}

/** The ways in which a command can be unable to work. */
export type Breakage =
  "no-tests" | "missing-program" | "not-executable" | "bad-arguments" | "missing-dependency" | "reporter-crashed"

/** The lines of one function that a traced test ran. */
export interface Executed {
  /** Relative to the copy. */
  readonly file: string
  /** Counted from 1. */
  readonly lines: ReadonlyArray<number>
  /** Whether they ran in a statement of the test that failed. */
  readonly failed: boolean
  /** How many of the project's functions lay between the test and this one. */
  readonly depth: number
}

/** How one command went. */
export interface Result extends Outcome {
  readonly argv: ReadonlyArray<string>
  /** Whose structured report was read, such as `pytest`, `junit` or `go+jest`. Null when there is only the exit code. */
  readonly runner: string | null
  /** Null when there is only the exit code. */
  readonly tests: ReadonlyArray<TestResult> | null
  /** The places that its output finds fault with, if it failed and no test did. They never decide a pass. */
  readonly findings?: ReadonlyArray<Finding> | undefined
  /** Why the command itself cannot work whatever the code says: no such program, a bad flag, a missing script, no tests. */
  readonly broken: string | null
  /** Which kind of reason `broken` gives. */
  readonly breakage?: Breakage | undefined
  readonly isolation: Isolation
  /** What the tests of {@link Options.trace} ran. */
  readonly executed?: ReadonlyArray<Executed> | undefined
}

/** A test that an earlier run of the same command reported, or without an `id` all the tests of its `file`. */
export type Selected = { readonly [Key in "id" | "file" | "status"]?: TestResult[Key] | undefined }

/** Options of {@link run}. */
export interface Options {
  readonly timeout: Duration.DurationInput
  /** Tests whose lines to record, where their language can. That slows them, so do not judge by such a run. */
  readonly trace?: ReadonlyArray<Pick<TestResult, "id" | "file">> | undefined
  /** Leaves out the other tests, as far as the runner can. They may be reported as skipped, and the exit code says little. */
  readonly only?: ReadonlyArray<Selected> | undefined
}

/**
 * Runs one of the user's commands on a copy. A command that fails is a result, not an error. Judge it by `exitCode`
 * and `tests` together: a run that was cut short can exit with 0, and then its unfinished tests have failed.
 *
 * @example Check.run(copy, ["npm", "test"], { timeout: "5 minutes" })
 */
export const run = (
  copy: Copy,
  argv: ReadonlyArray<string>,
  options: Options
): Effect.Effect<Result, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    if (!argv[0]) return yield* new VerifierError({ reason: "config", message: "A command must name a program." })
    const sandbox = yield* Sandbox
    const isolation = yield* sandbox.isolation
    const folders = { standIns: yield* temporaryFolder("programs"), reports: yield* temporaryFolder("reports") }
    const started = yield* attempt("prepare a check", () => Fs.statSync(folders.reports).ctimeMs)
    const { trace } = options
    const seenAt = isolation === "namespaces" ? copy.origin.directory : copy.directory
    const hooked = yield* Hooks.install(argv, folders, sandbox.options.env ?? [], wanted(options.only ?? [], seenAt))
    const printed = findingsReport()
    const asCheck: RunOptions = {
      timeout: options.timeout,
      env: { ...hooked.env, ...(trace && tracing(trace, folders.reports, hooked.env)) },
      readable: hooked.readable,
      writable: [folders.reports],
      onLine: printed.line,
      merged: true,
      isCheck: true
    }
    const outcome = yield* copy.run(hooked.argv, asCheck)

    const ended = { argv, outcome, directory: copy.directory, seenAt }
    const runs = yield* attempt("read the test reports", () => collect(ended, folders.reports, started))
    const diagnosis = diagnose(ended, runs, crashIn(folders.reports))
    const tests = merge(runs, outcome, diagnosis !== undefined)?.map((test) => ({
      ...test,
      file: test.file && (Path.relative(seenAt, Path.resolve(seenAt, test.file)) || "."),
      message: test.message?.replaceAll(seenAt + Path.sep, "")
    }))
    const runner = tests ? [...new Set(runs.map((each) => each.runner))].join("+") : null
    const noises = projects.flatMap(({ commands }) => commands.noise ?? [])
    const output = noises.reduce((text, noise) => text.replace(noise, ""), outcome.output)
    const outputBytes = outcome.outputBytes - (Buffer.byteLength(outcome.output) - Buffer.byteLength(output))
    const broken = diagnosis ? { broken: diagnosis.message, breakage: diagnosis.kind } : { broken: null }
    const traced = trace && { executed: yield* attempt("read a trace", () => readTraces(folders.reports, seenAt)) }
    const isUnexplained = outcome.exitCode > 0 && !outcome.timedOut && !diagnosis && !tests?.some(isRed)
    const findings = isUnexplained ? findingsIn(copy, printed) : []
    return {
      ...outcome,
      ...traced,
      ...(findings.length > 0 && { findings }),
      output,
      outputBytes,
      argv,
      runner,
      tests: tests ?? null,
      ...broken,
      isolation
    }
  }).pipe(Effect.scoped)

/** Splits a command that a user wrote as one string. Quotes work as in a shell; operators such as `&&` are refused. */
export const words = (command: string): Either.Either<ReadonlyArray<string>, VerifierError> => Words.words(command)

/** A command as a user would type it. {@link words} reads it back. */
export const display = (argv: ReadonlyArray<string>): string => join(argv)
