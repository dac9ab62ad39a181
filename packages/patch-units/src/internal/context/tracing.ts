/** Runs the red tests once more, alone, to see which lines they reach. */
import * as Baseline from "@coder/referee/Baseline"
import type * as Check from "@coder/verifier/Check"
import * as Checks from "@coder/verifier/Checks"
import { canSelect } from "@coder/verifier/Selection"
import { canTrace } from "@coder/verifier/Trace"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"

const MAX_TESTS = 10
/** A trace is only a hint, so it is not waited for long. The tests that ended by then still count. */
const MAX_WAIT = Duration.seconds(30)

/** Empty where no language can trace the tests, or where they cannot be run without the whole suite. */
export const trace = (
  baseline: Baseline.Baseline
): Effect.Effect<ReadonlyArray<Check.Executed>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const wanted = new Set(Baseline.failures(baseline).map(({ id }) => id))
    for (const result of baseline.results) {
      const red = (result.tests ?? [])
        .filter(({ id, status }) => status === "failed" && wanted.has(id))
        .slice(0, MAX_TESTS)
      if (result.timedOut || !canTrace(red) || !canSelect(result, red)) continue
      const timeout = Duration.min(baseline.timeout, MAX_WAIT)
      const { results } = yield* Checks.run(baseline.snapshot, {
        commands: [result.argv],
        timeout,
        only: [red],
        trace: red
      })
      return results.flatMap(({ executed = [] }) => executed)
    }
    return []
  }).pipe(Effect.scoped)
