/** A task that asks for one module. */
import type { Budget } from "@coder/ladder/Budget"
import * as Language from "@coder/verifier/Language"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { check } from "../../Check.js"
import { verdictReport } from "../../Reports.js"
import { Text } from "../../Values.js"
import type { Delegates } from "../agent.js"
import * as Secrets from "../secrets.js"
import { solve, SolveInput, withHoldout } from "../solve.js"
import { onReference, type Outcome, type Tried, withCandidates } from "./outcome.js"

export const Input = Schema.Struct({
  ...SolveInput.fields,
  tests: Text,
  /** A solution that is known to be right. No model sees it. */
  reference: Schema.optional(Text)
})
type Job = typeof Input.Type

export const attempt = (job: Job, delegates: Delegates): Effect.Effect<Tried, VerifierError, Budget | FileSystem> =>
  Effect.map(solve(job, delegates), ({ report, result }) => ({
    outcome: { ...report, attempts: withCandidates(result.attempts, (source) => source) },
    search: result
  })).pipe(Secrets.masked(Secrets.inModule(job), delegates))

export const judge = (job: Job, solution: string): Effect.Effect<Outcome, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const [elapsed, verdict] = yield* Effect.timed(check(solution, job))
    const judged = verdictReport(verdict)
    const elapsed_ms = Math.round(Duration.toMillis(elapsed))
    const report = { ...judged, ...onReference(judged, solution), solution, elapsed_ms }
    if (job.holdout === undefined) return report
    const holdout = Language.verifier({ ...job, tests: job.holdout, testsFile: job.holdoutFile })
    return yield* withHoldout(report, holdout, solution)
  }).pipe(Effect.scoped)
