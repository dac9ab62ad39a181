/** What a result says when its tests were drafted. */
import { isJudged } from "@coder/ladder/Attempt"
import type * as Ladder from "@coder/ladder/Ladder"
import type { Failure } from "@coder/verifier/Verdict"
import * as Arr from "effect/Array"
import { describe } from "../../Errors.js"
import { type SearchReport, spending, verdictReport } from "../../Reports.js"

type Searches = ReadonlyArray<Ladder.Result<unknown>>

/** The result of a job that got no usable tests, and so asked for no code. */
export const noDraftReport = (searches: Searches, elapsedMs: number): SearchReport & { readonly evidence: null } => {
  const last = searches.at(-1)
  const attempt = last?.attempts.at(-1)
  const why = attempt?.verdict?.failures[0]?.message ?? attempt?.error?.message ?? "the budget allowed no generation"
  return {
    ...verdictReport(undefined),
    passed: false,
    rung: "none",
    note: `no draft of the tests was usable: ${why.split("\n", 1).join("")}`,
    failures: verdictReport(attempt?.verdict).failures,
    evidence: null,
    ...spending(searches, elapsedMs),
    ...(last?.error === undefined ? {} : { error: describe(last.error) })
  }
}

/** Equal for candidates that fail the same tests with the same values, wherever their own lines lie. */
const signature = (failures: ReadonlyArray<Pick<Failure, "id" | "message">>): string =>
  JSON.stringify(
    failures.map(({ id, message }) => [id, message.replace(/0x[\da-f]+|(?<=\.\w+):\d+|\b[\d.]+m?s\b/g, "")])
  )

interface Drafted {
  readonly isDrafted: (id: string) => boolean
  /** How they fail before any change. Candidates that change nothing of it agree on nothing. */
  readonly before: ReadonlyArray<Pick<Failure, "id" | "message">>
}

/** The drafted tests against which two fresh drafts agree. A repair does not count: it keeps most of its parent. */
export const suspects = (searches: Searches, drafted?: Drafted): ReadonlyArray<string> => {
  const verdicts = searches
    .flatMap(({ attempts }) => attempts)
    .filter(isJudged)
    .filter(({ parent, rung }) => parent === null && rung !== "fusion")
    .map(({ verdict }) => verdict)
    .filter(({ failures, tests }) => failures.length <= Math.max(1, tests.passed))
    .filter(({ failures }) =>
      failures.every(({ id, kind }) => (kind === "assertion" || kind === "error") && drafted?.isDrafted(id) !== false)
    )
  const agreed = Object.entries(Arr.groupBy(verdicts, ({ failures }) => signature(failures))).filter(
    ([key, alike]) => alike.length >= 2 && key !== signature(drafted?.before ?? [])
  )
  return Arr.dedupe(agreed.flatMap(([, [{ failures }]]) => failures.map(({ id }) => id)))
}

export const suspectReport = (report: Pick<SearchReport, "warnings">, ids: ReadonlyArray<string>) => ({
  suspect_tests: ids,
  warnings: [
    ...report.warnings,
    ...ids.map((id) => `The drafted test ${id} is suspect: separate candidates agree against it. It was kept; check it`)
  ]
})

/** The note of a search that passed drafted tests. */
export const draftedNote = (note: string, accepted: boolean): string =>
  accepted ? `${note}, on drafted tests` : "it passes drafted tests that nobody accepted"
