/** What every step of the judge knows about a change. */
import { isTestFile } from "@coder/syntax/FileKinds"
import type { Followed } from "@coder/syntax/TestEdits"
import * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Baseline } from "../Baseline.js"
import { aligned } from "../ChangingIds.js"
import * as Comparison from "../Comparison.js"
import type { Objection } from "../Objection.js"
import * as Runs from "../Runs.js"
import type { Sides, Version } from "../Sides.js"
import type { ChangedTests } from "./changedTests.js"

export type Running<A> = Effect.Effect<A, VerifierError, FileSystem>

export interface Hearing {
  readonly baseline: Baseline
  /** Its commands pass. */
  readonly changed: Version
  readonly patch: Patch
  readonly sides: Sides
  readonly tests: ChangedTests
  readonly run: Runs.Runner
  /** Whether the checks opened this file of the change, or may have. */
  readonly wasOpened: (path: string) => boolean
  /** How long a whole run takes. */
  readonly millis: number
}

/** A command's tests. One that gives only an exit code is a single test, with the command as its id. */
export const casesOf = (result: Check.Result): ReadonlyArray<Check.TestResult> =>
  result.tests ?? [{ id: Check.display(result.argv), status: result.exitCode === 0 ? "passed" : "failed" }]

export const isDoubtful = ({ status }: Check.TestResult): boolean => status !== "passed"

/** What a runner may give as the `file` of the tests in this one. Go names only the folder. */
export const placesOf = (path: string): ReadonlyArray<string> =>
  isTestFile(path) ? [path, posix.dirname(path)] : [path]

/** Runs as little as it can of the commands that gave `results`, so that these tests run. */
export const runOnly = (
  snapshot: Snapshot,
  results: ReadonlyArray<Check.Result>,
  ids: ReadonlySet<string>,
  options: { readonly timeout: Duration.DurationInput; readonly watch?: ReadonlyArray<string> }
): Running<ReadonlyArray<Check.Result>> => {
  const steps = results.map((result) => ({ result, only: casesOf(result).filter(({ id }) => ids.has(id)) }))
  const { timeout, watch } = options
  return Effect.map(Runs.narrowed(snapshot, steps, { timeout, watch }), (run) => run.results)
}

/** A run of the new code with all else taken back. */
export interface Form extends Runs.Run {
  /** The new code with the base's tests, data and configuration. */
  readonly snapshot: Snapshot
  /** The base's tests and commands that fail there. */
  readonly red: ReadonlyArray<Check.TestResult>
}

/** What is red in a run, or else the targets that it does not meet. */
export const failuresOf = (baseline: Baseline, results: ReadonlyArray<Check.Result>): ReadonlyArray<Objection> => {
  const found = Arr.zipWith(baseline.results, results, (old, now) =>
    Comparison.failures(aligned(old, now), now, baseline.targets)
  ).flat()
  return found.length > 0 ? found : Comparison.unmetTargets(Runs.testsOf(results), baseline.targets)
}

export const only = (patch: Patch, keep: (path: string) => boolean): Patch => ({
  ...patch,
  changes: patch.changes.filter(({ path }) => keep(path))
})

export const idsWith = (
  results: ReadonlyArray<Check.Result>,
  status: Check.TestResult["status"]
): ReadonlySet<string> => new Set(results.flatMap(casesOf).flatMap((test) => (test.status === status ? [test.id] : [])))

/** Whether a test now lies in a file that no check opened. With only an exit code, nothing else shows that it no longer runs. */
export const isMovedAway = ({ wasOpened }: Hearing, { old, now }: Followed): boolean =>
  now !== undefined && now.file !== old.file && !wasOpened(now.file)
