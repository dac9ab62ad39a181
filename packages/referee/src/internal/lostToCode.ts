/** Tests that stop running although nobody edited them. */
import { isRed } from "@coder/verifier/Results"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { aligned, replaced } from "../ChangingIds.js"
import * as Comparison from "../Comparison.js"
import { rewritten } from "../Rewritten.js"
import * as Runs from "../Runs.js"
import type { BaseForm } from "./baseForm.js"
import type { Hearing } from "./hearing.js"
import * as UnseenTests from "./unseenTests.js"

/**
 * The base's tests that the new code itself keeps from running. One that passed may have gone with the feature that it was
 * made from. One that was red, or is now skipped, fails the change.
 */
export const lostToCode = ({ baseline }: Hearing, form: BaseForm) =>
  Effect.gen(function* () {
    // A failure can stop a run early, so missing tests mean something only when nothing failed.
    if (form.red.length > 0) return { objections: [], lost: [] }
    const earlier = Arr.zipWith(baseline.results, form.results, aligned)
    const reported = new Set(Runs.testsOf(form.results).map(({ id }) => id))
    const lost = Arr.zipWith(earlier, form.results, (before, after) =>
      after.tests === null ? [] : Comparison.lost(before, after)
    )
      .flat()
      .filter(({ id, status }) => status === "passed" && !reported.has(id))
    const patch = yield* baseline.snapshot.diff(form.snapshot)
    const objections = [
      ...Arr.zipWith(earlier, form.results, Comparison.weakenings)
        .flat()
        .filter(({ id }) => !lost.some((test) => test.id === id)),
      ...(yield* UnseenTests.objections({ ...baseline, results: earlier }, form.results, {
        patch,
        patched: form.snapshot
      })),
      ...rewritten(baseline, patch, form.touched)
    ]
    const swapped = objections.length > 0 ? [] : yield* replaced(baseline, form.results)
    const [wasGreen, wasRed] = Arr.partition(swapped, isRed)
    return { objections: [...objections, ...wasRed.map(Comparison.notRun)], lost: [...lost, ...wasGreen] }
  })
