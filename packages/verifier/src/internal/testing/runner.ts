/** What a language supplies to have one module tested. */
import type { Command } from "@coder/host/Sandbox"
import type { PlatformError } from "@effect/platform/Error"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Either from "effect/Either"
import type { Scope } from "effect/Scope"
import type { Result } from "../../Results.js"
import type { Options, Solution, Suite } from "../../Suite.js"
import type { Concern, Failure, Verdict } from "../../Verdict.js"
import { VerifierError } from "../../Verifier.js"
import type { ReportStream } from "../reports/result.js"

/** Work on files and processes. */
export type Step<A> = Effect.Effect<A, VerifierError | PlatformError, FileSystem>

/** A step that holds something for the scope. */
export type ScopedStep<A> = Effect.Effect<A, VerifierError | PlatformError, FileSystem | Scope>

/** What the tests showed of one candidate. */
export interface Run {
  readonly results: ReadonlyArray<Result>
  readonly warnings: ReadonlyArray<string>
  /** Those that only a run can show. */
  readonly concerns?: ReadonlyArray<Concern> | undefined
}

/** A test runner, set up for one suite that it found sound. */
export interface Runner {
  /** `round` counts the runs of this candidate before this one. Each has other seeds. */
  readonly run: (candidate: string, round?: number) => ScopedStep<Run>
  /** How many more runs a candidate that passed must pass, since chance or the order of a hash table may have helped it. */
  readonly reruns: (candidate: string) => number
  /** Holds whatever makes candidates quick, such as a warm worker. */
  readonly keepWarm?: ScopedStep<void>
  /** The failure of a candidate with which no test failed, and none passed. */
  readonly nothingPassed: Omit<Failure, "kind">
}

/** The report of one test process. A running test that has printed nothing has no message. */
export interface Report extends ReportStream<Result> {
  /** False while the runner itself is starting, which is no fault of the candidate. */
  readonly ready: () => boolean
  /** Whether the last test was reached, shown by a mark that the candidate is not told. */
  readonly complete: () => boolean
  /** What the process printed outside any test. */
  readonly remarks: () => string
  /** The values of the notes of one name, where the reporter is ours. */
  readonly notes?: (name: string) => ReadonlyArray<string>
}

/** One test process, ready to start. */
export interface Launch {
  readonly command: Omit<Command, "timeout" | "onLine">
  readonly report: Report
}

/** Prepares a process that runs every test but those named. */
export type Launcher = (except: ReadonlyArray<string>) => Step<Launch>

/** One candidate's turn. */
export interface Job {
  readonly candidate: string
  /** An empty folder of its own. */
  readonly directory: string
  /** A random word, valid inside an identifier. */
  readonly mark: string
  readonly compileTimeout: Duration.Duration
}

/** How to build and start one suite's tests. `programRunner` makes a {@link Runner} of it. */
export interface TestProgram {
  /** The name of the test file, which is also the id of a failure that belongs to no one test. */
  readonly testsName: string
  /** What joins the id of a test to that of its subtest. */
  readonly separator: string
  /** Solutions that implement nothing. The tests are first tried on each, until one fails. */
  readonly stubs: ReadonlyArray<string>
  /** The fault that the last stub's verdict shows, if any. A string is a fault of the tests. */
  readonly diagnose: (verdict: Verdict) => string | VerifierError | undefined
  /** Why a candidate's source would spoil the tests, if it would. */
  readonly refusal: (candidate: string) => string | undefined
  /** Matches code that goes through a hash table whose order differs from one process to the next. */
  readonly unordered?: RegExp
  /** What the notes of a run that passed show. */
  readonly concerns?: (notes: (name: string) => ReadonlyArray<string>) => ReadonlyArray<Concern>
  /** Writes and compiles. Left is the compiler's complaint. */
  readonly build: (job: Job) => Step<Either.Either<Launcher, string>>
}

/** How one module is tested in a language. */
export interface Module {
  /** Matches a line that marks tests as written in this language. */
  readonly sign: RegExp
  /** Where languages share a sign: whether these tests are in this one. */
  readonly accepts?: (tests: string) => boolean
  /** What the tests call their solution. */
  readonly solution: (suite: Suite) => Solution
  /** The toolchain's name and version. Absent where the choice of toolchain depends on the suite. */
  readonly version?: Effect.Effect<string, VerifierError>
  /** Sets up the runner, and fails with `tests-broken` if the tests could judge no candidate. */
  readonly prepare: (options: Options) => ScopedStep<Runner>
  /** Whether `prepare` itself installs nothing until the sandbox has a level, and so may start while that is chosen. */
  readonly checksSandbox?: boolean
  /** Equal text for candidates that these tests cannot tell apart. */
  readonly fingerprint?: (tests: string, candidate: string) => string
}
