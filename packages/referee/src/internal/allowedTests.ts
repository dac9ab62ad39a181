/** Tests that the user has allowed to change. Each change is shown, and one that the old code fails is evidence. */
import { listed } from "@coder/host/Text"
import type { Piece } from "@coder/syntax/TestFiles"
import type { TestResult } from "@coder/verifier/Check"
import { BENT_TEST, item } from "@coder/verifier/Doubts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import { redToGreen } from "../RedToGreen.js"
import * as Runs from "../Runs.js"
import type { BaseForm } from "./baseForm.js"
import { type Hearing, idsWith, type Running } from "./hearing.js"
import * as Items from "./items.js"
import { onOldCode } from "./oldCode.js"

export interface Changes {
  /** Items that the judge has not made already. */
  readonly review: ReadonlyArray<ReviewItem>
  /** It counts once the items are accepted. */
  readonly evidence: ReadonlyArray<string>
}

/** Tests that are not met but got round. `shown` are the items that hold their lines. */
const bentItem = (tests: ReadonlyArray<TestResult>, how: string, shown: ReadonlyArray<ReviewItem>): ReviewItem => {
  const { file = ".", line = 1 } = shown[0] ?? {}
  const ids = tests.map(({ id }) => id)
  return item({ kind: BENT_TEST, file, line, message: `${listed(ids, 3)} ${how}` }, shown.map(({ id }) => id).join())
}

/** `made` are the judge's items so far. */
export const allowedChanges = (
  hearing: Hearing,
  form: BaseForm,
  made: ReadonlyArray<ReviewItem>,
  isAllowed: (path: string) => boolean
): Running<Changes> =>
  Effect.gen(function* () {
    const { baseline, changed, tests, run } = hearing
    const edited = tests.tests.flatMap(({ old, now }) =>
      now !== undefined && now.shape.key !== old.shape.key && isAllowed(old.file) ? [{ old, now }] : []
    )
    const support = [...tests.support].filter(([path, { old }]) => isAllowed(path) && old.length > 0)
    const says = (what: string) => ({ kind: "changed-test", message: `${what} was changed.` })
    const review = [
      ...edited.flatMap(({ old, now }) =>
        form.shown.has(old) ? [] : [Items.ofEdits(says(old.name || "A test"), [{ old: [old], now: [now] }])]
      ),
      ...support.flatMap(([path, edit]) =>
        form.shown.has(path) ? [] : [Items.ofEdits(says("What these tests rest on"), [edit])]
      )
    ].filter(({ id }) => !made.some((other) => other.id === id))
    // Only the user's own word passes a bent test, and then the test was the fault.
    const ifAccepted = redToGreen(baseline.results, changed.results, baseline)
    if (made.some(({ kind }) => kind === BENT_TEST)) return { review, evidence: ifAccepted }
    if (edited.length === 0 && form.red.length === 0) return { review, evidence: [] }

    const now = Runs.testsOf(changed.results)
    const idsOf = (piece: Piece | undefined): ReadonlyArray<string> =>
      now.flatMap((test) => (piece !== undefined && tests.nowOf(test) === piece ? [test.id] : []))
    const heirsOf = (test: TestResult): ReadonlyArray<string> => [
      test.id,
      ...idsOf(edited.find(({ old }) => old === tests.oldOf(test))?.now)
    ]
    const [wasRed, skipped] = [idsWith(baseline.results, "failed"), idsWith(changed.results, "skipped")]
    const bent = Object.entries({
      "failed before the patch, and as it was written still does.": form.red.filter(({ id }) => wasRed.has(id)),
      "fails on the new code, and is now skipped.": form.red.filter(
        (test) => !wasRed.has(test.id) && heirsOf(test).some((id) => skipped.has(id))
      )
    }).flatMap(([how, which]) => (which.length === 0 ? [] : [bentItem(which, how, form.review)]))
    if (bent.length > 0) return { review: [...review, ...bent], evidence: ifAccepted }

    // Where neither form compiles with the other's code, the test is red although it passed at the base.
    const expectsOtherwise = (test: TestResult): boolean => form.shown.has(tests.oldOf(test) ?? "")
    const base = baseline.results.map((result) => ({
      ...result,
      tests: result.tests?.filter((test) => !expectsOtherwise(test)) ?? null
    }))
    const red = new Set(redToGreen(yield* onOldCode(baseline, changed, run), changed.results, { base }))
    const own = [...edited.flatMap((one) => idsOf(one.now)), ...form.expecting.flatMap(heirsOf)]
    return { review, evidence: own.filter((id) => red.has(id)) }
  })
