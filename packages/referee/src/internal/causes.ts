/** Finds the edits that a change is green only with, and makes a review item of each. */
import { listed } from "@coder/host/Text"
import * as Every from "@coder/syntax/EveryLanguage"
import { isSource } from "@coder/syntax/FileKinds"
import * as Check from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import { BENT_TEST } from "@coder/verifier/Doubts"
import { isRed } from "@coder/verifier/Results"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { mayComeFrom } from "./changedTests.js"
import { type Form, type Hearing, idsWith, type Running, runOnly } from "./hearing.js"
import { protectedFiles } from "./indirect.js"
import * as Items from "./items.js"
import { sourceFiles } from "./product.js"

type Tests = ReadonlyArray<Check.TestResult>

const isCommand = ({ changed }: Hearing, { id }: Check.TestResult): boolean =>
  changed.results.some(({ argv }) => Check.display(argv) === id)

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
    const { results } = yield* run.fresh(form.snapshot)
    const passing = idsWith([...results, ...results.map((result) => ({ ...result, tests: null }))], "passed")
    const again = results.every(({ exitCode }) => exitCode === 0) ? [] : left.filter(({ id }) => !passing.has(id))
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

/** `tested` are the data files that turned out to be what the checks test. `red` leaves out failures that did not repeat. */
export const itemsFor = (hearing: Hearing, form: Form, changesCode: boolean) =>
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
    const expecting = [...explained]
    for (const { path, red } of causes) {
      const inFindings = form.results.some(({ findings }) => findings?.some(({ file }) => file === path))
      if (sides.other.includes(path) && (inFindings || !(yield* reachSource(hearing, form, red)))) tested.push(path)
      const isTest = (sides.tests.includes(path) && !sides.steering.includes(path)) || sides.code.includes(path)
      if (isTest || sides.other.includes(path)) expecting.push(...red)
      const said = says(red, "With this file as it was at the base")
      review.push(
        yield* Items.ofFile(
          isTest ? said : { ...said, kind: "not-the-code" },
          path,
          sides.code.includes(path) ? form.snapshot : baseline.snapshot,
          changed.snapshot
        )
      )
    }
    const shown = new Set([...explained.flatMap(editsOf).map(({ key }) => key), ...causes.map(({ path }) => path)])
    return {
      review,
      tested,
      expecting,
      shown,
      red: [...explained, ...unexplained.filter((test) => causes.some(({ red }) => red.includes(test)))]
    }
  })
