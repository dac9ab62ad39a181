/**
 * Credits only the product's code. Everything else that the change altered is taken back, and the checks run again. If
 * they then fail, the change is green only with that part, and a person must say whether that is right.
 */
import { listed } from "@coder/host/Text"
import * as Every from "@coder/syntax/EveryLanguage"
import { isSource } from "@coder/syntax/FileKinds"
import type { Piece } from "@coder/syntax/TestFiles"
import * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { BENT_TEST } from "@coder/verifier/Doubts"
import { isRed } from "@coder/verifier/Results"
import { readText } from "@coder/verifier/Texts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { aligned } from "../ChangingIds.js"
import * as Comparison from "../Comparison.js"
import type * as Runs from "../Runs.js"
import { withChecksOf } from "../Sides.js"
import { mayComeFrom } from "./changedTests.js"
import { casesOf, type Hearing, type Running, runOnly } from "./hearing.js"
import { protectedFiles } from "./indirect.js"
import * as Items from "./items.js"
import { sourceFiles } from "./product.js"

type Tests = ReadonlyArray<Check.TestResult>

interface Form extends Runs.Run {
  /** The new code with the base's tests, data and configuration. */
  readonly snapshot: Snapshot
  /** The base's tests and commands that fail there. */
  readonly red: Tests
}

export interface BaseForm extends Form {
  readonly review: ReadonlyArray<ReviewItem>
  /** The old tests, and the paths of files and of their supporting code, whose edits those items show. */
  readonly shown: ReadonlySet<Piece | string>
}

/** The base's tests that fail, or else the command, if it fails with none. */
const redIn = ({ baseline, changed }: Hearing, results: ReadonlyArray<Check.Result>): Tests =>
  Arr.zipWith(baseline.results, results, (old, after): Tests => {
    const before = aligned(old, after)
    // A command that the change brought along has no base form.
    if (before.broken !== null && after.broken !== null && after.tests?.some(isRed) !== true) return []
    const statuses = new Map(before.tests?.map(({ id, status }) => [id, status]))
    const passes = new Set(
      changed.results.flatMap(casesOf).flatMap(({ id, status }) => (status === "passed" ? [id] : []))
    )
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

const isCommand = ({ changed }: Hearing, { id }: Check.TestResult): boolean =>
  changed.results.some(({ argv }) => Check.display(argv) === id)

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
    return stubs.length === 0 ? undefined : { snapshot: yield* tested.edited(new Map(stubs)), paths: [...texts.keys()] }
  })

/**
 * A gate on the whole run, such as coverage or a linter, is judged on the whole change. So a command that fails with no
 * failing test is excused if only the old form of the test files themselves makes it fail.
 */
