/** The last step of the judge, which reads the product's changed code. */
import { describe } from "@coder/syntax/Concerns"
import { item, itemsOf, toFailure } from "@coder/verifier/Doubts"
import { isRed } from "@coder/verifier/Results"
import { readText } from "@coder/verifier/Texts"
import * as Effect from "effect/Effect"
import * as ContentRules from "../ContentRules.js"
import { refusal } from "../Objection.js"
import * as Runs from "../Runs.js"
import { withTestsOf } from "../Sides.js"
import type { BaseForm } from "./baseForm.js"
import { reviewPatch } from "./concerns.js"
import { failuresOf, type Hearing, only } from "./hearing.js"

export const readCode = ({ baseline, changed, patch, sides, run }: Hearing, form: BaseForm, task: string | undefined) =>
  Effect.gen(function* () {
    const { concerns, refusals } = yield* reviewPatch({
      base: baseline.snapshot,
      patched: changed.snapshot,
      patch: only(patch, (path) => !sides.tests.includes(path) && !sides.config.includes(path)),
      testFiles: [
        ...Runs.testsOf(baseline.results).flatMap((test) => (isRed(test) ? [test.file] : [])),
        ...sides.tests
      ],
      task,
      passes: (other) => Effect.map(run(other), ({ results }) => failuresOf(baseline, results).length === 0)
    })
    const sources = yield* readText(
      changed.snapshot,
      concerns.map(({ file }) => file)
    )
    // What is left in the code, once the base's inline tests are put back, may still reach into them or their runner.
    const joined =
      form.snapshot === changed.snapshot ? yield* withTestsOf(changed.snapshot, baseline, sides) : form.snapshot
    const code = only(yield* baseline.snapshot.diff(joined), (path) => sides.code.includes(path))
    const reaching = yield* ContentRules.objections(baseline, joined, code)
    return {
      concerns,
      objections: refusals.map((concern) => refusal("concern", toFailure(concern).id, describe(concern))),
      review: [
        ...itemsOf(concerns, (file) => sources.get(file)),
        ...reaching.map((one) => item({ kind: "reaches-tests", file: one.id, line: 1, message: one.message }))
      ]
    }
  })
