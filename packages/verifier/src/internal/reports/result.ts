/** What running tests and commands shows. */
import type { Isolation, Outcome } from "@coder/host/Sandbox"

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

/** An ignored file that may have been built from the source. */
export interface Output {
  /** From the top of the repository. */
  readonly path: string
  /** `machine` code and a `bundle` may come from any source of their kind. A `text` comes from a file of its own name. */
  readonly kind: "machine" | "bundle" | "text"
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
  /** Those of the watched files that it opened. */
  readonly opened?: ReadonlyArray<string> | undefined
  /** Files and folders outside the project that it loaded, where its language says. */
  readonly loaded?: ReadonlyArray<string> | undefined
  /** The ignored builds that it loaded just as the user's folder has them. */
  readonly stale?: ReadonlyArray<Output> | undefined
  /** What the tests of {@link Options.trace} ran. */
  readonly executed?: ReadonlyArray<Executed> | undefined
}

/** A test that an earlier run of the same command reported, or without an `id` all the tests of its `file`. */
export type Selected = { readonly [Key in "id" | "file" | "status"]?: TestResult[Key] | undefined }

/** The default message of a test that started, printed nothing and never ended. */
export const UNFINISHED = "It did not finish."

/** A report that arrives among a command's output, and is read line by line so that it is never held whole. */
export interface ReportStream<Result = TestResult> {
  /** Takes a line, and says whether a test started, paused or ended with it. */
  readonly line: (text: string, stream: "stdout" | "stderr") => boolean
  /** The results so far. A test that started and did not end has failed, with `unfinished` if it printed nothing. */
  readonly results: (unfinished?: string) => ReadonlyArray<Result>
  /** The innermost tests that are running now. */
  readonly running: () => ReadonlyArray<string>
}

/** Runners let two tests share a name. Numbering the later ones keeps one from hiding another. */
export const distinct = <A extends { readonly id: string }>(results: ReadonlyArray<A>): ReadonlyArray<A> => {
  const seen = new Map<string, number>()
  return results.map((result) => {
    const count = (seen.get(result.id) ?? 0) + 1
    seen.set(result.id, count)
    return count === 1 ? result : { ...result, id: `${result.id} #${count}` }
  })
}

/** An id as its runner gave it. */
export const unnumbered = (id: string): string => id.replace(/ #\d+$/, "")
