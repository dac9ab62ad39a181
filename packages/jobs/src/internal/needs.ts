/** What a unit that failed would have to be allowed, by the attempts that it made. */
import { isJudged, type Judged } from "@coder/ladder/Attempt"
import * as Policy from "@coder/patch-units/Policy"
import type { UnitResult } from "@coder/patch-units/UnitResult"
import { testsOf } from "@coder/referee/Runs"
import { belongsToTests, isRunnerConfig, isSource } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import * as Languages from "@coder/syntax/Languages"
import type { Patch } from "@coder/verifier/Patch"
import * as Arr from "effect/Array"
import * as Schema from "effect/Schema"
import { posix } from "node:path"
import type * as Search from "../Search.js"

const Paths = Schema.Array(Schema.String)

export const Needs = Schema.Struct({ allow: Paths, allow_tests: Paths }).annotations({
  description:
    "Of a unit that failed: paths outside its bounds that it asked for, and tests that alone stood against a patch"
})
export type Needs = typeof Needs.Type

const hasInlineTests = (path: string): boolean => Languages.ofPath(path)?.rules.content.hasInlineTests === true

/** Where the old expectations are, if they alone stand against an attempt that changes the code. */
const pinnedBy = ({ unit, baseline }: UnitResult, { candidate, verdict }: Judged<Patch>): ReadonlyArray<string> => {
  const files = new Map(testsOf(baseline?.results ?? []).map(({ id, file }) => [id, file]))
  const places = verdict.failures.map(({ id, repair }) => {
    // Its snapshots and data lie near it. Go names the folder itself, and Rust may name nothing.
    if (repair?.kind === "regression" || repair?.kind === "old-expectation") {
      const file = files.get(id) ?? "."
      if (Policy.mayChangeTests(unit, file)) return undefined
      const folder = isSource(file) ? posix.dirname(file) : file
      return folder === "." ? "**" : `${folder}/**`
    }
    const isTest = (belongsToTests(id) && !isRunnerConfig(id)) || hasInlineTests(id)
    return repair?.kind === "protected-file" && isTest && !Policy.mayChangeTests(unit, id) ? id : undefined
  })
  const changesCode = candidate.changes.some(({ path }) => !belongsToTests(path))
  return changesCode && places.every((place) => place !== undefined) ? places : []
}

export const needsOf = (failed: UnitResult, { attempts }: Search.Result<Patch>): Needs | undefined => {
  const judged = attempts.filter(isJudged)
  // The commands that run after the edits may have written it.
  const refused = judged.flatMap(({ verdict }) =>
    verdict.failures.flatMap(({ id, repair }) => (repair?.kind === "out-of-scope" ? [id] : []))
  )
  const allow = Arr.dedupe(refused)
    .filter((path) => Policy.isUnlisted(failed.unit, path))
    .map((path) => (hasInlineTests(path) ? Policy.keepingTests(path) : path))
  const places = Arr.dedupe(judged.flatMap((attempt) => pinnedBy(failed, attempt)))
  const allow_tests = places.filter((place) => !places.some((other) => other !== place && Glob.allows(other, place)))
  return allow.length + allow_tests.length === 0 ? undefined : { allow, allow_tests }
}
