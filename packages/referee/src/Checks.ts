/** Runs the baseline's commands with a patch, and says what they show. */
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Result } from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import type { Patch } from "@coder/verifier/Patch"
import type { Counts } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import { aligned, replaced } from "./ChangingIds.js"
import * as Comparison from "./Comparison.js"
import { isCollected } from "./internal/indirect.js"
import * as UnseenTests from "./internal/unseenTests.js"
import { type Finding, refusal } from "./Objection.js"
import * as Runs from "./Runs.js"

export interface Options {
  readonly baseline: Baseline
  readonly patched: Snapshot
  readonly patch: Patch
  /** The allowed files. Test data that is named there exactly is part of the fix. */
  readonly named: ReadonlyArray<string>
  readonly fresh?: boolean | undefined
}

export interface Checked {
  readonly findings: ReadonlyArray<Finding>
  readonly results: ReadonlyArray<Result>
  readonly evidence: ReadonlyArray<string>
  /** Where tests were left out, what a whole run would probably count. */
  readonly counts?: Counts | undefined
}

const pairs = (baseline: Baseline, results: ReadonlyArray<Result>): ReadonlyArray<readonly [Result, Result]> =>
  baseline.results.flatMap((before, index) =>
    results[index] === undefined ? [] : [[aligned(before, results[index]), results[index]] as const]
  )

/** The tests and patched files that the commands rewrote as they ran. */
export const rewritten = (
  { baseline, patch }: Pick<Options, "baseline" | "patch">,
  touched: ReadonlyArray<string>
): ReadonlyArray<Finding> =>
  touched
    .filter((path) => !baseline.touched.includes(path))
    .filter(
      (path) =>
        FileKinds.isTestFile(path) ||
        FileKinds.isFixture(path) ||
        patch.changes.some((change) => change.path === path && !FileKinds.isRunnerConfig(path))
    )
    .map((path) =>
      refusal(
        "tests-weakened",
        path,
        `${path} was rewritten while the checks ran, so they did not pass on the content of the patch`
      )
    )

const runAndCompare = (options: Options): Effect.Effect<Checked, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline, patched, patch, fresh } = options
    const { targets, timeout } = baseline
    const findings: Array<Finding> = []
    const { results, touched } = yield* Runs.run(patched, {
      commands: baseline.results.map((result) => result.argv),
      timeout,
      fresh,
      stopAfter: (after, index) => {
        for (const finding of Comparison.findings(aligned(baseline.results[index] ?? after, after), after, targets))
          findings.push(finding)
        return findings.length > 0
      }
    })
    if (findings.length > 0) return { findings, results, evidence: [] }
    const renamed = { ...baseline, results: pairs(baseline, results).map(([before]) => before) }
    const hidden = [
      ...(yield* replaced(baseline, results)),
      ...Comparison.unmetTargets(Runs.testsOf(results), targets),
      ...(yield* UnseenTests.findings(renamed, results, { patch, patched })),
      ...rewritten(options, touched)
    ]
    const evidence = pairs(baseline, results).flatMap(([before, after]) => Comparison.evidence(before, after, targets))
    return { findings: hidden, results, evidence: hidden.length > 0 ? [] : [...new Set(evidence)] }
  })

/**
 * A new test can do more than test: it can replace the code under test as it loads, or be all that passes. So a patch
 * that adds one is also run with the test files as the base has them, and only that run counts as evidence.
 */
export const check = (options: Options): Effect.Effect<Checked, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline, patch, named } = options
    const whole = yield* runAndCompare(options)
    const collected = new Set(
      Runs.testsOf(whole.results).flatMap(({ id, file = "" }) => (isCollected(id, file) ? [file] : []))
    )
    const extended = patch.changes
      .filter(({ path, status }) => status === "modified" && FileKinds.belongsToTests(path) && !Glob.names(named, path))
      .map(({ path }) => path)
    const created = patch.changes
      .filter(({ path, status }) => status === "added" && (FileKinds.belongsToTests(path) || collected.has(path)))
      .map(({ path }) => path)
      .filter((path) => FileKinds.isTestFile(path) || collected.has(path) || !Glob.names(named, path))
    const added = [...created, ...extended]
    if (whole.findings.length > 0 || added.length === 0) return whole
    if (whole.evidence.length === 0 && added.length === patch.changes.length) return whole

    // A command that had no tests to run needs the new ones.
    const hadChecks = (result: Result): boolean => result.broken === null || result.exitCode === 127
    if (!baseline.results.some(hadChecks)) return { ...whole, evidence: [] }
    const bare = yield* runAndCompare({
      ...options,
      baseline: { ...baseline, results: baseline.results.filter(hadChecks) },
      patched: yield* withFilesOf(options.patched, baseline.snapshot, added)
    })
    const findings = bare.findings.map((finding): Finding => ({
      ...finding,
      kind: "new-tests-only",
      message: `This passes only with the new ${extended.length > 0 ? "tests in " : ""}${added.join(", ")}. Without: ${finding.message}`
    }))
    return { findings, results: whole.results, evidence: bare.evidence }
  })
