/** A repository's own commands, run on a copy, with a result for each test where the runner can give one. */
import { attempt, temporaryFolder } from "@coder/host/Disk"
import { Sandbox, type Served } from "@coder/host/Sandbox"
import { configError, type VerifierError } from "@coder/host/VerifierError"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import type * as Scope from "effect/Scope"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { join } from "shlex"
import { findingsReport } from "./internal/reports/findings.js"
import type { Result, Selected, TestResult } from "./internal/reports/result.js"
import { diagnose } from "./internal/testing/command/broken.js"
import { collect, crashIn, findingsIn, loadedIn, merge } from "./internal/testing/command/collect.js"
import * as Hooks from "./internal/testing/command/hooks.js"
import * as Words from "./internal/testing/command/words.js"
import type { Copy } from "./internal/workspace/handles.js"
import type { Options as RunOptions } from "./internal/workspace/run.js"
import { isRed } from "./Results.js"
import { projects } from "./Runners.js"
import { wanted } from "./Selection.js"
import { readTraces, tracing } from "./Trace.js"

export {
  type TestResult,
  type Finding,
  type Breakage,
  type Executed,
  type Result,
  type Selected
} from "./internal/reports/result.js"

/** Options of {@link run}. */
export interface Options {
  readonly timeout: Duration.DurationInput
  /** Tests whose lines to record, where their language can. That slows them, so do not judge by such a run. */
  readonly trace?: ReadonlyArray<Pick<TestResult, "id" | "file">> | undefined
  /** Files of the copy, to learn which of them the command opens. */
  readonly watch?: ReadonlyArray<string> | undefined
  /** Leaves out the other tests, as far as the runner can. They may be reported as skipped, and the exit code says little. */
  readonly only?: ReadonlyArray<Selected> | undefined
  /** What {@link serve} has started for it. */
  readonly services?: ReadonlyArray<Served> | undefined
  /** Fills `sought` with the hidden files that it looks for, which slows it. */
  readonly traceFiles?: boolean | undefined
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
    if (!argv[0]) return yield* configError("A command must name a program.")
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
      watch: options.watch,
      services: options.services,
      traceFiles: options.traceFiles,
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
    const loaded = loadedIn(folders.reports, [seenAt, copy.directory])
    return {
      ...outcome,
      ...traced,
      ...(loaded.length > 0 && { loaded }),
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

/** Starts a server on a copy, for the scope. It gives the command's result instead if `port` never takes a connection. */
export const serve = (
  copy: Copy,
  argv: ReadonlyArray<string>,
  port: number,
  options: Pick<Options, "timeout" | "services">
): Effect.Effect<Served | Result, VerifierError, Scope.Scope> =>
  Effect.gen(function* () {
    const started = yield* copy.serve(argv, port, options)
    if ("socket" in started) return started
    return { ...started, argv, runner: null, tests: null, broken: null, isolation: yield* (yield* Sandbox).isolation }
  })

const SHOWN_OUTPUT = 3000

/** How a command ended, with the end of what it printed. */
export const ending = (result: Result): string => {
  const how = result.timedOut ? "timed out" : `exited with ${result.exitCode}`
  return `${display(result.argv)} ${how}\n${result.output.slice(-SHOWN_OUTPUT)}`.trim()
}

/** Splits a command that a user wrote as one string. Quotes work as in a shell; operators such as `&&` are refused. */
export const words = (command: string): Either.Either<ReadonlyArray<string>, VerifierError> => Words.words(command)

/** A command as a user would type it. {@link words} reads it back. */
export const display = (argv: ReadonlyArray<string>): string => join(argv)
