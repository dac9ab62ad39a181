/** Solves a task that came with no tests, by having them drafted first. */
import type { Budget } from "@coder/ladder/Budget"
import * as Language from "@coder/verifier/Language"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { describe } from "../../Errors.js"
import { spending } from "../../Reports.js"
import type { Delegates } from "../agent.js"
import { inHoldout, solve, type SolveReport, sourceProposer } from "../solve.js"
import type { Input } from "../solveInput.js"
import { readSupport } from "../support.js"
import { after, draftTests } from "./drafting.js"
import { moduleDrafts } from "./module.js"
import { draftedNote, noDraftReport, suspectReport, suspects } from "./report.js"

export const solveWithDrafts = (
  job: typeof Input.Type,
  delegates: Delegates
): Effect.Effect<SolveReport, VerifierError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const started = yield* Clock.currentTimeMillis
    const elapsed = Effect.map(Clock.currentTimeMillis, (now) => now - started)
    const { task, support, python } = job
    const hidden = { tests: job.holdout ?? "", testsFile: job.holdoutFile }
    const language = job.language ?? Language.detect(hidden)
    const { name } = Language.solution({ ...hidden, language, solutionName: job.solutionName })
    const common = { language, solutionName: job.holdout === undefined ? (job.solutionName ?? name) : name }
    if (job.holdout !== undefined) {
      const holdout = Language.verifier({ ...common, ...hidden, support, python })
      yield* Effect.mapError(holdout.preflight ?? Effect.void, inHoldout)
    }

    const proposer = sourceProposer(delegates.model, {
      ...common,
      draftTests: true,
      support: yield* readSupport(support)
    })
    const subject = moduleDrafts({ ...common, task, support, python }, proposer)
    const { searches, frozen } = yield* draftTests(subject, job.acceptDrafts === true)
    const nothing = { ...noDraftReport(searches, yield* elapsed), drafted_tests: null, solution: null, holdout: null }
    if (frozen === undefined) return nothing

    const { tests, accepted } = frozen
    const solved = yield* Effect.either(solve({ ...job, ...common, tests }, delegates).pipe(after(searches)))
    if (Either.isLeft(solved)) {
      // Exit 2 promises that nothing was spent.
      const error = { ...describe(solved.left), kind: "runner" }
      return { ...nothing, note: error.message, drafted_tests: tests, error }
    }
    const { report, result } = solved.right
    return {
      ...report,
      ...spending([...searches, result], yield* elapsed),
      ...suspectReport(report, suspects([result])),
      ...(report.passed === true && !accepted && { passed: null, unverified: "drafts-not-accepted" }),
      note: report.passed === true ? draftedNote(report.note, accepted) : `${report.note} (the tests were drafted)`,
      evidence: "drafted",
      drafted_tests: tests
    }
  }).pipe(Effect.scoped)
