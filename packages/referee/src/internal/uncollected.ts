/** New tests that no command ran. They may be red. */
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { item } from "@coder/verifier/Doubts"
import type { ReviewItem } from "@coder/verifier/Verdict"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import * as Runs from "../Runs.js"
import { mayComeFrom } from "./changedTests.js"
import type { Hearing, Running } from "./hearing.js"

/**
 * An item for each new file of tests, unless it joins a suite that these commands do not run anyway. Then it is a warning.
 * Where a runner names only a folder, or no place at all, any new test there counts.
 */
export const uncollected = ({
  baseline,
  changed,
  patch,
  tests
}: Hearing): Running<{ readonly review: ReadonlyArray<ReviewItem>; readonly warnings: ReadonlyArray<string> }> =>
  Effect.gen(function* () {
    if (changed.results.every((result) => result.tests === null)) return { review: [], warnings: [] }
    const [before, now] = [Runs.testsOf(baseline.results), Runs.testsOf(changed.results)]
    const known = new Set(before.map(({ id }) => id))
    const isRun = (path: string): boolean =>
      now.some((test) => mayComeFrom(test, path) && (!known.has(test.id) || tests.nowOf(test)?.file === path))
    const files = tests.files.now.flatMap(({ tests: [first], code }) => (first ? [{ first, source: code.source }] : []))
    const unrun = files.filter(
      ({ first: { file } }) =>
        patch.changes.some(({ path, status }) => path === file && status === "added") && !isRun(file)
    )
    const old = unrun.length === 0 ? [] : (yield* baseline.snapshot.files).map(({ path }) => path).filter(isTestFile)
    const suffix = (path: string): string => posix.basename(path).replace(/^[^.]*/, "")
    const joinsOtherSuite = ({ first: { file }, source }: (typeof files)[number]): boolean =>
      Languages.ofPath(file)?.rules.tests.mayNotRun?.({ path: file, source, diff: patch.diff }) === true ||
      old.some(
        (path) =>
          posix.dirname(path) === posix.dirname(file) &&
          suffix(path) === suffix(file) &&
          !before.some((test) => mayComeFrom(test, path))
      )
    const message = "This file is new, but was not collected: no command ran a test from it."
    return {
      review: unrun
        .filter((one) => !joinsOtherSuite(one))
        .map(({ first: { file, line }, source }) => item({ kind: "uncollected-test", file, line, message }, source)),
      warnings: unrun.map(({ first }) => `${first.file} is new, but was not collected: no command ran a test from it`)
    }
  })
