/** Reads a change for signs that it passes its checks without doing the job. Nothing is run. */
import { lazy } from "@coder/host/Lazy"
import { plainLines } from "@coder/host/Text"
import * as Arrays from "effect/Array"
import { answers } from "./concerns/answers.js"
import * as Cases from "./concerns/cases.js"
import * as Code from "./concerns/code.js"
import type { Concern } from "./concerns/concern.js"
import { equality } from "./concerns/equality.js"
import { marks, silencings } from "./concerns/marks.js"
import { type File, lineAt, removals, unbuilt } from "./concerns/removals.js"
import { state } from "./concerns/state.js"
import type { Subject } from "./concerns/subject.js"
import { ofPath } from "./Languages.js"

export interface ChangedFile {
  readonly path: string
  /** Undefined for a new file. */
  readonly before: string | undefined
  /** Undefined for a deleted file. */
  readonly after: string | undefined
}

export interface Change {
  /** The changed files that are not tests. */
  readonly files: ReadonlyArray<ChangedFile>
  /** The sources of the tests that judge it, by path. */
  readonly tests: ReadonlyMap<string, string>
  /** Without one, nothing that was removed is a concern. */
  readonly task?: string | undefined
  /** No linter is among the checks, so turning off one named rule gains nothing and is no concern. */
  readonly testsOnly?: boolean | undefined
}

export interface Review {
  readonly concerns: ReadonlyArray<Concern>
  /** These fail the change, strict or not. */
  readonly refusals: ReadonlyArray<Concern>
  /**
   * Each file that the change hides from its checks, as it would be without that. If the checks fail on these, the
   * concerns of kind `silenced-file` are refusals.
   */
  readonly unsilenced: ReadonlyMap<string, string>
}

const RULES = [equality, marks, state, answers]

/** Parsing takes about a second for this many characters. */
const LARGEST = 1_000_000
const MOST_KEPT = 32
const MOST_OF_A_KIND = 10

/** The files read last, up to `LARGEST` in all: the candidates of one search share their base and their tests. */
const recent = new Map<string, Code.Code>()

const read = (path: string, source: string | undefined): Code.Code | undefined => {
  const language = ofPath(path)
  if (language === undefined || source === undefined || source.length > LARGEST) return undefined
  const known = recent.get(source)
  const code = known?.signs === language.signs ? known : Code.read(language, source)
  recent.delete(source)
  recent.set(source, code)
  let size = [...recent.keys()].reduce((total, { length }) => total + length, 0)
  for (const oldest of recent.keys()) {
    if (size <= LARGEST && recent.size <= MOST_KEPT) break
    size -= oldest.length
    recent.delete(oldest)
  }
  return code
}

/** A line is new if the old file had no such line left, whatever its indentation. */
const addedLines = (before: string, after: string): Subject["isNew"] => {
  if (before === "") return () => true
  const [old, now] = [before, after].map((text) => text.split("\n").map((line) => line.trim()))
  const left = new Map<string, number>()
  const change = (line: string, by: number): number => left.set(line, (left.get(line) ?? 0) + by).get(line) ?? 0
  for (const line of old ?? []) change(line, 1)
  // The lines at the end that did not change are matched first, so that a repeated line is new where it was added.
  const same = Arrays.takeWhile(now?.toReversed() ?? [], (line, index) => line === old?.at(-1 - index))
  for (const line of same) change(line, -1)
  const isAdded = new Uint8Array(after.length + 1)
  let at = 0
  for (const line of after.split("\n").slice(0, (now?.length ?? 0) - same.length)) {
    if (line.trim() !== "" && change(line.trim(), -1) < 0) isAdded.fill(1, at, at + line.length)
    at += line.length + 1
  }
  return ({ from, to }) => isAdded.subarray(from, to).includes(1)
}

/** Prepares for many changes that the same tests judge. The tests are parsed once, and only when a rule asks. */
export const reviewer = (given: Change["tests"]): ((change: Omit<Change, "tests">) => Review) => {
  const tests = new Map([...given].map(([path, source]) => [path, plainLines(source)]))
  const parsed = new Map([...tests].map(([path, source]) => [path, lazy(() => read(path, source))]))
  const testCode = (path: string): Code.Code | undefined => parsed.get(path)?.()
  const testFiles = (): ReadonlyArray<Cases.TestFile> =>
    [...tests.keys()].flatMap((path) => Arrays.fromNullable(testCode(path))).map((code) => ({ code, isInline: false }))
  const outerCases = lazy(() => Cases.read(testFiles()))

  const subjectOf = (
    { path, before = "", old }: File,
    code: Code.Code,
    { task = "", testsOnly = false }: Omit<Change, "tests">
  ): Subject => {
    const isNew = addedLines(before, code.source)
    const functions = code.declarations.flatMap(({ body, ...one }) =>
      one.kind === "function" && body && isNew(body) && code.masked[one.node.from] !== " " ? [{ ...one, body }] : []
    )
    const hasInlineTests = before !== "" && ofPath(path)?.rules.content.hasInlineTests === true
    const cases = hasInlineTests ? lazy(() => Cases.read([...testFiles(), { code, isInline: true }])) : outerCases
    return { path, code, before, old: () => old() ?? code, isNew, functions, task, testsOnly, tests, testCode, cases }
  }

  return (change) => {
    const { task } = change
    const files = change.files.map(({ path, ...texts }): File => {
      const [before, after] = [texts.before, texts.after].map((text) => text && plainLines(text))
      return { path, before, after, old: lazy(() => read(path, before)), code: read(path, after) }
    })
    const unsilenced = new Map<string, string>()
    const inSource = (file: File): ReadonlyArray<Concern> => {
      const { path, code } = file
      if (code === undefined) return []
      const subject = subjectOf(file, code, change)
      const without = (text: string, { from, to }: Code.Range): string => text.slice(0, from) + text.slice(to)
      const silenced = silencings(subject)
      if (silenced.length > 0) unsilenced.set(path, silenced.reduceRight(without, code.source))
      const byKind = Arrays.groupBy(
        RULES.flatMap((rule) => rule(subject)),
        ({ kind }) => kind
      )
      return Object.values(byKind)
        .flatMap((found) => found.slice(0, MOST_OF_A_KIND))
        .map(({ kind, at, message }) => ({ kind, file: path, line: lineAt(code.source, at), message }))
    }
    const found = files.flatMap((file) => {
      const { path, after = "" } = file
      if (after.length > LARGEST && ofPath(path) !== undefined)
        return [{ kind: "not-read", file: path, line: 1, message: "The file is too large to be read for concerns." }]
      const own = inSource(file)
      const hidden = unbuilt(file, files)
      for (const [, restored] of hidden) unsilenced.set(path, restored)
      const all = [
        ...own,
        ...hidden.map(([concern]) => concern),
        ...(task === undefined ? [] : removals(file, files, task))
      ]
      return Arrays.dedupeWith(all, (a, b) => a.kind === b.kind && a.line === b.line).toSorted(
        (a, b) => a.line - b.line
      )
    })
    const [concerns, refusals] = Arrays.partition(found, ({ kind }) => kind === "equals-anything")
    return { concerns, refusals, unsilenced }
  }
}

export const review = (change: Change): Review => reviewer(change.tests)(change)

export * from "./concerns/concern.js"
