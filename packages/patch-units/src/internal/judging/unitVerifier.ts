/** Judges a patch for one unit: first the policy, then the commands on a copy, against the baseline. */
import type { Baseline } from "@coder/referee/Baseline"
import * as Checks from "@coder/referee/Checks"
import { tally } from "@coder/referee/CommandFailure"
import * as Repair from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import { describe } from "@coder/syntax/Concerns"
import type { Patch } from "@coder/verifier/Patch"
import { counts } from "@coder/verifier/Results"
import type { Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { reviewPatch, toFinding } from "../../../../referee/src/internal/concerns.js"
import { uncollected } from "../../../../referee/src/internal/uncollected.js"
import type { PatchUnit } from "../../PatchUnit.js"
import type { Judgement } from "../../UnitResult.js"
import * as Inspection from "./inspection.js"

/** What a patch is judged by. The commands are those of the baseline. */
export interface Options {
  readonly unit: PatchUnit
  readonly baseline: Baseline
  /** Baselines of other commands that will judge the work later. What they run is protected too. */
  readonly alsoProtect?: Baseline | undefined
  /** How to run the commands. Default: all of them, once. */
  readonly check?: typeof Checks.check | undefined
  /** Judges by the policy alone. */
  readonly skipCommands?: boolean | undefined
  /** A concern fails the patch. */
  readonly strict?: boolean | undefined
}

const review = ({ unit, baseline, skipCommands }: Options, { patch, patched }: Inspection.Inspection) =>
  reviewPatch({
    base: baseline.snapshot,
    patched,
    patch,
    results: baseline.results,
    task: [unit.goal, ...unit.acceptance_criteria].join("\n"),
    passes: (other) =>
      skipCommands === true
        ? Effect.succeed(true)
        : Effect.map(
            Checks.check({ baseline, patched: other, patch, named: unit.allowed_files }),
            ({ findings }) => findings.length === 0
          )
  })

/** Judges one patch. Only its `diff` is read. */
export const judge = (options: Options, candidate: Patch): Effect.Effect<Judgement, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { unit, baseline, check = Checks.check } = options
    const inspected = yield* Inspection.inspect(options, candidate)
    const { patch, patched, warnings } = inspected
    const checked: Checks.Checked =
      inspected.findings.length > 0 || options.skipCommands === true
        ? { findings: inspected.findings, results: [], evidence: [] }
        : yield* check({ baseline, patched, patch, named: unit.allowed_files })
    const { concerns, refusals } =
      checked.findings.length > 0 ? { concerns: [], refusals: [] } : yield* review(options, inspected)
    const refused = [...refusals, ...(options.strict === true ? concerns : [])].map(toFinding)
    const findings = [...checked.findings, ...refused]
    const { results } = checked
    const evidence = refused.length > 0 ? [] : checked.evidence
    // Failures are ranked by the tests that pass, and a patch must not rise by bringing its own.
    const own = new Set(
      patch.changes.flatMap(({ path, status }) => (status === "added" && findings.length > 0 ? [path] : []))
    )
    const known = new Set(Runs.testsOf(baseline.results).map(({ id }) => id))
    const loaded = new Set(
      Runs.testsOf(baseline.results).flatMap(({ file, status }) => (status === "load-error" ? [] : [file]))
    )
    const isAdded = (id: string, file: string): boolean =>
      findings.length > 0 && !known.has(id) && loaded.has(file) && patch.changes.some(({ path }) => path === file)
    const tests =
      checked.counts ??
      counts(
        Runs.testsOf(results).filter(
          ({ id, file = "", status }) => status !== "passed" || !(own.has(file) || isAdded(id, file))
        )
      )
    const verdict: Verdict = {
      passed: findings.length === 0,
      tests: { ...tests, failed: Math.max(tests.failed, findings.length) },
      failures: Repair.feedback(findings),
      findings: tally(baseline.results, results),
      warnings: [
        ...warnings,
        ...Runs.caveats(results),
        ...(findings.length === 0 ? uncollected(baseline, patch, results) : []),
        ...concerns.map(describe)
      ],
      concerns,
      isolation: results[0]?.isolation
    }
    return { verdict, patch, results, evidence, repair: findings[0] && Repair.of(findings[0]) }
  }).pipe(Effect.withSpan("UnitVerifier.judge"))
