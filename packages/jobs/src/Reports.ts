/** The JSON that results share. Fields may be added, but never renamed or removed. */
import { option } from "@coder/host/Spelling"
import type { Attempt } from "@coder/ladder/Attempt"
import { spanAttributes, type Usage } from "@coder/ladder/Budget"
import type * as Ladder from "@coder/ladder/Ladder"
import * as Verdict from "@coder/verifier/Verdict"
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { sumAll } from "effect/Number"
import * as Schema from "effect/Schema"
import { describe, ErrorReport } from "./Errors.js"
import type * as Search from "./Search.js"

/** `failing` names every case; this many also come with their messages. */
const FAILURES_DETAILED = 50

const Ids = Schema.Array(Schema.String)
const Figure = Schema.NullOr(Schema.Number)

export const UsageReport = Schema.Struct({ input_tokens: Figure, output_tokens: Figure, cost_usd: Figure })

const Concern = Schema.Struct({ kind: Schema.String, file: Schema.String, line: Schema.Number, message: Schema.String })

export const Concerns = Schema.Array(Concern).annotations({
  description: "Signs that code which passed may not do the job"
})

export const ReviewItems = Schema.Array(
  Schema.Struct({
    id: Schema.String,
    ...Concern.fields,
    before: Schema.optional(Schema.String),
    after: Schema.optional(Schema.String)
  })
)

export const Counts = Schema.Struct({ passed: Schema.Number, failed: Schema.Number, skipped: Schema.Number })
export const FailureReport = Schema.Struct({ id: Schema.String, kind: Schema.String, message: Schema.String })

export const VerdictReport = Schema.Struct({
  passed: Schema.NullOr(Schema.Boolean).annotations({
    description: "Null when nothing was checked, or the result needs review"
  }),
  failing: Ids,
  version: Schema.Literal(1),
  tests: Counts,
  isolation: Schema.NullOr(Schema.String),
  failures: Schema.Array(FailureReport),
  warnings: Schema.Array(Schema.String),
  // Always written, but results that the first release stored have none.
  concerns: Schema.optional(Concerns),
  review: Schema.optional(ReviewItems).annotations({
    description: "What the user must look at. Only they can accept it"
  }),
  accepted: Schema.optional(ReviewItems),
  untested: Schema.optional(Ids).annotations({ description: "Of a change: the source files that no check loaded" })
})
export type VerdictReport = typeof VerdictReport.Type

export const AttemptReport = Schema.Struct({
  id: Schema.Number,
  rung: Schema.String,
  parent: Schema.NullOr(Schema.Number),
  delegate: Schema.String,
  status: Schema.String,
  failing: Ids,
  error: Schema.optional(Schema.String)
})

export const SearchReport = Schema.Struct({
  ...VerdictReport.fields,
  rung: Schema.String,
  gens_spent: Schema.Number,
  candidates_tried: Schema.Number,
  note: Schema.String,
  unverified: Schema.optional(Schema.String).annotations({
    description:
      "Why passed is null: no-commands, no-tests, no-evidence, own-tests-only, drafts-not-accepted or needs-review"
  }),
  stopped: Schema.optional(Schema.String).annotations({
    description: "Why more budget would not help: contradiction or unmendable"
  }),
  usage: UsageReport,
  by_delegate: Schema.Array(
    Schema.Struct({ delegate: Schema.String, gens_spent: Schema.Number, usage: UsageReport })
  ).annotations({ description: "What each delegate spent, in the order that they were tried" }),
  attempts: Schema.Array(AttemptReport),
  elapsed_ms: Schema.Number,
  error: Schema.optional(ErrorReport)
})
export type SearchReport = typeof SearchReport.Type

/** Whose tests a result of `solve` or `fix` rests on. Results that the first release stored have neither field. */
export const Evidence = Schema.Struct({
  evidence: Schema.optional(Schema.NullOr(Schema.String)).annotations({
    description: "given: the user's tests judged it. drafted: tests that a model wrote did. Null: none showed anything"
  }),
  suspect_tests: Schema.optional(Ids).annotations({
    description: "Drafted tests against which separate candidates agree"
  })
})

/** Results that the first release stored have none. */
export const RunId = Schema.optional(Schema.NullOr(Schema.String)).annotations({
  description: "The run's record, for coder show and --resume. Null if none was kept"
})

export const NO_USAGE: typeof UsageReport.Type = { input_tokens: null, output_tokens: null, cost_usd: null }

const sum = (figures: ReadonlyArray<number | null>): number | null =>
  figures.reduce((total, figure) => (figure === null ? total : (total ?? 0) + figure), null)

export const totalUsage = (spenders: ReadonlyArray<{ readonly usage: Usage }>): typeof UsageReport.Type => ({
  input_tokens: sum(spenders.map(({ usage }) => usage.inputTokens)),
  output_tokens: sum(spenders.map(({ usage }) => usage.outputTokens)),
  cost_usd: sum(spenders.map(({ usage }) => usage.costUsd))
})

/** The tokens and the money, where they are known. */
export const usageWords = ({
  input_tokens,
  output_tokens,
  cost_usd
}: typeof UsageReport.Type): ReadonlyArray<string> => [
  ...(input_tokens === null ? [] : [`${input_tokens} + ${output_tokens ?? 0} tokens`]),
  ...(cost_usd === null ? [] : [`$${cost_usd.toFixed(4)}`])
]

