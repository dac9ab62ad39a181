/** One search for a module, and the holdout tests on what it found. */
import * as Source from "@coder/delegates/Source"
import type { Budget } from "@coder/ladder/Budget"
import type * as Ladder from "@coder/ladder/Ladder"
import type { Proposer } from "@coder/ladder/Proposer"
import { putToUser } from "@coder/verifier/Doubts"
import * as Language from "@coder/verifier/Language"
import * as Verdict from "@coder/verifier/Verdict"
import { type Verifier, VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { describe } from "../Errors.js"
import { LanguageName } from "../Inputs.js"
import { Evidence, SearchReport, searchReport, verdictReport } from "../Reports.js"
import * as Search from "../Search.js"
import { Flag, Text } from "../Values.js"
import { type Delegate, type Delegates, isModel } from "./agent.js"
import { readSupport } from "./support.js"

export const SolveInput = Schema.Struct({
  task: Text,
  /** The source of the tests that the model sees and must pass. Without it the result is unverified. */
  tests: Schema.optional(Text),
  /** Where they came from. Its base name appears in test ids, and installed packages are sought from there. */
  testsFile: Schema.optional(Text),
  /** The source of tests to run once on the result, which no model sees. */
  holdout: Schema.optional(Text),
  holdoutFile: Schema.optional(Text),
  /** Files and folders to copy beside the tests. */
  support: Schema.optional(Schema.Array(Text)),
  /** Default: told from the tests. */
  language: Schema.optional(LanguageName),
  solutionName: Schema.optional(Text),
  python: Schema.optional(Text),
  /** A candidate that passes with a concern or a review item fails instead, and the search goes on. */
  strict: Schema.optional(Flag),
  search: Search.field
})

export const SolveReport = Schema.Struct({
  ...SearchReport.fields,
  ...Evidence.fields,
  drafted_tests: Schema.optional(Schema.NullOr(Schema.String)),
  solution: Schema.NullOr(Schema.String),
  holdout: Schema.NullOr(Schema.Struct({ passed: Schema.Boolean, failing: Schema.Array(Schema.String) }))
})
export type SolveReport = typeof SolveReport.Type

export interface Solved {
  readonly report: SolveReport
  /** The search itself, with every candidate. */
  readonly result: Ladder.Result<string>
}

export const sourceProposer = (
  delegate: Delegate,
  subject: Omit<Source.Options, "model">
): Proposer<string, FileSystem> =>
  isModel(delegate) ? Source.proposer({ ...subject, model: delegate }) : delegate.source(subject)

export const inHoldout = ({ reason, message }: VerifierError) =>
  new VerifierError({ reason, message: `holdout tests: ${message}` })

/** Adds the holdout tests' verdict on `solution` to a report. */
export const withHoldout = <Report extends SolveReport>(
  report: Report,
  holdout: Verifier<string, FileSystem>,
  solution: string
): Effect.Effect<Report, never, FileSystem> =>
  Effect.match(holdout.verify(solution), {
    onFailure: (error): Report => ({ ...report, passed: false, error: describe(inHoldout(error)) }),
    onSuccess: (verdict): Report => ({
      ...report,
      // No model saw these tests, so none can have written code to fit them.
      holdout: { passed: Verdict.isGreen(verdict), failing: verdictReport(verdict).failing },
      ...(Verdict.isGreen(verdict) || report.passed === false
        ? {}
        : {
            passed: false,
            unverified: undefined,
            review: [],
            note: `${report.note}, but it fails the holdout tests`,
            failures: verdictReport(verdict).failures
          })
    })
  })

/** Puts a best candidate that needs review to the user. */
const reviewed = (result: Search.Result<string>): Effect.Effect<Search.Result<string>> =>
  result.verdict?.needsReview === true
    ? Effect.map(putToUser(result.verdict), (verdict) => ({
        ...result,
        verdict,
        ...(verdict.passed && { passed: true, note: "solved, with its review items accepted" })
      }))
    : Effect.succeed(result)

/** Runs the job under the budget in force. It fails only when nothing has been spent. */
export const solve = (
  job: typeof SolveInput.Type,
  delegates: Delegates
): Effect.Effect<Solved, VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const { task, support, python } = job
    const visible = job.tests === undefined ? undefined : { tests: job.tests, testsFile: job.testsFile }
    const hidden = job.holdout === undefined ? undefined : { tests: job.holdout, testsFile: job.holdoutFile }
    const known = visible ?? hidden ?? { tests: "" }
    const language = job.language ?? Language.detect(known)
    const common = { language, solutionName: job.solutionName, support, python }
    const solutionName = Language.solution({ ...common, ...known }).name

    const verifier = visible && Language.verifier({ ...common, ...visible, task, strict: job.strict })
    const holdout = hidden && Language.verifier({ ...common, ...hidden })
    yield* Effect.mapError(holdout?.preflight ?? Effect.void, inHoldout)

    const subject = { tests: visible?.tests, language, solutionName, support: yield* readSupport(support) }
    const proposer = (delegate: Delegate) => sourceProposer(delegate, subject)
    const result = yield* Effect.flatMap(Search.search({ task, proposer, verifier }, job.search, delegates), reviewed)

    const report = {
      ...searchReport(result),
      evidence: visible === undefined ? null : "given",
      drafted_tests: null,
      solution: result.candidate ?? null,
      holdout: null
    }
    if (holdout === undefined || result.candidate === undefined) return { report, result }
    return { report: yield* withHoldout(report, holdout, result.candidate), result }
  }).pipe(Effect.scoped)
