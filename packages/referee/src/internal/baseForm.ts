/**
 * Credits only the product's code. Everything else that the change altered is taken back, and the checks run again. If
 * they then fail, the change is green only with that part, and a person must say whether that is right.
 */
import { isSource } from "@coder/syntax/FileKinds"
import type { Piece } from "@coder/syntax/TestFiles"
import * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { isRed } from "@coder/verifier/Results"
import { readText } from "@coder/verifier/Texts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import { aligned } from "../ChangingIds.js"
import * as Comparison from "../Comparison.js"
import { fails } from "../Runs.js"
import { withChecksOf } from "../Sides.js"
import { itemsFor } from "./causes.js"
import { type Form, type Hearing, idsWith, isMovedAway, type Running } from "./hearing.js"
import * as OldTests from "./oldTests.js"
import { hasRoom } from "./room.js"

type Tests = ReadonlyArray<Check.TestResult>

export interface BaseForm extends Form {
  readonly review: ReadonlyArray<ReviewItem>
  /** Those of `red` that now expect something else, as against those that are run in another way. */
  readonly expecting: Tests
  /** The old tests, and the paths of files and of their supporting code, whose edits are settled, or shown in those items. */
  readonly shown: ReadonlySet<Piece | string>
}

/** The base's tests that fail, or else the command, if it fails with none. */
const redIn = ({ baseline, changed }: Hearing, results: ReadonlyArray<Check.Result>): Tests =>
  Arr.zipWith(baseline.results, results, (old, after): Tests => {
    const before = aligned(old, after)
    // A command that the change brought along has no base form.
    if (before.broken !== null && after.broken !== null && after.tests?.some(isRed) !== true) return []
    const statuses = new Map(before.tests?.map(({ id, status }) => [id, status]))
    const passes = idsWith(changed.results, "passed")
    const reported = new Map(after.tests?.map((test) => [test.id, test]))
    const failures = Comparison.failures(before, after, baseline.targets)
    if (failures.length > 0 && !failures.some(({ id }) => reported.has(id)))
      return [{ id: Check.display(after.argv), status: "failed", message: failures[0]?.message }]
    return failures
      .flatMap(({ id }) => reported.get(id) ?? [])
      .filter(({ id, status }) => {
        // A case that the new code brings along is not the base's, and an expected failure is red once it passes.
        const isNew = status === "failed" && !statuses.has(id) && before.exitCode === 0
        return !((isNew || statuses.get(id) === "skipped") && passes.has(id))
      })
  }).flat()

/** New test files were left out. The base's tests may only want them to exist, so they go in with nothing to run. */
const withEmptyTests = (hearing: Hearing, tested: Snapshot) =>
  Effect.gen(function* () {
    const { patch, sides, changed } = hearing
    const added = patch.changes.filter(
      ({ path, status }) => status === "added" && sides.tests.includes(path) && isSource(path)
    )
    const texts = yield* readText(
      changed.snapshot,
      added.map(({ path }) => path)
    )
    const stubs = [...texts].map(([path, text]) => [path, Buffer.from(/^package .*\n/m.exec(text)?.[0] ?? "")] as const)
    return stubs.length === 0 ? undefined : yield* tested.edited(new Map(stubs))
  })

/**
 * A gate on the whole run, such as coverage or a linter, is judged on the whole change. So a command that fails with no
 * failing test is excused if only the old form of the test files themselves makes it fail.
 */
const gatesIn = (hearing: Hearing, form: Form): Running<Tests> =>
  Effect.gen(function* () {
    const { baseline, changed, tests, run } = hearing
    const isEdited =
      tests.tests.some((one) => one.edit !== undefined || isMovedAway(hearing, one)) || tests.support.size > 0
    const gates = form.red.filter(({ id }) => {
      const at = form.results.findIndex(({ argv }) => Check.display(argv) === id)
      const [before, after] = [baseline.results[at], form.results[at]]
      if (before === undefined || after === undefined || after.timedOut) return false
      if (after.tests?.some(({ status }) => status === "passed") === true) return true
      const isLinter = (after.findings?.length ?? 0) > 0
      const isTestedApart = changed.results.some((result) => result.tests !== null)
      return before.exitCode === 0 ? !isEdited : isLinter && (isTestedApart || !isEdited)
    })
    const files = [...tests.files.old, ...tests.files.now].flatMap((file) => file.tests[0]?.file ?? [])
    if (gates.length === 0 || files.length === 0) return []
    const still = redIn(hearing, (yield* run(yield* withFilesOf(form.snapshot, changed.snapshot, files))).results)
    return gates.filter(({ id }) => !still.some((test) => test.id === id))
  })

