/** Runs the tests against a placeholder, to find their faults and their cases. */
import { option } from "@coder/host/Spelling"
import { testsBroken } from "@coder/host/VerifierError"
import * as Effect from "effect/Effect"
import type { Step } from "../../../internal/testing/runner.js"
import type { Tests } from "./job.js"
import type { Launch } from "./launch.js"
import { earlyEnd, limitsInSeconds, runJob } from "./process.js"

/** The cases of some tests, as far as they can be known without a solution. */
export interface Cases {
  readonly ids: ReadonlyArray<string>
  readonly skipped: ReadonlySet<string>
  /** The tests, without parameters, that must be collected with any solution. */
  readonly required: ReadonlySet<string>
  /** False when the tests build on the solution as they load, so that a real one may give other cases. */
  readonly certain: boolean
}

export const withoutParameters = (id: string): string => id.replace(/(::[^[]*)\[.*$/s, "$1")

/** Fails with `tests-broken` if no candidate could be judged by these tests. */
export const preflight = (tests: Tests, launch: Launch): Step<Cases> =>
  Effect.gen(function* () {
    const limits = yield* limitsInSeconds
    // A tight limit on candidates must not make sound tests look broken on a busy machine.
    const seconds = { testSeconds: limits.test, loadSeconds: Math.max(limits.load, 5) }
    const job = { candidate: "", preflight: true, finished: [], fatal: [], ...seconds }
    const ended = yield* runJob(tests, launch, job, Math.max(limits.verify, 15))
    const { report } = ended
    const noted = (name: string): boolean => report.notes(name).length > 0
    const [fault] = report.notes("broken")
    if (fault !== undefined) return yield* testsBroken(fault)
    const results = report.results()
    if (report.ready() && !report.complete() && !noted("used") && results.length === 0) {
      const cure = `Mend them, or raise ${option("timeout")} if they are only slow.`
      const { message } = earlyEnd(tests, ended, false)
      return yield* testsBroken(`The tests do not load, with any solution. ${cure}\n${message}`)
    }
    return {
      ids: report.planned(),
      skipped: new Set(results.filter(({ status }) => status === "skipped").map(({ id }) => id)),
      required: new Set(report.notes("required").map(withoutParameters)),
      certain: noted("collected") && !noted("built")
    }
  })
