/** The closing lines of a command. */
import { abridged } from "@coder/host/Text"
import { type SearchReport, usageWords, type VerdictReport } from "@coder/jobs/Reports"
import { describe } from "@coder/syntax/Concerns"
import type { Failure } from "@coder/verifier/Verdict"
import { reviewLines } from "./items.js"
import { errorLine, paint, plain, plural } from "./style.js"

const FAILURES_SHOWN = 10
const MESSAGES_SHOWN = 3

/** Names the failing cases, and says why for the first few. */
export const failureLines = (failures: ReadonlyArray<Pick<Failure, "id" | "message">>): ReadonlyArray<string> => [
  ...failures.slice(0, FAILURES_SHOWN).flatMap(({ id, message }, index) => {
    const told = index >= MESSAGES_SHOWN || failures[index - 1]?.message === message
    return [`  ${plain(id)}`, ...(told ? [] : [plain(message.trimEnd()).replaceAll(/^/gm, "      ")])]
  }),
  ...abridged(
    failures.map(({ id }) => id),
    FAILURES_SHOWN
  )
    .slice(FAILURES_SHOWN)
    .map((more) => `  ${more}`)
]

export const verdictWord = (
  { passed, review = [] }: Pick<VerdictReport, "passed" | "review">,
  stream?: NodeJS.WriteStream
): string => {
  if (passed === null) return paint("yellow", review.length > 0 ? "NEEDS REVIEW" : "UNVERIFIED", stream)
  return passed ? paint("green", "PASSED", stream) : paint("red", "FAILED", stream)
}

/** The warnings, without those that an item says again. */
export const warningsBesideItems = ({ warnings, review = [], accepted = [] }: VerdictReport): ReadonlyArray<string> => {
  const told = new Set([...review, ...accepted].map(describe))
  return warnings.filter((warning) => !told.has(warning))
}

const spent = ({ gens_spent, usage }: Pick<SearchReport, "gens_spent" | "usage">): string =>
  [plural(gens_spent, "generation"), ...usageWords(usage)].join(", ")

const delegateLines = ({ by_delegate }: SearchReport): ReadonlyArray<string> =>
  by_delegate.length > 1 ? by_delegate.map((one) => `  ${plain(one.delegate)}: ${spent(one)}`) : []

const spending = ({ elapsed_ms, isolation, ...report }: SearchReport): string =>
  [
    spent(report),
    `${(elapsed_ms / 1000).toFixed(1)} s`,
    ...(isolation === null ? [] : [`isolation: ${isolation}`])
  ].join(", ")

/** The verdict of a search, what it cost, and what still fails. */
export const searchSummary = (report: SearchReport): ReadonlyArray<string> => [
  ...warningsBesideItems(report).map((warning) => `${paint("yellow", "warning:")} ${plain(warning)}`),
  `${verdictWord(report)}: ${report.error !== undefined && report.rung === "none" ? "no candidate" : plain(report.note)} (${spending(report)})`,
  ...delegateLines(report),
  ...failureLines(report.failures),
  ...reviewLines(report.review ?? []),
  ...(report.error === undefined ? [] : [errorLine(report.error.message)])
]