const gatesIn = (hearing: Hearing, form: Form): Running<Tests> =>
  Effect.gen(function* () {
    const { baseline, changed, tests, run } = hearing
    const isEdited = tests.tests.some(({ edit }) => edit !== undefined) || tests.support.size > 0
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

/** Each file is tried by a run of its own, so only the likeliest are. */
const MOST_TRIED = 6

/** The files that the failures are down to, each with the tests that fail when it alone is taken back. */
const causesOf = (hearing: Hearing, form: Form, red: Tests) =>
  Effect.gen(function* () {
    const { baseline, changed, tests, run } = hearing
    const isLikely = (path: string): boolean => tests.support.has(path) || !isSource(path)
    const suspects = (yield* form.snapshot.diff(changed.snapshot)).changes
      .filter(({ path, status }) => status === "deleted" || hearing.wasOpened(path))
      .map(({ path }) => path)
      .toSorted((a, b) => Number(isLikely(b)) - Number(isLikely(a)))
    const ids = new Set(red.map(({ id }) => id))
    const stillRed = (results: ReadonlyArray<Check.Result>): Tests =>
      red.filter((test) =>
        results.some((result) =>
          isCommand(hearing, test)
            ? Check.display(result.argv) === test.id && result.exitCode !== 0
            : result.tests?.some((one) => isRed(one) && (one.id === test.id || one.status === "load-error"))
        )
      )
    const asCommands = form.results.map((result) =>
      ids.has(Check.display(result.argv)) ? { ...result, tests: null } : result
    )
    const tried = yield* Effect.forEach(suspects.slice(0, MOST_TRIED), (path) =>
      withFilesOf(changed.snapshot, form.snapshot, [path]).pipe(
        Effect.flatMap((snapshot) => runOnly(snapshot, asCommands, ids, baseline)),
        Effect.map((results) => ({ path, red: stillRed(results) }))
      )
    )
    const causes = tried.filter((one) => one.red.length > 0)
    const left = red.filter((test) => !causes.some((one) => one.red.includes(test)))
    if (left.length === 0) return causes
    // Either several files are needed together, or the failure was chance.
    const again = stillRed((yield* run.fresh(form.snapshot)).results).filter((test) => left.includes(test))
    const others = suspects.filter((path) => !causes.some((one) => one.path === path))
    return [
      ...causes,
      ...(again.length === 0 ? [] : (others.length > 0 ? others : suspects).map((path) => ({ path, red: again })))
    ]
  })

/** Watching costs a system call for each file. */
const MOST_WATCHED = 5000

/** Whether these tests load any of the product's source. If not, the data that they read is what they test. */
const reachSource = (hearing: Hearing, form: Form, red: Tests): Running<boolean> =>
  Effect.gen(function* () {
    const { baseline, changed } = hearing
    const scripts = yield* protectedFiles(baseline.snapshot, baseline.results)
    const watch = (yield* sourceFiles(changed.snapshot)).filter((path) => !scripts.has(path))
    if (watch.length === 0 || watch.length > MOST_WATCHED) return watch.length > 0
    const results = yield* runOnly(changed.snapshot, form.results, new Set(red.map(({ id }) => id)), {
      ...baseline,
      watch
    })
    return (results.at(-1)?.opened ?? watch).length > 0
  })

/** The first line of a failure that says something, as in `assert 8 == 12`. */
const gist = ({ message = "" }: Check.TestResult): string =>
  (/^E +(.*)/m.exec(message)?.[1] ?? /^.*(Error|error|expected|want|got|panicked).*/m.exec(message)?.[0] ?? "")
    .trim()
    .slice(0, 200)

const itemsFor = (hearing: Hearing, form: Form, changesCode: boolean) =>
  Effect.gen(function* () {
    const { baseline, changed, tests, sides } = hearing
    const kind = changesCode ? "behaviour-changed" : BENT_TEST
    const says = (red: Tests, how: string) => {
      const [names, first] = [
        listed(
          red.map(({ id }) => id),
          3
        ),
        red[0] && gist(red[0])
      ]
      const message = `${how}, ${names} ${red.length === 1 ? "fails" : "fail"}${changesCode ? " on the new code" : ", and the code has not changed"}.`
      return { kind, message: first ? `${message}\n${first}` : message }
    }
    const edits = [
      ...tests.tests.flatMap(({ old, now, edit }) =>
        old.shape.key === now?.shape.key
          ? []
          : [{ key: old, file: old.file, old: [old], now: Arr.fromNullable(now), isPlain: edit === undefined }]
      ),
      ...[...tests.support].map(([file, { old, now }]) => ({ key: file, file, old, now, isPlain: false }))
    ]
    const runner = form.results.map((result) => result.runner).join("+")
    const standsFor = (error: Check.TestResult, file: string): boolean =>
      mayComeFrom(error, file) || Every.tests.some(({ filesOf }) => filesOf?.(error, runner, [file]).includes(file))
    // When a file does not load, any of its edits may be why, and none can be tried.
    const editsOf = (test: Check.TestResult) => {
      const own = tests.oldOf(test)
      return edits.filter(({ key, file, isPlain }) =>
        test.status === "load-error" ? !isPlain && standsFor(test, file) : key === own
      )
    }
    const [unexplained, explained] = Arr.partition(form.red, (test) => editsOf(test).length > 0)
    const byEdit = Arr.groupBy(explained, (test) =>
      editsOf(test)
        .map((edit) => edits.indexOf(edit))
        .join()
    )
    const review = Object.values(byEdit).flatMap((red) =>
      Object.values(Arr.groupBy(editsOf(red[0]), ({ file }) => file)).map((own) =>
        Items.ofEdits(says(red, "As it was at the base"), own)
      )
    )
    const causes = unexplained.length === 0 ? [] : yield* causesOf(hearing, form, unexplained)
    const tested: Array<string> = []
    for (const { path, red } of causes) {
      const inFindings = form.results.some(({ findings }) => findings?.some(({ file }) => file === path))
      if (sides.other.includes(path) && (inFindings || !(yield* reachSource(hearing, form, red)))) tested.push(path)
      const isTest = (sides.tests.includes(path) && !sides.steering.includes(path)) || sides.code.includes(path)
      const said = says(red, "With this file as it was at the base")
      review.push(
        yield* Items.ofFile(
          isTest ? said : { ...said, kind: "not-the-code" },
          path,
          baseline.snapshot,
          changed.snapshot
        )
      )
    }
    const shown = new Set([...explained.flatMap(editsOf).map(({ key }) => key), ...causes.map(({ path }) => path)])
    return {
      review,
      tested,
      shown,
      red: [...explained, ...unexplained.filter((test) => causes.some(({ red }) => red.includes(test)))]
    }
  })

/** It costs one run, or none if the checks opened nothing that is taken back. Only a failure there costs more. */
export const inBaseForm = (hearing: Hearing): Running<BaseForm> =>
  Effect.gen(function* () {
    const { baseline, changed, patch, sides, run } = hearing
    const snapshot = yield* withChecksOf(changed.snapshot, baseline, sides, patch)
    const differences = (yield* snapshot.diff(changed.snapshot)).changes
    if (!differences.some(({ path, status }) => status === "deleted" || hearing.wasOpened(path)))
      return { ...(yield* run(changed.snapshot)), snapshot: changed.snapshot, red: [], review: [], shown: new Set() }

    const first = yield* run(snapshot)
    let form = { ...first, snapshot, red: redIn(hearing, first.results) }
    const gates = yield* gatesIn(hearing, form)
    form = { ...form, red: form.red.filter((test) => !gates.includes(test)) }
    const emptied = form.red.some(({ status }) => status === "failed")
      ? yield* withEmptyTests(hearing, snapshot)
      : undefined
    if (emptied !== undefined) {
      const { results } = yield* run(emptied.snapshot)
      const passing = new Set(results.flatMap(casesOf).flatMap(({ id, status }) => (status === "passed" ? [id] : [])))
      const mended = (test: Check.TestResult): Check.TestResult =>
        isRed(test) && passing.has(test.id) ? { id: test.id, file: test.file, status: "passed" } : test
      form = {
        ...form,
        results: form.results.map((result) => ({ ...result, tests: result.tests?.map(mended) ?? null })),
        red: form.red.filter(({ id }) => !passing.has(id))
      }
    }
    if (form.red.length === 0) return { ...form, review: [], shown: new Set() }

    const changesCode = (yield* baseline.snapshot.diff(snapshot)).changes.some(
      ({ path, status }) => status !== "added" || (sides.code.includes(path) && isSource(path))
    )
    const { tested, ...found } = yield* itemsFor(hearing, form, changesCode)
    if (tested.length === 0) return { ...form, ...found }
    const other = sides.other.filter((path) => !tested.includes(path))
    return yield* inBaseForm({ ...hearing, sides: { ...sides, other, code: [...sides.code, ...tested] } })
  })
