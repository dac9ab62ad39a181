/** How the checks stand before any change. Every patch is judged against it. */
import { kindOf } from "@coder/syntax/Crashes"
import * as Check from "@coder/verifier/Check"
import { isRed, verdictOf } from "@coder/verifier/Results"
import type { Failure } from "@coder/verifier/Verdict"
import type { Snapshot } from "@coder/verifier/Workspace"
import type * as Duration from "effect/Duration"
import * as Struct from "effect/Struct"
import { causes } from "./CommandFailure.js"
import * as Runs from "./Runs.js"
import * as Targets from "./Targets.js"

/** One run of the commands on the unchanged snapshot. */
export interface Baseline {
  readonly snapshot: Snapshot
  /** One for each command, in order. */
  readonly results: ReadonlyArray<Check.Result>
  readonly targets: ReadonlyArray<string>
  readonly timeout: Duration.DurationInput
  /** Files that the commands rewrite even with no patch. */
  readonly touched: ReadonlyArray<string>
}

/** What a patch has to mend. It is empty when the baseline is green, or when all of its targets are. */
export const failures = (baseline: Baseline): ReadonlyArray<Failure> => {
  const tests = Runs.testsOf(baseline.results)
  const isTarget = Targets.anyOf(baseline.targets)
  const someTargetUnseen = baseline.targets.map(Targets.matcher).some((matches) => !tests.some(({ id }) => matches(id)))
  const matters = (test: Check.TestResult): boolean =>
    baseline.targets.length === 0 || isTarget(test.id) || (test.status === "load-error" && someTargetUnseen)
  return baseline.results.flatMap((result): ReadonlyArray<Failure> => {
    const red = (result.tests ?? []).filter(isRed)
    const own = verdictOf(
      red
        .filter(matters)
        .map((test) => ({ ...test, kind: kindOf(test), message: test.message ?? Check.ending(result) }))
    ).failures
    if (result.exitCode === 0 || (red.length > 0 && !result.timedOut)) return own
    if (!result.timedOut) return [...own, ...causes(result).map(Struct.omit("repair"))]
    return [...own, { id: Check.display(result.argv), kind: "timeout", message: Check.ending(result) }]
  })
}

/** The same, each with the file or package folder that holds it, where that is known. `isShown` may hide a finding's. */
export const located = (
  baseline: Baseline,
  isShown: (finding: string) => boolean = () => true
): ReadonlyArray<Failure & { readonly file?: string | undefined }> => {
  const findings = baseline.results.flatMap(({ findings = [] }) => findings.filter(({ file }) => isShown(file)))
  const homes = new Map([...Runs.testsOf(baseline.results), ...findings].map(({ id, file }) => [id, file]))
  return failures(baseline).map((failure) => ({ ...failure, file: homes.get(failure.id) }))
}
