/** How to get a result for each test out of a user's command, and how to tell that the command cannot work. */
import type { Outcome } from "@coder/host/Sandbox"
import type { Breakage, Selected, TestResult } from "../internal/reports/result.js"

export interface Commands {
  /** Lines of `sh` to run before a program on `PATH`, by its name. They may `exec` something else in its place. */
  readonly standIns?: Readonly<Record<string, string>>
  /** Rewrites a command that starts one of this language's programs, and returns any other as it is. */
  readonly argv?: (argv: ReadonlyArray<string>) => ReadonlyArray<string>
  /** Variables that load hooks. `users` gives what the user lets through, which must be added to and not replaced. */
  readonly env?: (users: (name: string) => ReadonlyArray<string>, only: ReadonlyArray<Wanted>) => Variables
  /** Variables with which these tests write `*.trace` files in `folder` (see `Trace.ts`). Undefined for others' tests. */
  readonly tracing?: (
    tests: ReadonlyArray<Pick<TestResult, "id" | "file">>,
    folder: string,
    env: Variables
  ) => Variables | undefined
  /** Whether the hook of this runner can leave out the tests other than this one. */
  readonly selects?: (runner: string, test: Selected) => boolean
  /** The hooks' own files. */
  readonly readable?: ReadonlyArray<string>
  /** By the runner that a hook announced (see `assets/node/checks/runs.cjs`). */
  readonly readers?: Readonly<Record<string, Reader>>
  /** Corrects or adds to a command's runs. Where no hook saw any, they are its JUnit XML, with the runner `junit`. */
  readonly amend?: (runs: ReadonlyArray<Run>, command: Ended) => ReadonlyArray<Run>
  /** What its programs say when they cannot start their work. These never decide a pass. */
  readonly complaints?: ReadonlyArray<Complaint>
  /** Matches a finding that keeps its tool from looking further, such as a syntax error. */
  readonly fatal?: RegExp
  /** Matches an argument that asks for a pass without a test. */
  readonly allowsNoTests?: RegExp
  /** Matches the lines of output that only our hooks cause. It must be global. */
  readonly noise?: RegExp
}

/** A test to run without the others. Hooks find a JSON list of these in the file that `CODER_ONLY` names. */
export interface Wanted {
  /** Absent when all of the file is wanted. */
  readonly id?: string | undefined
  /** Absolute, as the command sees it. */
  readonly file?: string | undefined
}

/** A pattern for a line of output, what it shows, and a cure if the usual one for that kind does not fit. */
export type Complaint = readonly [pattern: RegExp, kind: Breakage, cure?: string]

export interface Ended {
  readonly argv: ReadonlyArray<string>
  readonly outcome: Outcome
  /** The command's folder, as this process sees it. The command could have left links in it. */
  readonly directory: string
  /** The same, as the command saw it. */
  readonly seenAt: string
}

/** What a hook left of one run. */
export interface Report extends Ended {
  /** Where the runner started. */
  readonly cwd: string
  /** The name of the package under test, if the hook gave one. */
  readonly module?: string | undefined
  /** The whole report, or the file beside it that has this extension. */
  readonly text: (extension?: string) => string
  readonly eachLine: (take: (line: string) => void) => void
}

/** Undefined if the runner was asked for no tests. */
export type Reader = (report: Report) => Omit<Run, "runner"> | undefined

/** One run of a test runner. */
export interface Run {
  readonly runner: string
  /** Files are absolute, or relative to the command's folder. Undefined if the runner ended without a report. */
  readonly tests: ReadonlyArray<TestResult> | undefined
  /** What the runner said, if it refused its arguments. */
  readonly refusal?: string | undefined
  /** Its results may only echo a complaint about the command, so they do not show that the command works. */
  readonly mayNotHaveStarted?: boolean | undefined
  /** It exits with an error when it finds no tests. */
  readonly failsWhenEmpty?: boolean | undefined
}

export type Variables = Readonly<Record<string, string>>
