/** The first run of the commands, which also finds what no patch could mend. */
import { closest } from "@coder/host/Decode"
import { option } from "@coder/host/Spelling"
import { configError } from "@coder/host/VerifierError"
import * as Check from "@coder/verifier/Check"
import { Accepted } from "@coder/verifier/Doubts"
import { isRed } from "@coder/verifier/Results"
import { beginSearch } from "@coder/verifier/SharedState"
import * as Unbuilt from "@coder/verifier/Unbuilt"
import { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import { World } from "@coder/verifier/World"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import * as Runs from "./Runs.js"
import * as Targets from "./Targets.js"
import { unmendable } from "./Unmendable.js"
import * as Wants from "./Wants.js"

export interface Options {
  readonly snapshot: Snapshot
  readonly commands: ReadonlyArray<ReadonlyArray<string>>
  /** Globs of test ids. These must pass, and other tests that are red now may stay red. */
  readonly targets?: ReadonlyArray<string> | undefined
  /** For each command. Default: 300 seconds. */
  readonly timeout?: Duration.DurationInput | undefined
  /** Whether the change is to create this path. A command that names it is then red for now, not broken. */
  readonly awaited?: ((path: string) => boolean) | undefined
  /** The change may bring the first tests, so a command that finds none is not broken. */
  readonly mayBeEmpty?: boolean | undefined
}

const unusableTarget = (target: string, results: ReadonlyArray<Check.Result>): string | undefined => {
  if (results.every((result) => result.tests === null && !result.timedOut)) {
    return `The target ${target} needs a result for each test, and these commands give only an exit code`
  }
  const tests = Runs.testsOf(results)
  const matches = Targets.matcher(target)
  const meant = tests.filter((test) => matches(test.id))
  if (meant.length > 0) {
    return meant.every((test) => test.status === "skipped")
      ? `Every test of the target ${target} is skipped`
      : undefined
  }
  if (tests.some((test) => test.status === "load-error") || results.some((result) => result.timedOut)) return undefined
  const red = tests.filter(isRed)
  const ids = (red.length > 0 ? red : tests).map((test) => test.id)
  return `The target ${target} matches no test${ids.length === 0 ? "" : `. The nearest id is ${closest(target, ids)}`}`
}

/** Tests that the sandbox keeps something from would judge no patch. Under targets, the others may go without. */
const ensureNothingIsWanted = ({ snapshot, results, targets, timeout }: Omit<Baseline, "touched">) =>
  Effect.gen(function* () {
    const accepted = yield* Accepted
    const wants = (yield* Wants.of(snapshot, results, { timeout })).filter(
      (want) => !accepted.has(Wants.itemOf(want).id)
    )
    const [aside, needed] = Arr.partition(
      wants,
      ({ tests }) => targets.length === 0 || tests.length === 0 || tests.some(Targets.anyOf(targets))
    )
    for (const want of aside) yield* Effect.logWarning(Wants.describe(want))
    if (needed.length === 0) return
    const ids = needed.map((want) => Wants.itemOf(want).id).join(" ")
    return yield* configError(
      `${needed.map(Wants.describe).join("\n")}\nTo go on without, give ${option("accept")} ${ids}.`
    )
  })

/** Runs every command once. Fails if one cannot work whatever the code says, or if a target matches no test. */
export const runBaseline = (options: Options): Effect.Effect<Baseline, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { snapshot, commands, targets = [], timeout = "300 seconds" } = options
    const isAwaited = (result: Check.Result): boolean =>
      result.argv.some((word) => options.awaited?.(word.replace(/^\.\/|::.*/g, "")) === true)
    if (commands.length > 0) yield* beginSearch(snapshot)
    const suspects = yield* Unbuilt.suspects(snapshot)
    const watch = commands.length === 0 ? [] : [...suspects, ...(yield* Wants.watched(snapshot))]
    const { results, touched } = yield* Runs.run(snapshot, { commands, timeout, watch })
    yield* ensureNothingIsWanted({ snapshot, results, targets, timeout })
    for (const [index, result] of results.entries()) {
      // A program such as ./build/check is rightly missing while the step that builds it fails.
      const isUnbuilt =
        result.argv[0]?.includes("/") === true &&
        results.slice(0, index).some((step) => step.exitCode !== 0 && step.tests === null)
      const isEmpty = options.mayBeEmpty === true && result.breakage === "no-tests"
      if (result.broken === null || isUnbuilt || isEmpty || isAwaited(result)) continue
      const message = `The command ${Check.display(result.argv)} cannot work: ${result.broken}`
      return yield* new VerifierError({ reason: "tests-broken", message })
    }
    // Tests that are no target may stay red.
    const isTargetRun = Runs.testsOf(results).some(
      (test) => test.status === "passed" && targets.some((target) => Targets.matcher(target)(test.id))
    )
    const unbuilt =
      (yield* World).setup?.length === 0 ? undefined : yield* Unbuilt.outOfReach(snapshot, results, suspects)
    if (unbuilt !== undefined) return yield* configError(`No patch could be tested in full: ${unbuilt}`)
    const cause = isTargetRun ? undefined : yield* unmendable(snapshot, results)
    if (cause !== undefined) {
      return yield* new VerifierError({
        reason: "tests-broken",
        message: `No patch could make the checks pass: ${cause}`
      })
    }
    for (const target of targets) {
      const message = unusableTarget(target, results)
      if (message !== undefined) return yield* new VerifierError({ reason: "config", message })
    }
    return { snapshot, results, targets, timeout, touched }
  }).pipe(Effect.withSpan("Baseline.run"))
