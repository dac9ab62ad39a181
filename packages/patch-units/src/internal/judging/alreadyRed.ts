/** Tests that were red before a patch and that it leaves as they were, while it mends others. */
import type { Baseline } from "@coder/referee/Baseline"
import { isWithin } from "@coder/referee/Comparison"
import * as Runs from "@coder/referee/Runs"
import { unmendable } from "@coder/referee/Unmendable"
import { isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import type * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { failsAlike } from "./failureText.js"

type Tests = ReadonlyArray<Check.TestResult>

export interface Split {
  readonly mended: Tests
  /** As the baseline reported them. */
  readonly left: Tests
  /** Whether each of `left` fails just as it did. */
  readonly isUnmoved: boolean
}

/** Undefined unless something went green, and all that is red was red before. */
export const split = (baseline: Baseline, results: ReadonlyArray<Check.Result>): Split | undefined => {
  const [red, now] = [Runs.testsOf(baseline.results).filter(isRed), Runs.testsOf(results)]
  const stillRed = new Map(now.filter(isRed).map((test) => [test.id, test]))
  const left = red.filter(({ id }) => stillRed.has(id))
  const [ids, unloaded] = [new Set(red.map(({ id }) => id)), red.filter(({ status }) => status === "load-error")]
  const mended = now.filter(
    (test) => test.status === "passed" && (ids.has(test.id) || unloaded.some((error) => isWithin(test, error)))
  )
  if (baseline.targets.length > 0 || mended.length === 0 || left.length === 0 || left.length < stillRed.size) return
  return { mended, left, isUnmoved: left.every((test) => failsAlike(test, stillRed.get(test.id))) }
}

const listed = (tests: Tests): string => {
  const ids = tests.slice(0, 5).map(({ id }) => id)
  return `${ids.join(", ")}${tests.length > ids.length ? ` and ${tests.length - ids.length} more` : ""}`
}

export const warning = ({ mended, left }: Split): string =>
  `The patch turned ${listed(mended)} green. Still failing, and already red before it: ${listed(left)}. ` +
  "If that is not part of the task, name the tests that are with --target."

const wordsOf = (text: string): ReadonlyArray<string> => text.match(/[\w$]+/g) ?? []

/** The names by which other code refers to a file: its own, and those that it defines. */
const namesIn = (path: string, text: string): ReadonlyArray<string> => {
  const { DEFINITION, KEYWORD } = Languages.Others
  const definition = Languages.ofPath(path)?.navigation.definition ?? DEFINITION
  const defined = text.split("\n").flatMap((line) => definition.exec(line.slice(0, 300))?.slice(1).find(Boolean) ?? [])
  return [Path.parse(path).name, ...defined].filter((name) => !KEYWORD.test(name))
}

/** The test's own lines: from the one that names it, for as long as they are indented further. */
const sourceOf = ({ id, file = "" }: Check.TestResult, texts: ReadonlyMap<string, string>): string | undefined => {
  const bare = id.replace(/\[.*/s, "")
  const name = bare.includes(" > ") ? bare.split(" > ").at(-1) : /\w+(?=(\/[^.]*|\(.*)?$)/.exec(bare)?.[0]
  const depth = (line: string): number => line.search(/\S/)
  for (const [path, text] of texts) {
    const lines = path === file || Path.dirname(path) === file ? text.split("\n") : []
    const start = lines.findIndex((line) => name !== undefined && line.includes(name))
    if (start === -1) continue
    const end = lines.findIndex(
      (line, at) => at > start && /^\s*\w/.test(line) && depth(line) <= depth(lines[start] ?? "")
    )
    return lines.slice(start, end === -1 ? undefined : end).join("\n")
  }
  return undefined
}

const MOST_BYTES = 2 ** 20

/**
 * Whether more candidates are of no use for the tests that are left. That is so when their cause is outside the
 * repository, when a test names none of its code, or when the goal is about the changed files and the test names
 * neither those nor what the goal does.
 */
export const isOutOfReach = (
  { snapshot, results }: Baseline,
  { left, mended }: Split,
  { goal, changed }: { readonly goal: string; readonly changed: ReadonlyArray<string> }
): Effect.Effect<boolean, VerifierError> =>
  Effect.gen(function* () {
    const remaining = results.map((result) => ({ ...result, tests: left }))
    if ((yield* unmendable(snapshot, remaining)) !== undefined) return true
    const files = yield* snapshot.files
    const code = files.filter(({ path, bytes }) => Languages.ofPath(path) !== undefined && bytes < MOST_BYTES)
    const texts = yield* readText(
      snapshot,
      code.map(({ path }) => path)
    )
    const names = (paths: ReadonlyArray<string>) =>
      new Set(paths.flatMap((path) => namesIn(path, texts.get(path) ?? "")))
    const [everything, patched] = [names(files.map(({ path }) => path)), names(changed)]
    const product = names(files.map(({ path }) => path).filter((path) => !isTestFile(path)))
    const asked = new Set(wordsOf(goal))
    const isSpecific = [...asked].some((word) => patched.has(word))
    return left.every((test) => {
      const source = test.status === "load-error" ? "" : sourceOf(test, texts)
      if (source === undefined || goal.includes(test.id)) return false
      const own = wordsOf(test.id)
      if (asked.has(own.at(-1) ?? "")) return false
      const used = wordsOf(`${source}\n${test.message}`).filter(
        (word) => product.has(word) || (everything.has(word) && !own.includes(word))
      )
      // A file that does not load may lack just what is yet to be written.
      if (used.length === 0) return test.status === "failed" || isSpecific
      const isBeside = mended.some(({ file }) => file === test.file)
      return isSpecific && !isBeside && !used.some((word) => patched.has(word) || asked.has(word))
    })
  })
