/** `coder verify` with no base: the checks, which show nothing if they ran no test, an old build, or without what they need. */
import * as Runs from "@coder/referee/Runs"
import * as Wants from "@coder/referee/Wants"
import * as Verification from "@coder/sentinel/Verification"
import { settle } from "@coder/verifier/Doubts"
import { nothingRan } from "@coder/verifier/NothingRan"
import * as Unbuilt from "@coder/verifier/Unbuilt"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Argv } from "../Inputs.js"
import { judged, type VerifyReport, verifyReport, wanting } from "./verifyReport.js"
import { concluded } from "./verifySummary.js"

interface Job {
  readonly snapshot: Snapshot
  readonly commands: ReadonlyArray<Argv>
  readonly timeout: Duration.Duration
  readonly strict: boolean
}

export const verifyChecks = (job: Job): Effect.Effect<VerifyReport, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { snapshot, commands, timeout, strict } = job
    const suspects = yield* Unbuilt.suspects(snapshot)
    const watch = [...suspects, ...(yield* Wants.watched(snapshot))]
    const { results } = yield* Runs.runner({ commands, timeout, watch }).fresh(snapshot, Runs.fails)
    const ran = Verification.fromResults(results)
    const wants = yield* Wants.of(snapshot, ran.results, { timeout })
    const report = verifyReport(ran)
    if (!ran.passed) return wanting(report, wants)
    const unbuilt = yield* Unbuilt.review(snapshot, ran.results, suspects)
    const review = [...nothingRan(ran.results), ...wants.map(Wants.itemOf), ...unbuilt]
    if (review.length === 0) return report
    const verdict = yield* settle({ passed: true, tests: report.tests, failures: [] }, { concerns: [], review }, strict)
    return concluded(judged(report, verdict), "coder verify")
  })
