/** Whether a patch is a usable draft: only new tests, which the commands run, and which are red for the right reason, twice. */
import type { Baseline } from "@coder/referee/Baseline"
import { aligned } from "@coder/referee/ChangingIds"
import { rewritten } from "@coder/referee/Rewritten"
import * as Runs from "@coder/referee/Runs"
import { sidesOf, type Version, withTestsOf } from "@coder/referee/Sides"
import { belongsToTests, isSource } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import { isRed } from "@coder/verifier/Results"
import { canSelect } from "@coder/verifier/Selection"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Struct from "effect/Struct"
import { posix } from "node:path"
import type { PatchUnit } from "../../PatchUnit.js"
import { inspect } from "../judging/inspection.js"
import { misfit } from "./reason.js"

type Tests = ReadonlyArray<Check.TestResult>

export interface Options {
  /** The unit that the tests are for. */
  readonly unit: PatchUnit
  readonly baseline: Baseline
  /** Leaves out the question why they are red, which was settled when they were drafted. */
  readonly anyReason?: boolean
}

export interface Draft {
  readonly patch: Patch
  /** The base with the tests. */
  readonly snapshot: Snapshot
  /** What is red on the base: tests, files that do not load, or commands that name no tests. */
  readonly red: Tests
}

/** The bounds of a unit are those of its fix. Its tests go where the project keeps them, unless that is forbidden. */
export const testsUnit = (unit: PatchUnit): PatchUnit => ({
  ...Struct.omit(unit, "max_files_changed", "max_lines_changed", "allowed_tests", "kind", "partial"),
  allowed_files: ["**"]
})

/** The changed files that are not tests, or of which more than the inline tests changed. */
const changedCode = (baseline: Baseline, changed: Version, patch: Patch) =>
  Effect.gen(function* () {
    const sides = yield* sidesOf(baseline, changed, patch)
    const bare = yield* withTestsOf(changed.snapshot, baseline, sides)
    const [before, after] = [yield* readText(baseline.snapshot, sides.code), yield* readText(bare, sides.code)]
    const squeezed = (text: string | undefined) => text?.replace(/\n\s*\n/g, "\n").trim()
    const isSame = (path: string): boolean =>
      Languages.ofPath(path)?.rules.content.hasInlineTests === true &&
      before.has(path) &&
      squeezed(before.get(path)) === squeezed(after.get(path))
    return [...sides.config, ...sides.code.filter((path) => !isSame(path))]
  })

/** What one command shows of a draft: its results that are new, and the old ones that it spoils. */
const compare = (before: Check.Result, after: Check.Result): { readonly own: Tests; readonly spoilt: Tests } => {
  if (after.tests === null) {
    const turned = after.exitCode !== 0 && (before.exitCode === 0 || before.breakage === "no-tests")
    const whole = { id: Check.display(after.argv), status: "failed", message: after.output, wholeRun: true } as const
    return { own: turned ? [whole] : [], spoilt: [] }
  }
  const old = new Map(aligned(before, after).tests?.map(({ id, status }) => [id, status]))
  const own = after.tests.filter(({ id }) => !old.has(id))
  const holdsOwn = (id: string): boolean => own.some((test) => isRed(test) && test.id.startsWith(id))
  const spoilt = after.tests.filter(
    ({ id, status }) => old.get(id) === "passed" && status !== "passed" && !holdsOwn(id)
  )
  return { own, spoilt }
}

const told = (test: Check.TestResult, what: string): string =>
  `${test.id} ${what}\n${(test.message ?? "").slice(-1500)}`.trim()

