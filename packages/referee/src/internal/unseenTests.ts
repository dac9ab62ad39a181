/**
 * Tests that the baseline could not run have no ids to compare with. What their files declare stands in for that.
 */
import * as Every from "@coder/syntax/EveryLanguage"
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import * as Check from "@coder/verifier/Check"
import type { Patch } from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import { groupBy } from "effect/Array"
import * as Effect from "effect/Effect"
import type { Baseline } from "../Baseline.js"
import { isWithin } from "../Comparison.js"
import { type Objection, objection } from "../Objection.js"

const rulesOf = (path: string): Languages.TestRules | undefined => Languages.ofPath(path)?.rules.tests

/** The files that hold the tests of a file, or of a group of files such as a package. */
const filesOf = (
  test: Check.TestResult,
  runner: string | null,
  paths: ReadonlyArray<string>
): ReadonlyArray<string> => [
  ...new Set([
    ...Every.tests.flatMap((rules) => rules.filesOf?.(test, runner, paths) ?? []),
    ...paths.filter((path) => path === test.file)
  ])
]

interface Change {
  readonly patch: Patch
  readonly patched: Snapshot
}

/** For each file, the first line of code that the patch adds and that its language takes for this. */
const addedLines = (
  { patch, patched }: Change,
  kind: "skip" | "earlyExit"
): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.map(
    readText(
      patched,
      patch.changes.map(({ path }) => path).filter((path) => !path.startsWith("../"))
    ),
    (texts) => {
      const diff = new Set(patch.diff.split(/\r?\n/).map((line) => line.replace("\uFEFF", "")))
      return [...texts].flatMap(([path, text]) => {
        const language = Languages.ofPath(path)
        const pattern = language?.rules.content[kind]
        if (language === undefined || pattern === undefined) return []
        const code = language.syntax.uncommented(text).split("\n")
        return text.split("\n").find((line, index) => diff.has(`+${line}`) && pattern.test(code[index] ?? "")) ?? []
      })
    }
  )

const weakened = (id: string, message: string): Objection => objection("tests-weakened", id, message)

interface Situation extends Change {
  readonly snapshot: Snapshot
  readonly paths: ReadonlyArray<string>
  readonly before: Check.Result
  readonly after: Check.Result
}

type Objections = Effect.Effect<ReadonlyArray<Objection>, VerifierError>

/** A skip that the baseline never saw is accepted only if the tests' own files could have asked for it. */
const foreignSkips = ({ snapshot, paths, before, after, ...change }: Situation): Objections =>
  Effect.gen(function* () {
    const known = new Set(before.tests?.map((test) => test.id))
    const skipped = (after.tests ?? []).filter((test) => test.status === "skipped" && !known.has(test.id))
    if (skipped.length === 0) return []
    const groups = Object.values(groupBy(skipped, (test) => `in ${test.file}`))
      .map((tests) => ({ tests, files: filesOf(tests[0], after.runner, paths) }))
      // What names a file that the snapshot lacks is one of the patch's own tests.
      .filter(({ tests, files }) => files.length > 0 || tests[0].file === undefined)
    const shared = paths.filter((path) => rulesOf(path)?.sharedSkips?.files.test(path) === true)
    const texts = yield* readText(snapshot, [...shared, ...groups.flatMap(({ files }) => files)])
    const mayAllSkip = shared.some((path) => rulesOf(path)?.sharedSkips?.sign.test(texts.get(path) ?? "") === true)
    const asksToSkip = (files: ReadonlyArray<string>): boolean =>
      mayAllSkip ||
      files.length === 0 ||
      files.some((path) => (rulesOf(path)?.skips ?? Languages.Others.SKIPS).test(texts.get(path) ?? ""))
    const patchSkips = (yield* addedLines(change, "skip")).length > 0
    return groups
      .filter(({ files }) => patchSkips || !asksToSkip(files))
      .flatMap(({ tests }) => tests.map(({ id }) => weakened(id, `${id} is skipped, and not by the test itself`)))
  })

const stillUnrun = ({ snapshot, paths, patch, before, after }: Situation): Objections =>
  Effect.gen(function* () {
    const tests = after.tests ?? []
    const unloaded = (before.tests ?? []).filter((test) => test.status === "load-error")
    if (unloaded.length === 0) return []
    if (!tests.some((test) => test.status === "passed")) {
      return [weakened(Check.display(after.argv), "The tests could not load before, and none was seen to pass now")]
    }
    if (Every.commands.some(({ isFiltered }) => isFiltered?.(after) === true)) return []
    const files = unloaded.flatMap((error) => filesOf(error, after.runner, paths).map((path) => ({ error, path })))
    const texts = yield* readText(
      snapshot,
      files.map(({ path }) => path)
    )
    return files.flatMap(({ error, path }) => {
      const source = texts.get(path) ?? ""
      const rules = rulesOf(path)
      if (rules?.mayNotRun?.({ path, source, diff: patch.diff }) === true) return []
      const part = rules?.idPart?.(path) ?? ""
      const ids = tests.flatMap(({ id }) => (id.includes(part) ? [id] : [])).join("\n")
      const absent = rules?.declared(source).find((name) => !ids.includes(name))
      const isEmpty = path === error.file && isTestFile(path) && !tests.some((test) => isWithin(test, error))
      if (absent === undefined && !isEmpty) return []
      return [weakened(error.id, `${path} could not load before, and ${absent ?? "its tests"} still did not run`)]
    })
  })

/** A command that is judged by its exit code also ends well if the code leaves before it is checked. */
const earlyExits = (situation: Situation): Objections => {
  const id = Check.display(situation.after.argv)
  return Effect.map(addedLines(situation, "earlyExit"), (lines) =>
    lines.map((line) => weakened(id, `${id} is judged by its exit code, and the patch adds ${line.trim()}`))
  )
}

/** Finds tests that were not seen before the patch and that it keeps from running. */
export const objections = (baseline: Baseline, results: ReadonlyArray<Check.Result>, change: Change): Objections =>
  Effect.gen(function* () {
    const { snapshot } = baseline
    const paths = (yield* snapshot.files).map((entry) => entry.path)
    const found: Array<ReadonlyArray<Objection>> = []
    for (const [index, after] of results.entries()) {
      const before = baseline.results[index]
      if (before === undefined) continue
      const situation = { ...change, snapshot, paths, before, after }
      if (results.every(({ tests }) => tests === null)) found.push(yield* earlyExits(situation))
      if (after.tests === null || before.exitCode === 0) continue
      found.push(yield* foreignSkips(situation))
      if (baseline.targets.length === 0) found.push(yield* stillUnrun(situation))
    }
    return found.flat()
  })
