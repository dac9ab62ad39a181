/** `coder verify` with no base: the checks, which show nothing if their runners ran no test. */
import type { Verification } from "@coder/sentinel/Verification"
import { settle } from "@coder/verifier/Doubts"
import { nothingRan } from "@coder/verifier/NothingRan"
import * as Effect from "effect/Effect"
import { judged, type VerifyReport, verifyReport } from "./verifyReport.js"
import { concluded } from "./verifySummary.js"

export const checksAlone = (ran: Verification, strict: boolean): Effect.Effect<VerifyReport> =>
  Effect.gen(function* () {
    const report = verifyReport(ran)
    const { tests } = report
    const review = ran.passed ? nothingRan(ran.results) : []
    if (review.length === 0) return report
    const verdict = yield* settle({ passed: true, tests, failures: [] }, { concerns: [], review }, strict)
    return concluded(judged(report, verdict), "coder verify")
  })
