/** Follows tests, not ids. Each test of the base must have a successor that runs, and that is no weaker. */
import { isTestFile } from "@coder/syntax/FileKinds"
import type { Edit, Followed } from "@coder/syntax/TestEdits"
import type { Piece } from "@coder/syntax/TestFiles"
import type * as Check from "@coder/verifier/Check"
import { item } from "@coder/verifier/Doubts"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { aligned } from "../ChangingIds.js"
import * as Comparison from "../Comparison.js"
import * as Runs from "../Runs.js"
import * as TestChanges from "../TestChanges.js"
import type { BaseForm } from "./baseForm.js"
import { mayComeFrom } from "./changedTests.js"
import { casesOf, type Hearing, isMovedAway, type Running } from "./hearing.js"
import * as Items from "./items.js"
import { type Outcome, type Trial, tryMutants } from "./mutation.js"

type Tests = ReadonlyArray<Check.TestResult>
type Fate = TestChanges.Fate

const idsOf = (tests: Tests): ReadonlyArray<string> => tests.map(({ id }) => id)

const passed = (tests: Tests): Tests => tests.filter(({ status }) => status === "passed")

const grouped = (tests: Tests, by: (test: Check.TestResult) => Piece | undefined) => {
  const groups = new Map<Piece | undefined, Array<Check.TestResult>>()
  for (const test of tests) {
    const piece = by(test)
    if (groups.get(piece)?.push(test) === undefined) groups.set(piece, [test])
  }
  return (piece: Piece | undefined): Tests => groups.get(piece) ?? []
}

/** The results of both forms, sorted by the tests that gave them. Those of `undefined` are from files that did not change. */
const ledgerOf = ({ baseline, changed, tests }: Hearing, form: BaseForm) => {
  const isPerTest = form.results.some((result) => result.tests !== null)
  const testsOf = (results: ReadonlyArray<Check.Result>): Tests =>
    isPerTest ? Runs.testsOf(results) : results.flatMap(casesOf)
  const reported = new Set(idsOf(testsOf(form.results)))
  // A failure may stop a run early, and then the base's own run says what else there was.
  const unreached = form.red.length > 0 ? testsOf(baseline.results).filter(({ id }) => !reported.has(id)) : []
  const [old, now] = [passed([...testsOf(form.results), ...unreached]), passed(testsOf(changed.results))]
  const known = new Set([...reported, ...idsOf(testsOf(baseline.results))])
  return {
    isPerTest,
    old,
    present: new Set(idsOf(now)),
    arrivals: now.filter(({ id }) => !known.has(id)),
    oldOf: grouped(old, tests.oldOf),
    anyOf: grouped(testsOf(form.results), tests.oldOf),
    redOf: grouped(form.red, tests.oldOf),
    nowOf: grouped(now, tests.nowOf)
  }
}

type Ledger = ReturnType<typeof ledgerOf>

/** An edit that only an experiment can judge. `own` are the new ids of the one test that it is to, if it is to one. */
interface Pending extends Trial {
  readonly own?: ReadonlyArray<string>
}

/** A test's text, with that of the helpers and tables that it names. */
const withSupport = ({ tests }: Hearing, pieces: ReadonlyArray<Piece>): string => {
  const text = pieces.map((piece) => piece.text).join("\n")
  const named = tests.files.old
    .flatMap(({ support }) => support)
    .filter(({ name }) => name !== "" && text.includes(name))
  return [text, ...named.map((piece) => piece.text)].join("\n")
}

/** For an edit whose own results are not known: each result that it may affect stands for itself. */
const trialOfAll = (ledger: Ledger, edit: Edit, affected: Tests, text: string): ReadonlyArray<Pending> => {
  const [old, arrivals] = [idsOf(affected).filter((id) => ledger.present.has(id)), idsOf(ledger.arrivals)]
  return old.length === 0 ? [] : [{ edit, old, now: [...old, ...arrivals], heirsOf: (id) => [id, ...arrivals], text }]
}