const wrongReason = ({ unit, baseline }: Options, patch: Patch, red: Tests, hasResults: boolean) =>
  Effect.map(baseline.snapshot.files, (files) => {
    const sources = files.map(({ path }) => path).filter((path) => isSource(path) && !belongsToTests(path))
    const drafted = patch.changes.map(({ path }) => Languages.ofPath(path)).find((language) => language !== undefined)
    return red.flatMap((test) => {
      const { message = "", file = "", status, wholeRun = false } = test
      const places = new Set(message.match(/[\w.-]+(?=(:|", line )\d)/g))
      // Beside a runner, a command with no tests is a linter or a compiler: no fix could mend its complaint of frozen tests.
      const loaded = status === "failed" && !(wholeRun && (hasResults || !/assert|expect|fail/i.test(message)))
      const inSource = sources.some((path) => places.has(posix.basename(path)))
      const why = misfit({ message, loaded, inSource }, unit.goal, Languages.ofPath(file) ?? drafted)
      return why === undefined ? [] : [told(test, `is red for the wrong reason: ${why}.`)]
    })[0]
  })

/** Those of the red tests that are not red on a second run. Where it can, that run leaves the other tests out. */
const unsteady = (snapshot: Snapshot, { timeout }: Baseline, results: ReadonlyArray<Check.Result>, red: Tests) =>
  Effect.gen(function* () {
    const steps = results
      .map((result) => ({ result, own: red.filter((test) => result.tests?.includes(test)) }))
      .filter(({ result, own }) => result.tests === null || own.length > 0)
    const again = yield* Runs.run(snapshot, {
      commands: steps.map(({ result }) => result.argv),
      only: steps.map(({ result, own }) => (own.length > 0 && canSelect(result, own) ? own : undefined)),
      timeout
    })
    const stillRed = new Set([
      ...Runs.testsOf(again.results).flatMap((test) => (isRed(test) ? [test.id] : [])),
      ...again.results.flatMap(({ argv, exitCode }) => (exitCode === 0 ? [] : [Check.display(argv)]))
    ])
    return red.filter(({ id }) => !stillRed.has(id))
  })

/** Left says why the draft cannot be used, in words for its author. */
export const judge = (
  options: Options,
  candidate: Patch
): Effect.Effect<Either.Either<Draft, string>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline } = options
    const {
      patch,
      patched: snapshot,
      objections
    } = yield* inspect({ unit: testsUnit(options.unit), baseline, editedOnly: true }, candidate)
    if (objections[0] !== undefined)
      return Either.left(
        `${objections[0].message}. Only add whole tests, under new names, and change no line that exists.`
      )

    const commands = baseline.results.map(({ argv }) => argv)
    const { results, touched } = yield* Runs.run(snapshot, { commands, timeout: baseline.timeout })
    const code = yield* changedCode(baseline, { snapshot, results }, patch)
    if (code.length > 0)
      return Either.left(`The draft changes ${code.join(", ")}. Write only tests: the fix comes later.`)
    const late = results.find(({ timedOut }) => timedOut)
    if (late !== undefined) return Either.left(`With the draft, ${Check.ending(late)}\nA test must fail, and not hang.`)
    const [rewrite] = rewritten(baseline, patch, touched)
    if (rewrite !== undefined) return Either.left(rewrite.message)

    const compared = results.map((after, index) => compare(baseline.results[index] ?? after, after))
    const [spoilt] = compared.flatMap((each) => each.spoilt)
    if (spoilt !== undefined)
      return Either.left(
        told(spoilt, "passed before the draft, and must still pass. Put new cases in a test of their own.")
      )
    const own = compared.flatMap((each) => each.own)
    const red = own.filter(isRed)
    const hasResults = results.some(({ tests }) => tests !== null)
    const wrong = options.anyReason === true ? undefined : yield* wrongReason(options, patch, red, hasResults)
    if (wrong !== undefined) return Either.left(wrong)
    if (hasResults && own.every(({ status }) => status === "skipped")) {
      const names = commands.map(Check.display).join(" and ")
      return Either.left(
        `No new test was run by ${names}. Name and place the tests as the project does, and skip none.`
      )
    }
    if (red.length === 0) return Either.left("The new tests pass already, so they do not show what the task asks for.")

    const [green] = yield* unsteady(snapshot, baseline, results, red)
    if (green === undefined) return Either.right({ patch, snapshot, red })
    return Either.left(
      `${green.id} was red once, and not on a second run. It must not depend on chance, time or other tests.`
    )
  })
