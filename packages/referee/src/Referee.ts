/** Judges a change that someone else made, with no model. */
import { once } from "@coder/host/Once"
import { isSource } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { settle } from "@coder/verifier/Doubts"
import { nothingRan } from "@coder/verifier/NothingRan"
import type { Change } from "@coder/verifier/Patch"
import { counts } from "@coder/verifier/Results"
import { resetFrom } from "@coder/verifier/SharedState"
import type { Verdict } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import type { Running } from "./internal/hearing.js"
import { hasRoom } from "./internal/room.js"
import * as Judge from "./Judge.js"
import * as Runs from "./Runs.js"
import { fails } from "./Runs.js"
import type { Sides } from "./Sides.js"
import * as TestChanges from "./TestChanges.js"
import * as Wants from "./Wants.js"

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
  readonly testChanges: TestChanges.TestChanges
  /** The changed source files that no check opened. */
  readonly untested: ReadonlyArray<string>
  /** What the sandbox kept from the tests. */
  readonly wants: ReadonlyArray<Wants.Want>
}

/** A command that worked at the base and cannot work now was broken by the change, not by its user. */
const brokenByChange = (results: ReadonlyArray<Check.Result>, base: ReadonlyArray<Check.Result>) =>
  results.map((result, index) => (base[index]?.broken === null ? { ...result, broken: null } : result))

const allowances = (allow: ReadonlyArray<string>, allowed: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...allowed.map((path) => `The change to ${path} was allowed, so it is not held to its base form`),
  ...allow
    .filter((pattern) => !allowed.some((path) => Glob.allows(pattern, path)))
    .map((pattern) => `${pattern} is allowed to change, but is no changed file`)
]

/** Runs the change, with the base beside it. A failure may come of their sharing the machine, so that tree runs again alone. */
const besideBase = (runner: Runs.Runner, changed: Snapshot, base: Snapshot): Running<Runs.Run> =>
  Effect.gen(function* () {
    const own = yield* Effect.fork(runner.fresh(changed, fails))
    const other = yield* Effect.fork(Effect.timed(runner(base)))
    const whole = yield* Fiber.join(own)
    const isRed = whole.results.some(fails)
    const ended = yield* isRed ? Fiber.interrupt(other) : Fiber.await(other)
    if (Exit.isSuccess(ended) && ended.value[1].results.some(fails)) runner.forget(base)
    // A run that took longer than the wait for it was remembered, and loaded nothing.
    const wasAlone = Exit.isSuccess(ended) && Duration.toMillis(ended.value[0]) < (ended.value[1].millis ?? 0)
    return isRed && !wasAlone ? yield* runner.fresh(changed, fails) : whole
  })

/**
 * Runs the commands on up to four trees: the change, the base, the new code with the base's tests,
 * and the base's code with the new tests.
 */
export const judge = (options: Options): Effect.Effect<Ruling, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { base, changed, timeout, allow, strict } = options
    yield* resetFrom(base)
    const patch = yield* base.diff(changed)
    const { changes } = patch
    const paths = changes.map(({ path }) => path)
    const allowed = paths.filter((path) => allow.some((each) => Glob.allows(each, path)))
    // What is allowed counts as if the base already had it.
    const snapshot = yield* withFilesOf(base, changed, allowed)
    const watch = [...(yield* Judge.watched(base, changed, patch)), ...(yield* Wants.watched(changed))]
    const runner = Runs.runner({ ...options, watch })
    // A change to no source is seldom seen by the checks, and then the base need not run.
    const isBeside = paths.some(isSource) && snapshot.tree !== changed.tree && (yield* hasRoom(changed))
    const whole = runner.remember(
      changed,
      yield* isBeside ? besideBase(runner, changed, snapshot) : runner.fresh(changed, fails)
    )
    const { results } = whole
    const wants = yield* Wants.of(changed, results, { timeout })
    const unjudged = { redToGreen: [], testChanges: TestChanges.none, untested: [], wants }
    if (results.some(fails)) {
      const isPlain = results.at(-1)?.broken === null && wants.every(({ staysRed }) => staysRed !== undefined)
      const before = isPlain ? [] : (yield* runner(base)).results
      // Nobody saw what a connection would have done, so tests that were green without one fail by the change.
      const blamed = wants.map((want) => ({ ...want, staysRed: want.staysRed ?? !before.some(fails) }))
      return { ...unjudged, wants: blamed, results: brokenByChange(results, before) }
    }

    const opened = new Set(results.flatMap((result) => result.opened ?? runner.watch))
    const isUnseen = ({ path, oldMode, newMode }: Change) =>
      oldMode === newMode && runner.watch.includes(path) && !opened.has(path)
    // The checks met nothing that differs, so they would do just the same at the base.
    if (changes.every(isUnseen)) runner.remember(base, whole)
    const baseline = { snapshot, ...(yield* runner(snapshot)), targets: [], timeout }
    const asItWas = { snapshot: base, results: baseline.results, timeout }
    let turned: Running<ReadonlyArray<string>> | undefined
    const redOnOldCode = (sides?: Sides) =>
      (turned ??= once(Judge.redOnOldCode(asItWas, { snapshot: changed, results }, runner, sides)))
    const known = allowed.length === 0 ? { patch, beside: redOnOldCode } : {}
    const ruling = yield* Judge.judge({ baseline, changed, whole, runner, ...known })
    const { objections, concerns, warnings, testChanges, untested } = ruling
    const review = [...ruling.review, ...nothingRan(results), ...wants.map(Wants.itemOf)]
    const late = baseline.results.filter(({ timedOut }) => timedOut).map(({ argv }) => Check.display(argv))
    const checked: Verdict = {
      passed: objections.length === 0,
      tests: counts(Runs.testsOf(results)),
      failures: objections,
      warnings: [
        ...allowances(allow, allowed),
        ...warnings,
        ...late.map((command) => `${command} timed out at the base, so not all of its tests are known`)
      ]
    }
    const verdict = yield* settle(checked, { concerns, review }, strict)
    if (!checked.passed) return { ...unjudged, results, verdict }
    const redToGreen = yield* redOnOldCode()
    return { results, verdict, redToGreen, testChanges, untested, wants }
  })
