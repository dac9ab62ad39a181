/** Judges a change that someone else made, with no model. */
import * as Glob from "@coder/syntax/Glob"
import * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { withConcerns } from "@coder/verifier/Doubts"
import { counts, isRed } from "@coder/verifier/Results"
import type { Failure, Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { reviewPatch } from "./internal/concerns.js"
import { testConcerns } from "./internal/testConcerns.js"
import * as BaseTests from "./Judge.js"
import type { Finding } from "./Objection.js"
import { redToGreen } from "./RedToGreen.js"
import * as Runs from "./Runs.js"
import { sidesOf, withTestsOf } from "./Sides.js"

export interface Options {
  readonly base: Snapshot
  readonly changed: Snapshot
  readonly commands: ReadonlyArray<ReadonlyArray<string>>
  /** For each command. */
  readonly timeout: Duration.DurationInput
  /** Paths, folders and globs whose change is deliberate. */
  readonly allow: ReadonlyArray<string>
  readonly strict: boolean
}

export interface Ruling {
  /** The commands on the change as it is, up to the first that failed. */
  readonly results: ReadonlyArray<Check.Result>
  /** On all else. Absent when one of the commands fails, as nothing more is then judged. */
  readonly verdict?: Verdict
  readonly redToGreen: ReadonlyArray<string>
}

const fails = (result: Check.Result): boolean => result.exitCode !== 0 || result.tests?.some(isRed) === true

const toFailure = ({ id, message }: Finding): Failure => ({ id, kind: "guard", message })

/** A command that worked at the base and cannot work now was broken by the change, not by its user. */
const brokenByChange = (results: ReadonlyArray<Check.Result>, base: ReadonlyArray<Check.Result>) =>
  results.map((result, index) => (base[index]?.broken === null ? { ...result, broken: null } : result))

const allowances = (allow: ReadonlyArray<string>, allowed: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...allowed.map((path) => `The change to ${path} was allowed, so it is not held to its base form`),
  ...allow
    .filter((pattern) => !allowed.some((path) => Glob.allows(pattern, path)))
    .map((pattern) => `${pattern} is allowed to change, but is no changed file`)
]

/**
 * Runs the commands on up to four trees, and on none twice: the change, the base, the new code with the base's tests,
 * and the base's code with the new tests.
 */
export const judge = (options: Options): Effect.Effect<Ruling, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { commands, timeout, allow } = options
    const first = yield* Runs.run(options.changed, { commands, timeout, fresh: true, stopAfter: fails })
    const { results } = first
    const known = new Map([[options.changed.tree, first]])
    const run = (snapshot: Snapshot): Effect.Effect<Runs.Run, VerifierError, FileSystem> =>
      Effect.gen(function* () {
        const outcome = known.get(snapshot.tree) ?? (yield* Runs.run(snapshot, { commands, timeout }))
        known.set(snapshot.tree, outcome)
        return outcome
      })
    if (results.some(fails)) {
      const before = results.at(-1)?.broken === null ? [] : (yield* run(options.base)).results
      return { results: brokenByChange(results, before), redToGreen: [] }
    }

    const patch = yield* options.base.diff(options.changed)
    const allowed = patch.changes
      .map(({ path }) => path)
      .filter((path) => allow.some((each) => Glob.allows(each, path)))
    // What is allowed counts as if the base already had it.
    const snapshot = yield* withFilesOf(options.base, options.changed, allowed)
    const baseline = { snapshot, ...(yield* run(snapshot)), targets: [], timeout }
    const changed = { snapshot: options.changed, results }
    const held = yield* BaseTests.hold({ baseline, changed, run })
    const late = baseline.results.filter(({ timedOut }) => timedOut).map(({ argv }) => Check.display(argv))
    const verdict: Verdict = {
      passed: held.findings.length === 0,
      tests: counts(Runs.testsOf(results)),
      failures: held.findings.map(toFailure),
      warnings: [
        ...allowances(allow, allowed),
        ...Runs.caveats(results),
        ...late.map((command) => `${command} timed out at the base, so not all of its tests are known`)
      ]
    }
    if (!verdict.passed) return { results, verdict, redToGreen: [] }

    const sides =
      allowed.length === 0 ? held.sides : yield* sidesOf({ ...baseline, snapshot: options.base }, changed, patch)
    const oldCode = yield* run(yield* withTestsOf(options.base, changed, sides))
    const found = yield* reviewPatch({
      base: snapshot,
      patched: changed.snapshot,
      patch: { ...patch, changes: patch.changes.filter(({ path }) => held.sides.code.includes(path)) },
      results: oldCode.results,
      passes: (other) => Effect.map(run(other), (outcome) => !outcome.results.some(fails))
    })
    const concerns = [...found.concerns, ...(yield* testConcerns(snapshot, changed.snapshot, held.sides))]
    return {
      results,
      verdict: withConcerns(verdict, { concerns, refusals: found.refusals }, options.strict),
      redToGreen: redToGreen({
        base: known.get(options.base.tree)?.results ?? [],
        oldCode: oldCode.results,
        changed: results
      })
    }
  }).pipe(Effect.withSpan("Referee.judge"))
