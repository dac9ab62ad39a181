/** Data that the checks read, and that lost something although they pass with it either way. Rows of cases go like that. */
import { losesWords } from "@coder/syntax/Differences"
import * as Languages from "@coder/syntax/Languages"
import type * as Check from "@coder/verifier/Check"
import { readText } from "@coder/verifier/Texts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import type { BaseForm } from "./baseForm.js"
import type { Hearing, Running } from "./hearing.js"
import { checkingTexts } from "./indirect.js"
import * as Items from "./items.js"
import { names } from "./product.js"

const SAYS = { kind: "weakened-test", message: "The checks read this file, and part of it is gone or replaced." }

export const thinnedData = (
  { baseline, changed, sides }: Hearing,
  form: BaseForm
): Running<ReadonlyArray<ReviewItem>> =>
  Effect.gen(function* () {
    const base = baseline.snapshot
    const isPerTest = form.results.some(({ tests }) => tests !== null)
    // A linter opens many files, and what it asks of them does not get less when they change.
    const testing = form.results.filter(({ tests }) => !isPerTest || tests !== null)
    const isRead = (path: string): boolean => testing.some(({ opened }: Check.Result) => opened?.includes(path))
    const hasOwnResults = (path: string): boolean =>
      testing.some(({ tests }) => tests?.some(({ file }) => file === path))
    // With a result for each test, a script that runs fewer shows in those.
    const isData = (path: string): boolean =>
      sides.steering.includes(path) ? !isPerTest : Languages.ofPath(path) === undefined && !hasOwnResults(path)
    const other = sides.other.filter((path) => isRead(path) && !/\.(md|rst)$/i.test(path))
    const checking = other.length === 0 ? [] : yield* checkingTexts(base, baseline.results)
    const paths = [
      ...sides.tests.filter((path) => isRead(path) && isData(path)),
      ...other.filter((path) => checking.some((text) => names(text, path)))
    ].filter((path) => !form.shown.has(path))
    const [before, after] = [yield* readText(base, paths), yield* readText(changed.snapshot, paths)]
    const withoutComments = (text = ""): string => text.replace(/^\s*(#|\/\/).*/gm, "")
    const thinned = paths.filter((path) =>
      losesWords(withoutComments(before.get(path)), withoutComments(after.get(path)))
    )
    return yield* Effect.forEach(thinned, (path) => Items.ofFile(SAYS, path, base, changed.snapshot))
  })