const fateOf = (
  hearing: Hearing,
  form: BaseForm,
  ledger: Ledger,
  followed: Followed
): ReadonlyArray<Fate | Pending> => {
  const { old: test, now: successor, edit } = followed
  const old = idsOf([...ledger.oldOf(test), ...ledger.redOf(test)])
  const now = successor === undefined ? [] : idsOf(ledger.nowOf(successor))
  if (form.shown.has(test)) return [{ kind: now.length === 0 ? "removed" : "changed", old, now }]
  if (ledger.redOf(test).length > 0)
    return [{ kind: ledger.redOf(test).some((one) => form.expecting.includes(one)) ? "changed" : "kept", old, now }]
  const ranAtBase = form.results.some(({ opened }) => opened?.includes(test.file))
  if (!ledger.isPerTest && ranAtBase && isMovedAway(hearing, followed)) {
    const shown = item({ ...Items.notRun([test.name]), file: successor?.file ?? test.file, line: successor?.line ?? 1 })
    return [{ kind: "removed", old: [], now: [], item: shown }]
  }
  if (old.length === 0) {
    // Unless it was skipped, its results may just not bear its name.
    const unnamed = ledger.isPerTest ? ledger.oldOf(undefined).filter((one) => mayComeFrom(one, test.file)) : ledger.old
    return edit === undefined || ledger.anyOf(test).length > 0
      ? []
      : trialOfAll(ledger, edit, unnamed, withSupport(hearing, [test]))
  }
  const gone = old.filter((id) => !ledger.present.has(id))
  if (successor !== undefined && gone.length > 0 && now.length < (edit === undefined ? old.length : 1)) {
    const says = Items.notRun(gone)
    const { file, line } = successor
    const shown = edit === undefined ? item({ ...says, file, line }, gone.join()) : Items.ofEdits(says, [edit])
    return [{ kind: "removed", old: gone, now: [], item: shown }]
  }
  if (edit === undefined) {
    const place = (piece: Piece | undefined): string => [piece?.file, piece?.groups, piece?.name].join()
    return [{ kind: place(test) === place(successor) ? "kept" : "renamed", old, now }]
  }
  const { added, grown } = hearing.tests
  const heirs = [...now, ...idsOf([...added, ...(successor === undefined ? grown : [])].flatMap(ledger.nowOf))]
  return [{ edit, old, own: now, now: heirs, heirsOf: () => heirs, text: withSupport(hearing, [test]) }]
}

/** An edit to helpers, hooks or tables concerns the tests of its file, or all tests if that file has none. */
const supportTrials = (hearing: Hearing, form: BaseForm, ledger: Ledger): ReadonlyArray<Pending> =>
  [...hearing.tests.support].flatMap(([path, edit]) => {
    if (form.shown.has(path)) return []
    const all = hearing.tests.files.old.flatMap(({ tests }) => tests)
    const own = all.filter(({ file }) => file === path)
    const users = all.filter(({ text }) => edit.old.some(({ name }) => name !== "" && text.includes(name)))
    const inFile = [...own.flatMap(ledger.oldOf), ...ledger.oldOf(undefined).filter(({ file }) => file === path)]
    const isShared =
      !ledger.isPerTest ||
      (own.length === 0 && (!isTestFile(path) || ledger.old.some((test) => mayComeFrom(test, path))))
    const text = withSupport(hearing, [...edit.old, ...edit.now, ...(users.length > 0 ? users : own)])
    return trialOfAll(ledger, edit, isShared ? ledger.old : inFile, text)
  })