export const byDelegate = (attempts: ReadonlyArray<Attempt<unknown>>): SearchReport["by_delegate"] =>
  Arr.dedupe(attempts.map(({ delegate }) => delegate)).map((delegate) => {
    const own = attempts.filter((attempt) => attempt.delegate === delegate)
    return { delegate, gens_spent: own.length, usage: totalUsage(own) }
  })

export const verdictReport = (verdict: Verdict.Verdict | undefined): VerdictReport => ({
  passed: verdict === undefined || verdict.needsReview === true ? null : verdict.passed,
  failing: verdict === undefined || verdict.needsReview === true ? [] : Verdict.failing(verdict),
  version: 1,
  tests: verdict?.tests ?? { passed: 0, failed: 0, skipped: 0 },
  isolation: verdict?.isolation ?? null,
  failures: (verdict === undefined || verdict.needsReview === true ? [] : verdict.failures)
    .slice(0, FAILURES_DETAILED)
    .map(({ id, kind, message }) => ({ id, kind, message })),
  warnings: verdict?.warnings ?? [],
  concerns: verdict?.concerns ?? [],
  review: verdict?.review ?? [],
  accepted: verdict?.accepted ?? [],
  ...(verdict?.untested && { untested: verdict.untested })
})

export const attemptReport = (attempt: Attempt<unknown>): typeof AttemptReport.Type => ({
  id: attempt.id,
  rung: attempt.rung,
  parent: attempt.parent,
  delegate: attempt.delegate,
  status: attempt.status,
  failing: verdictReport(attempt.verdict).failing,
  ...(attempt.error === undefined ? {} : { error: attempt.error.message })
})

/** What the searches of one job spent together, with their attempts numbered through. */
export const spending = (searches: ReadonlyArray<Ladder.Result<unknown>>, elapsedMs: number) => {
  let offset = 0
  const attempts = searches.flatMap((search) => {
    const before = offset
    offset += search.attempts.at(-1)?.id ?? 0
    return search.attempts.map(attemptReport).map((attempt) => ({
      ...attempt,
      id: attempt.id + before,
      parent: attempt.parent === null ? null : attempt.parent + before
    }))
  })
  return {
    gens_spent: sumAll(searches.map((search) => search.gensSpent)),
    candidates_tried: sumAll(searches.map((search) => search.candidatesTried)),
    usage: totalUsage(searches),
    by_delegate: byDelegate(searches.flatMap((search) => search.attempts)),
    attempts,
    elapsed_ms: Math.round(elapsedMs)
  }
}

/** What models said against the tests, each reason once. */
export const contradictions = (attempts: ReadonlyArray<Attempt<unknown>>): ReadonlyArray<string> => [
  ...new Set(attempts.flatMap(({ error }) => (error?.reason === "contradiction" ? error.message : [])))
]

/** A budget is only a cap, which someone who raised it may not expect. */
export const unspentBudget = ({ unspent = 0 }: Search.Result<unknown>): ReadonlyArray<string> =>
  unspent === 0
    ? []
    : [
        `the ladder ended with ${unspent} of the budget's generations unused. ${option("strategy")} adaptive spends them all`
      ]

export const searchReport = (result: Search.Result<unknown>): SearchReport => {
  const { passed: _, ...verdict } = verdictReport(result.verdict)
  return {
    passed: result.passed,
    rung: result.rung,
    gens_spent: result.gensSpent,
    candidates_tried: result.candidatesTried,
    note: result.note,
    ...(result.passed === null && { unverified: result.verdict?.needsReview === true ? "needs-review" : "no-tests" }),
    ...(result.stopped && { stopped: result.stopped }),
    ...verdict,
    warnings: [...verdict.warnings, ...contradictions(result.attempts), ...unspentBudget(result)],
    usage: totalUsage([result]),
    by_delegate: byDelegate(result.attempts),
    attempts: result.attempts.map(attemptReport),
    elapsed_ms: Math.round(Duration.toMillis(result.elapsed)),
    ...(result.error === undefined ? {} : { error: describe(result.error) })
  }
}

/** The result of a command that ended with an error and nothing else to show. */
export const failureReport = (
  error: ErrorReport,
  spent = { generations: 0, candidates: 0 }
): SearchReport & { readonly error: ErrorReport } => ({
  ...verdictReport(undefined),
  passed: false,
  rung: "none",
  gens_spent: spent.generations,
  candidates_tried: spent.candidates,
  note: error.message,
  usage: NO_USAGE,
  by_delegate: [],
  attempts: [],
  elapsed_ms: 0,
  error
})

const POLICY_REPAIRS = new Set(["protected-file", "out-of-scope", "too-large", "tests-weakened", "concern"])

/** Whether the patch of a fix broke the rules, as opposed to failing the checks. */
export const isRefused = ({ repair }: { readonly repair: { readonly kind: string } | null }): boolean =>
  POLICY_REPAIRS.has(repair?.kind ?? "")

/** Gives a job its span, which carries the verdict and what was spent. */
export const traced =
  (name: string) =>
  <A extends Pick<SearchReport, "passed"> & Partial<Pick<SearchReport, "usage">>, E, R>(
    job: Effect.Effect<A, E, R>
  ): Effect.Effect<A, E, R> =>
    job.pipe(
      Effect.tap(({ passed, usage = NO_USAGE }) => {
        const spent = { inputTokens: usage.input_tokens, outputTokens: usage.output_tokens, costUsd: usage.cost_usd }
        return Effect.annotateCurrentSpan({ ...spanAttributes(spent), "coder.passed": passed === true })
      }),
      Effect.withSpan(name)
    )