/**
 * Runs the base's tests on the new code, with `other` beside it where there is room. A run that was narrowed, or that shared the
 * machine, is believed only if it is green.
 */
const runOld = (hearing: Hearing, snapshot: Snapshot, paths: ReadonlyArray<string>, other?: Running<unknown>) =>
  Effect.gen(function* () {
    const { run, tests } = hearing
    if (run.knows(snapshot)) return yield* run(snapshot)
    const fiber = other !== undefined && (yield* hasRoom(snapshot)) ? yield* Effect.fork(other) : undefined
    const untilAlone = fiber === undefined ? Effect.void : Fiber.join(fiber)
    const narrowed = yield* OldTests.narrowly(hearing, snapshot, paths)
    // The old form of an edited test often fails, and would then have to run twice.
    const isEdited = tests.support.size > 0 || tests.tests.some(({ edit }) => edit !== undefined)
    if (fiber === undefined || narrowed !== undefined || isEdited) {
      yield* untilAlone
      return narrowed ?? (yield* run(snapshot))
    }
    const first = yield* Effect.zipLeft(run(snapshot), untilAlone)
    // Load does not explain a failure that the base has too, or a file that does not compile.
    const known = idsWith(hearing.baseline.results, "failed")
    const isExpected = (test: Check.TestResult): boolean => known.has(test.id) || test.status === "load-error"
    const isPlain = (result: Check.Result): boolean => {
      const red = result.tests?.filter(isRed) ?? []
      return !fails(result) || (!result.timedOut && red.length > 0 && red.every(isExpected))
    }
    if (first.results.every(isPlain)) return first
    run.forget(snapshot)
    return yield* run(snapshot)
  })

/** It costs at most one run, and none if the checks opened nothing that is taken back. Only a failure there costs more. */
export const inBaseForm = (hearing: Hearing, beside?: Running<unknown>): Running<BaseForm> =>
  Effect.gen(function* () {
    const { baseline, changed, patch, sides, run } = hearing
    const snapshot = yield* withChecksOf(changed.snapshot, baseline, sides, patch)
    const differences = (yield* snapshot.diff(changed.snapshot)).changes
    const paths = differences.flatMap(({ path, status }) =>
      status === "deleted" || hearing.wasOpened(path) ? [path] : []
    )
    if (paths.length === 0)
      return {
        ...(yield* run(changed.snapshot)),
        snapshot: changed.snapshot,
        red: [],
        review: [],
        expecting: [],
        shown: new Set()
      }

    const first = yield* runOld(hearing, snapshot, paths, beside)
    let form = { ...first, snapshot, red: redIn(hearing, first.results) }
    const gates = yield* gatesIn(hearing, form)
    form = { ...form, red: form.red.filter((test) => !gates.includes(test)) }
    const emptied = form.red.some(({ status }) => status === "failed")
      ? yield* withEmptyTests(hearing, snapshot)
      : undefined
    if (emptied !== undefined) {
      const { results } = yield* run(emptied)
      const passing = idsWith(results, "passed")
      const mended = (test: Check.TestResult): Check.TestResult =>
        isRed(test) && passing.has(test.id) ? { id: test.id, file: test.file, status: "passed" } : test
      form = {
        ...form,
        results: form.results.map((result) => ({ ...result, tests: result.tests?.map(mended) ?? null })),
        red: form.red.filter(({ id }) => !passing.has(id))
      }
    }
    if (form.red.length === 0) return { ...form, review: [], expecting: [], shown: new Set() }

    const changesCode = (yield* baseline.snapshot.diff(snapshot)).changes.some(
      ({ path, status }) => status !== "added" || (sides.code.includes(path) && isSource(path))
    )
    const { tested, ...found } = yield* itemsFor(hearing, form, changesCode)
    if (tested.length === 0) return { ...form, ...found }
    const other = sides.other.filter((path) => !tested.includes(path))
    const again = yield* inBaseForm({ ...hearing, sides: { ...sides, other, code: [...sides.code, ...tested] } })
    return { ...again, shown: new Set([...again.shown, ...tested]) }
  })