/** What the experiment and the reading together say of an edit. `cleared` are the words of edits that proved harmless. */
const decide = (trial: Pending, { caught, missed, missedBy }: Outcome, cleared: ReadonlySet<string>): Fate => {
  const { edit, old, own } = trial
  const name = (own && edit.old[0]?.name) || "What these tests rest on"
  const doubt = (kind: Fate["kind"], itemKind: string, message: string): Fate => ({
    kind,
    old: own === undefined ? Arr.fromNullable(missedBy) : old,
    now: own ?? [],
    item: Items.ofEdits({ kind: itemKind, message }, [edit])
  })
  if (own?.length === 0 && (edit.drops || missed !== undefined || caught === 0))
    return doubt("removed", "removed-test", `${name} is gone, and no other test was seen to take its place.`)
  if (missed !== undefined) {
    const mutant = `At ${missed.file}:${missed.line}, ${missed.description}.`
    return doubt("changed", "weakened-test", `${name} got weaker: only the old lines catch this mutant. ${mutant}`)
  }
  if (edit.drops) return doubt("changed", "weakened-test", `${name} has lost an assertion or a case.`)
  // What only adds is honest unless it is shown not to be, and so is a habit that other tests changed with no harm.
  const isHabit = edit.words.size > 0 && [...edit.words].every((word) => cleared.has(word))
  if (caught === 0 && edit.old.length > 0 && !isHabit)
    return doubt(
      "unknown",
      "rewritten-test",
      `${name} was rewritten, and no mutant could tell whether it checks as much.`
    )
  return own === undefined
    ? { kind: "kept", old: [], now: [] }
    : { kind: "rewritten", old, now: own.length > 0 ? own : trial.now }
}

/** Tests in files that did not change, or that coder cannot read, have only their ids. One may have moved, or gained cases. */
const fatesByIds = ({ changed, tests }: Hearing, form: BaseForm, ledger: Ledger): ReadonlyArray<Fate> => {
  const nameOf = ({ id, file = "" }: Check.TestResult): string => id.replace(file, "")
  const spare = [...ledger.arrivals]
  const lost = Arr.zipWith(form.results, changed.results, (before, after) => {
    const unread = passed(before.tests ?? []).filter((test) => tests.oldOf(test) === undefined)
    const earlier = aligned({ ...before, tests: unread }, after)
    const matched = Arr.zipWith(unread, earlier.tests ?? [], (test, { id }): Fate => ({
      kind: "kept",
      old: [test.id],
      now: [id]
    }))
    return { matched, missing: Comparison.lost(earlier, after) }
  })
  const [removed, moved] = Arr.partitionMap(
    lost.flatMap(({ missing }) => missing),
    (test) => {
      const at = spare.findIndex((other) => nameOf(other) === nameOf(test) || Comparison.isBeneath(other.id, test.id))
      return at < 0
        ? Either.left(test)
        : Either.right<Fate>({ kind: "renamed", old: [test.id], now: idsOf(spare.splice(at, 1)) })
    }
  )
  return [
    ...lost.flatMap(({ matched }) => matched),
    ...moved,
    ...Items.ofLost(removed).map((one): Fate => ({ kind: "removed", old: idsOf(removed), now: [], item: one })),
    {
      kind: "changed",
      old: idsOf(ledger.redOf(undefined).filter((test) => test.status === "failed" && form.expecting.includes(test))),
      now: []
    }
  ]
}

export const follow = (
  hearing: Hearing,
  form: BaseForm
): Running<{ readonly fates: ReadonlyArray<Fate>; readonly testChanges: TestChanges.TestChanges }> =>
  Effect.gen(function* () {
    const ledger = ledgerOf(hearing, form)
    const read = hearing.tests.tests.flatMap((followed) => fateOf(hearing, form, ledger, followed))
    const trials = [...read.filter((one) => "edit" in one), ...supportTrials(hearing, form, ledger)]
    const isGone = ({ now, own, edit }: Pending): boolean => now.length === 0 || (own?.length === 0 && edit.drops)
    const outcomes = yield* tryMutants(
      hearing,
      form,
      trials.filter((trial) => !isGone(trial))
    )
    const decided = (trial: Pending, cleared: ReadonlySet<string>): Fate =>
      decide(trial, outcomes.get(trial) ?? { caught: 0 }, cleared)
    const harmless = trials.filter((trial) => trial.edit.old.length > 0 && decided(trial, new Set()).item === undefined)
    const cleared = new Set(harmless.flatMap(({ edit }) => [...edit.words]))
    const fates = [
      ...read.filter((one) => "kind" in one),
      ...trials.map((trial) => decided(trial, cleared)),
      ...fatesByIds(hearing, form, ledger)
    ]
    return { fates, testChanges: TestChanges.of(fates, ledger.isPerTest ? idsOf(ledger.arrivals) : []) }
  })
