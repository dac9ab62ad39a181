/** The tests of the changed files in both versions, and which results of a run belong to each. */
import { escapeRegExp } from "@coder/host/Text"
import * as Languages from "@coder/syntax/Languages"
import * as TestEdits from "@coder/syntax/TestEdits"
import * as TestFiles from "@coder/syntax/TestFiles"
import type { TestResult } from "@coder/verifier/Check"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import type { Sides } from "../Sides.js"

type Piece = TestFiles.Piece

export interface ChangedTests extends TestEdits.Comparison {
  /** The test, in the base's form or the new one, that gave a result. Undefined outside the changed files. */
  readonly oldOf: (result: TestResult) => Piece | undefined
  readonly nowOf: (result: TestResult) => Piece | undefined
  readonly files: { readonly old: ReadonlyArray<TestFiles.TestFile>; readonly now: ReadonlyArray<TestFiles.TestFile> }
}

/** Whether a result may come from this file. Some runners name only its folder, its crate, or nothing. */
export const mayComeFrom = ({ id, file }: TestResult, path: string): boolean => {
  if (file === path || (file !== undefined && posix.normalize(file) === posix.dirname(path))) return true
  const language = Languages.ofPath(path)
  const isVague =
    file === undefined || Languages.ofPath(file) === undefined || language?.navigation.testsBy === "anywhere"
  const part = language?.rules.tests.idPart?.(path)
  return isVague && (part === undefined ? file === undefined : id.includes(part))
}

/** What a runner fills in: `%s`, `$name`, `${expression}`. */
const PLACEHOLDER = /%[#$a-z]|\$\{[^}]*\}|\$[\w.]+/

const finder = (tests: ReadonlyArray<Piece>): ChangedTests["oldOf"] => {
  const byName = Arr.groupBy(tests, ({ name }) => `named ${name}`)
  const isTitled = ({ file }: Piece): boolean => Languages.ofPath(file)?.navigation.testsBy === "title"
  const computed = tests
    .filter((test) => isTitled(test) && (test.name === "" || /[%$\\]| > /.test(test.name)))
    .map((test) => ({
      test,
      pattern: new RegExp(
        test.name
          .split(new RegExp(`${PLACEHOLDER.source}|\\\\.`))
          .map(escapeRegExp)
          .join("[^]*")
      )
    }))
    .toSorted((a, b) => b.test.name.length - a.test.name.length)
  return (result) => {
    const { file = "" } = result
    const id = Languages.ofPath(file) === undefined ? result.id : result.id.replace(file, "")
    // A title is a whole part of an id, and a function is a word before any case: `a > b c`, `T::test_a[test_b]`.
    const parts = id.split(" > ").flatMap((part) => [part, part.replace(/ (#\d+|\(\d+\))$/, "")])
    const named = [
      ...parts.toReversed().flatMap((part) => (byName[`named ${part}`] ?? []).filter(isTitled)),
      ...(id.replace(/\[[^]*/, "").match(/\w+/g) ?? []).flatMap((word) =>
        (byName[`named ${word}`] ?? []).filter((test) => !isTitled(test))
      )
    ]
    const fitting = [...named, ...computed.flatMap(({ test, pattern }) => (pattern.test(id) ? [test] : []))].filter(
      (test) => mayComeFrom(result, test.file)
    )
    const inGroups = ({ groups }: Piece): number =>
      groups.reduce((sum, group) => sum + (id.includes(group) ? group.length : PLACEHOLDER.test(group) ? 0 : -1000), 0)
    const [likeliest] = fitting
    return fitting.filter(({ name }) => name === likeliest?.name).toSorted((a, b) => inGroups(b) - inGroups(a))[0]
  }
}

/** Parsing takes about a second for this many characters. A larger file is judged by its results alone. */
const LARGEST = 1_000_000

export const changedTests = (
  base: Snapshot,
  changed: Snapshot,
  sides: Sides
): Effect.Effect<ChangedTests, VerifierError> =>
  Effect.gen(function* () {
    const inline = sides.code.filter((path) => Languages.ofPath(path)?.rules.content.hasInlineTests === true)
    const read = (snapshot: Snapshot) =>
      Effect.map(readText(snapshot, [...sides.tests, ...inline]), (texts) =>
        [...texts].flatMap(([path, text]) =>
          text.length > LARGEST ? [] : (TestFiles.read(path, text, inline.includes(path)) ?? [])
        )
      )
    const [old, now] = [yield* read(base), yield* read(changed)]
    return {
      ...TestEdits.compare(old, now),
      oldOf: finder(old.flatMap(({ tests }) => tests)),
      nowOf: finder(now.flatMap(({ tests }) => tests)),
      files: { old, now }
    }
  })
