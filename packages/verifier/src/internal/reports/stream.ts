import type { TestResult } from "../testing/command/result.js"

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
