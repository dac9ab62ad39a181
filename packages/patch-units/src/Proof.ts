/** The record of a run: what changed, what ran, and what that showed. It holds enough to be run again. */
import * as Decode from "@coder/host/Decode"
import { repairOf } from "@coder/referee/Objection"
import * as Runs from "@coder/referee/Runs"
import * as Check from "@coder/verifier/Check"
import { counts } from "@coder/verifier/Results"
import type { Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Option from "effect/Option"
import * as Struct from "effect/Struct"
import { createHash } from "node:crypto"
import * as Drafts from "./Drafts.js"
import * as Executor from "./Executor.js"
import { markdown } from "./internal/proofMarkdown.js"
import { type Proof as ProofData, type ProofCommand, ProofSchema, type ProofUnit } from "./internal/proofSchema.js"
import { checkVersion } from "./internal/version.js"
import { UnitError } from "./PatchUnit.js"
import type { UnitResult } from "./UnitResult.js"

/** The shape of a proof. Use {@link decode} to read one. */
export const Proof: typeof ProofSchema = ProofSchema

/** Plain, versioned data: write it with `JSON.stringify`. */
export type Proof = ProofData

const sha256 = (text: string): string => createHash("sha256").update(text).digest("hex")

const commandsOf = (
  before: ReadonlyArray<Check.Result>,
  after: ReadonlyArray<Check.Result>
): ReadonlyArray<ProofCommand> =>
  before.map((old) => {
    const now = after.find((result) => Check.display(result.argv) === Check.display(old.argv))
    return {
      argv: old.argv,
      runner: now?.runner ?? old.runner,
      exit_code_before: old.exitCode,
      exit_code: now?.exitCode ?? null,
      tests_before: old.tests === null ? null : counts(old.tests),
      tests_after: now?.tests ? counts(now.tests) : null
    }
  })

/** Only a criterion that says no more than "this command or test passes" was checked by running it. */
const isChecked = (criterion: string, results: ReadonlyArray<Check.Result>): boolean => {
  const claim = criterion.trim().replace(/ (must |should )?(pass(es)?|succeeds?|exits? (with )?0|is green)\.?$/i, "")
  const name = claim.replace(/^`(.*)`$/s, "$1")
  return (
    results.some(({ argv, exitCode }) => exitCode === 0 && [argv.join(" "), Check.display(argv)].includes(name)) ||
    Runs.testsOf(results).some(({ id, status }) => status === "passed" && (id === name || id.endsWith(`::${name}`)))
  )
}

/** An open review item is not a failure of the checks. */
const failuresOf = (verdict: Verdict | undefined): Verdict["failures"] =>
  verdict === undefined || verdict.needsReview === true ? [] : verdict.failures

const unitOf = ({ unit, status, baseline, judgement, spend }: UnitResult): ProofUnit => {
  const passing = judgement?.verdict.passed === true ? judgement.results : []
  return {
    patch_id: unit.patch_id,
    status,
    files: judgement?.patch.changes.map((change) => change.path) ?? [],
    commands: commandsOf(baseline?.results ?? [], judgement?.results ?? []),
    red_to_green: judgement?.evidence ?? [],
    acceptance_criteria: unit.acceptance_criteria.map((criterion) => ({
      criterion,
      status: isChecked(criterion, passing) ? "checked" : "unchecked"
    })),
    repair: repairOf(failuresOf(judgement?.verdict)),
    warnings: judgement?.verdict.warnings ?? [],
    concerns: judgement?.verdict.concerns ?? [],
    spend: {
      generations: spend?.generations ?? 0,
      input_tokens: spend?.inputTokens ?? null,
      output_tokens: spend?.outputTokens ?? null,
      cost_usd: spend?.costUsd ?? null
    },
    unit,
    patch: judgement?.patch.diff ?? "",
    ...(judgement?.edits && { edits: judgement.edits.diff })
  }
}

/** How each command and each unit of a run went. */
export const summaryOf = (result: Executor.Result): Pick<Proof, "commands" | "units"> => ({
  commands: commandsOf(result.baseline.results, result.results),
  units: result.units.map(unitOf)
})

/** The proof of a run, whether or not it passed. */
export const make = (result: Executor.Result): Effect.Effect<Proof, VerifierError> =>
  Effect.map(result.patched.diff(result.baseline.snapshot), (reverse) => ({
    version: 1,
    status: result.status,
    note: result.note,
    base_tree: result.baseline.snapshot.tree,
    patched_tree: result.patched.tree,
    patch_sha256: sha256(result.patch.diff),
    isolation: result.baseline.results[0]?.isolation ?? null,
    targets: result.baseline.targets,
    refactor: result.refactor,
    ...(result.strict === true && { strict: true }),
    concerns: result.verdict.concerns ?? [],
    review: result.verdict.review ?? [],
    accepted: result.verdict.accepted ?? [],
    ...(result.drafted && { drafted: result.drafted }),
    ...summaryOf(result),
    red_to_green: result.evidence,
    failing: failuresOf(result.verdict).map((failure) => failure.id),
    patch: result.patch.diff,
    reverse_patch: reverse.diff
  }))

/** The proof for people to read. Text from users and models stays text. */
export const toMarkdown = (proof: Proof): string => markdown(proof)

/** Reads parsed JSON. */
export const decode = (input: unknown): Either.Either<Proof, UnitError> =>
  checkVersion(input).pipe(
    Either.flatMap((current) => Decode.decode(ProofSchema, current)),
    Either.mapLeft((problem) => new UnitError({ reason: "invalid", message: `Invalid proof: ${problem}` }))
  )

/** What running a proof again showed. Doubts are found anew, and a proof cannot accept its own review items. */
export interface Rerun extends Pick<Verdict, "concerns" | "review" | "accepted" | "needsReview"> {
  readonly passed: boolean
  /** Empty exactly when `passed` is true. */
  readonly problems: ReadonlyArray<string>
  /** The last run of commands. Empty if the patch or the base has changed. */
  readonly results: ReadonlyArray<Check.Result>
}

/** Options of {@link rerun}. */
export interface RerunOptions {
  /** The proof's base, or the base with the patch applied. */
  readonly snapshot: Snapshot
  readonly timeout?: Duration.DurationInput | undefined
  /** A concern fails the rerun, as it does anyway if the proof was made so. */
  readonly strict?: boolean | undefined
}

const treeAfter = (snapshot: Snapshot, diff: string): Effect.Effect<Option.Option<Snapshot>, VerifierError> =>
  diff === ""
    ? Effect.succeedSome(snapshot)
    : snapshot.patched(diff).pipe(
        Effect.asSome,
        Effect.catchIf(
          (error) => error.reason === "conflict",
          () => Effect.succeedNone
        )
      )

/** Holds the drafted tests to their rules anew, and then the fix to them. A string says why they are not usable. */
const withDraft = (options: Executor.Options<never, never>, { patch, accepted }: NonNullable<Proof["drafted"]>) =>
  Effect.gen(function* () {
    const unit = Drafts.whole(options.units)
    const baseline = yield* Drafts.baseline(unit, options)
    const draft = yield* Drafts.judge({ unit, baseline, anyReason: true }, { diff: patch, changes: [] })
    return Either.isLeft(draft) ? draft.left : yield* Drafts.run({ ...options, baseline, draft: draft.right, accepted })
  })

/** Trusts none of the recorded results: it checks the hashes, then holds the patch to the policy and commands anew. */
export const rerun = (
  proof: Proof,
  options: RerunOptions
): Effect.Effect<Rerun, UnitError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const refuse = (problem: string): Rerun => ({ passed: false, problems: [problem], results: [] })
    const changedPatch = refuse("The patch has changed since the proof was written")
    if (sha256(proof.patch) !== proof.patch_sha256) return changedPatch
    const isApplied = options.snapshot.tree === proof.patched_tree
    const base = Option.getOrUndefined(yield* treeAfter(options.snapshot, isApplied ? proof.reverse_patch : ""))
    if (base?.tree !== proof.base_tree) {
      return refuse(
        `The base has changed since the proof was written: its tree was ${proof.base_tree}, and is ${options.snapshot.tree}. ` +
          "Any file that is not ignored counts, untracked ones too"
      )
    }
    if (Option.getOrUndefined(yield* treeAfter(base, proof.patch))?.tree !== proof.patched_tree) return changedPatch

    const diffs = new Map(proof.units.map(({ unit, patch, edits = patch }) => [unit.patch_id, edits]))
    const settings: Executor.Options<never, never> = {
      snapshot: base,
      units: proof.units.map(({ unit }) => unit),
      targets: proof.targets,
      refactor: proof.refactor,
      strict: options.strict === true || proof.strict,
      onlyIfRed: proof.status === "nothing-to-do",
      timeout: options.timeout,
      apply: ({ unit }) => Effect.succeed({ patch: { diff: diffs.get(unit.patch_id) ?? "", changes: [] } })
    }
    const result = yield* proof.drafted === undefined ? Executor.run(settings) : withDraft(settings, proof.drafted)
    if (typeof result === "string") return refuse(`The drafted tests cannot be used: ${result}`)
    if (result.error !== undefined) return yield* result.error
    const passed = result.status === "passed" || result.status === "nothing-to-do"
    if (passed && result.patched.tree !== proof.patched_tree) return changedPatch
    const why = [result.note, ...result.verdict.failures.slice(0, 1).map(({ message }) => message)]
    return {
      passed,
      problems: passed ? [] : [why.join(": ")],
      results: result.results,
      concerns: result.verdict.concerns ?? [],
      ...Struct.pick(result.verdict, "review", "accepted", "needsReview")
    }
  })
