/** A tree that differs from one that has run only in some test files. Those run, and the other results are taken over. */
import { escapeRegExp } from "@coder/host/Text"
import { belongsToTests, isFixture, isRunnerConfig, isSource, isTestFile } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import * as Memory from "@coder/verifier/Memory"
import { isRed } from "@coder/verifier/Results"
import { canSelect } from "@coder/verifier/Selection"
import { readText } from "@coder/verifier/Texts"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import * as Runs from "../Runs.js"
import type { Version } from "../Sides.js"
import { placesOf, type Running } from "./hearing.js"

type Paths = ReadonlyArray<string>

export interface Plan {
  readonly snapshot: Snapshot
  /** The commands as they ran on the same code, each with the files that it is to run. */
  readonly steps: ReadonlyArray<Runs.Step>
  /** The files whose results are not taken over. */
  readonly files: ReadonlySet<string | undefined>
}

/** Whether other test code names one of these files, and so may import it. */
const areShared = (snapshot: Snapshot, paths: Paths): Running<boolean> =>
  Effect.gen(function* () {
    if (paths.length === 0) return false
    const own = new Set(paths)
    const names = paths.map((path) => escapeRegExp(posix.basename(path, posix.extname(path))))
    const mention = new RegExp(String.raw`(?<!\w)(${names.join("|")})(?![\w(])`)
    const others = (yield* snapshot.files)
      .map(({ path }) => path)
      .filter(
        (path) => !own.has(path) && isSource(path) && (belongsToTests(path) || isFixture(path) || isRunnerConfig(path))
      )
    return [...(yield* readText(snapshot, others)).values()].some((text) => mention.test(text))
  })

/** The tests that the two runs do not agree on. */
const unsettled = (a: Check.Result, b: Check.Result): ReadonlyArray<Check.TestResult> => {
  const statuses = new Map(b.tests?.map(({ id, status }) => [id, status]))
  return (a.tests ?? []).filter(({ id, status }) => statuses.get(id) !== status)
}

/** Whether a run came to its end, and its tests account for its exit code. */
const isOrderly = ({ timedOut, broken, exitCode, tests }: Check.Result): boolean =>
  !timedOut &&
  broken === null &&
  !tests?.some(({ wholeRun }) => wholeRun) &&
  (exitCode === 0 || tests?.some(isRed) === true)

/**
 * `snapshot` joins the code of one version to the tests of another, and differs from the first in `paths`. Those files are to
 * run, with every file whose results differ between the versions. There is no plan if any test could depend on `paths`.
 */
export const plan = (
  snapshot: Snapshot,
  paths: Paths,
  { code, tests }: Record<"code" | "tests", Version>
): Running<Plan | undefined> =>
  Effect.gen(function* () {
    const all = [...code.results, ...tests.results]
    const isTests = (path: string) => isTestFile(path) && isSource(path) && !isFixture(path) && !isRunnerConfig(path)
    if (code.results.length !== tests.results.length || !all.every(isOrderly) || !paths.every(isTests)) return undefined
    const reported = new Set(Runs.testsOf(all).map(({ file }) => file))
    const places = paths.map((path) => placesOf(path).find((place) => reported.has(place)))
    const pairs = Arr.zip(code.results, tests.results)
    const moved = pairs.flatMap(([a, b]) => [...unsettled(a, b), ...unsettled(b, a)])
    const files = new Set([...places, ...moved.map(({ file }) => file)])
    if (files.has(undefined) || pairs.some(([a, b]) => a.runner !== b.runner)) return undefined

    const present = new Set((yield* snapshot.files).map(({ path }) => path))
    const absent = new Set<string | undefined>(paths.filter((path) => !present.has(path)))
    const steps = pairs.map(([result, other]): Runs.Step => {
      const own = [...new Set(Runs.testsOf([other, result]).map(({ file }) => file))].filter(
        (file) => !absent.has(file)
      )
      const wanted = own.filter((file) => files.has(file))
      // A command may do more than its tests, so it runs even if none of them has to.
      const only = (wanted.length > 0 ? wanted : own.slice(0, 1)).map((file) => ({ file }))
      return { result, only: only.length < own.length && canSelect(result, only) ? only : "all" }
    })
    const importable = paths.filter((path, index) => places[index] === path)
    return (yield* areShared(snapshot, importable)) ? undefined : { snapshot, steps, files }
  })

/** What a whole run would give. Undefined if that would be no more work, or if the files did not all report in good order. */
export const run = (
  { snapshot, steps, files }: Plan,
  options: { readonly timeout: Duration.DurationInput; readonly watch?: Paths }
): Running<Runs.Run | undefined> =>
  Effect.gen(function* () {
    if (steps.every(({ only }) => only === "all")) return undefined
    const watch = [...(options.watch ?? []), ...(yield* Memory.watched(snapshot))]
    const ran = yield* Runs.narrowed(snapshot, steps, { ...options, watch })
    const results = Arr.zipWith(steps, ran.results, ({ result, only }, now) => {
      if (only === "all") return now
      const reported = new Set(now.tests?.map(({ file }) => file))
      if (!isOrderly(now) || !only.every(({ file }) => reported.has(file))) return undefined
      const tests = [
        ...(result.tests ?? []).filter(({ file }) => !files.has(file)),
        ...(now.tests ?? []).filter(({ file }) => files.has(file))
      ]
      const isStray = now.tests?.some((test) => isRed(test) && !files.has(test.file))
      const opened = [...new Set([...(result.opened ?? []), ...(now.opened ?? [])])]
      return isStray ? undefined : { ...now, tests, opened }
    })
    yield* Memory.restOn(yield* Memory.ofRun(snapshot, ran.results))
    return results.every((result) => result !== undefined) ? { ...ran, results } : undefined
  })
