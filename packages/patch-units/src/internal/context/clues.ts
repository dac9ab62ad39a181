/** Reads places in the repository out of failures. */
import { escapeRegExp } from "@coder/host/Text"
import * as Every from "@coder/syntax/EveryLanguage"
import type { Failure } from "@coder/verifier/Verdict"
import { posix } from "node:path"
import type { Corpus } from "./corpus.js"
import { blockEnd, type Span } from "./document.js"
import { type Imports, navigationOf } from "./imports.js"

/** A failure, with the file or package folder that holds its test where the runner says. */
export interface Located extends Failure {
  readonly file?: string | undefined
}

export interface Mention {
  readonly path: string
  readonly line: number | undefined
}

const PLACE =
  /(?<![^\s"'`()<>[\]:,=])([^\s"'`()<>[\]:,=]+\.[A-Za-z]\w{0,5})\b(?:(?::|", line |\(|#L)(\d+))?(?::?,? in (\w+))?/g

const lineOf = (number: string | undefined): number | undefined =>
  number === undefined ? undefined : Number(number) - 1

/** The repository's files that a text names, in its order. */
export const mentions = (text: string, from: string, corpus: Corpus, imports: Imports): ReadonlyArray<Mention> => {
  const spaced = [...corpus.texts.keys()].filter((path) => path.includes(" ") && text.includes(path))
  const plain = Array.from(text.matchAll(PLACE)).flatMap(([, written = "", number, name]) => {
    const segments = posix.normalize(written.replaceAll("\\", "/")).split("/")
    const tails = segments.map((_, index) => segments.slice(index).join("/"))
    const isForeign = Every.navigations.some(({ foreign }) => foreign.test(written))
    // A user's traceback may pass through an installed copy of this very project.
    const found = isForeign
      ? tails
          .slice(0, from === "" ? -1 : 0)
          .flatMap((tail) => imports.endingIn(tail, from))
          .slice(0, 1)
      : [posix.join(posix.dirname(from), written), ...tails].filter((path) => corpus.texts.has(path)).slice(0, 1)
    return (found.length > 0 || isForeign ? found : imports.endingIn(segments.join("/"), from)).map((path) => {
      const line = lineOf(number)
      // The number may be from another version, so the function's name counts for more.
      const named = corpus.definitions(name ?? "").filter((definition) => definition.path === path)
      const distance = ({ start, end }: Span): number => Math.max(0, start - (line ?? 0), (line ?? 0) - end + 1)
      const [nearest] = named.toSorted((a, b) => distance(a) - distance(b))
      return { path, line: nearest !== undefined && distance(nearest) > 0 ? nearest.line : line }
    })
  })
  const whole = spaced.flatMap((path) =>
    text
      .split(path)
      .slice(1)
      .map((after) => ({ path, line: lineOf(/^(?::|", line |\()(\d+)/.exec(after)?.[1]) }))
  )
  return [...whole, ...plain]
}

/** The failing test's own code, or its whole file when the test cannot be told. */
const testCode = (failure: Located, corpus: Corpus, imports: Imports): ReadonlyArray<Span> => {
  const file = [
    failure.file,
    failure.id.split(/::| > /)[0],
    ...Every.navigations.map(({ testFile }) => testFile?.(failure.id, imports))
  ].find((path) => path !== undefined && corpus.texts.has(path))
  const isInside = (span: Span): boolean => span.path === file || posix.dirname(span.path) === failure.file
  const id = failure.id.replace(/\[.*$| \(doc\).*$| #\d+$/s, "")
  const name = Every.navigations.flatMap(({ testName }) => testName?.(id) ?? [])[0] ?? /\w+$/.exec(id)?.[0] ?? ""
  const testsBy = file === undefined ? "anywhere" : navigationOf(file)?.testsBy
  if (failure.kind !== "load" && testsBy !== "title") {
    const all = corpus.definitions(name)
    const inside = all.filter(isInside)
    const modules = id.split("::")
    const inModule = all.filter(({ path }) =>
      modules.includes(navigationOf(path)?.moduleName?.(path) ?? posix.basename(path))
    )
    const found = [inModule, inside, testsBy === "anywhere" ? all : []].find((spans) => spans.length > 0)
    if (found !== undefined) return found.slice(0, 2)
  }
  if (file === undefined) return []
  const title = new RegExp(`["'\`]${escapeRegExp(failure.id.split(/::| > /).at(-1) ?? "")}["'\`]`)
  const line = corpus.lines(file).findIndex((text) => title.test(text))
  const lines = corpus.lines(file)
  return [{ path: file, start: Math.max(line, 0), end: line < 0 ? lines.length : blockEnd(lines, line) }]
}

/** Where one failure points. */
export interface Scene {
  /** Every file and line in its message. */
  readonly frames: ReadonlyArray<Mention>
  /** The failing test, or the lines round a finding. */
  readonly code: ReadonlyArray<Span>
  /** The statements of `code` that failed, or all of it where the message does not say. */
  readonly statements: ReadonlyArray<Span>
}

/** A longer test is cut to its start and its failing statement. */
const WHOLE_TEST_LINES = 50

const QUOTED = /"[^"\n]{8,300}"|'[^'\n]{8,300}'/g

/** A subtest's traceback, or a table's, passes no line of its own case. The values in its message find that. */
const cases = (failure: Located, test: Span, corpus: Corpus): ReadonlyArray<Span> => {
  const lines = corpus.lines(test.path).slice(test.start, test.end)
  const values = [...new Set(failure.message.match(QUOTED))].slice(0, 20).map((value) => value.slice(1, -1))
  return values.flatMap((value) => {
    const holders = lines.flatMap((line, index) => (line.includes(value) ? [test.start + index] : []))
    return holders.length > 3 ? [] : holders.map((line) => ({ path: test.path, start: line, end: line + 1 }))
  })
}

export const sceneOf = (failure: Located, corpus: Corpus, imports: Imports): Scene => {
  const { id, message, file = "." } = failure
  const frames = mentions(`${id}\n${message}`, corpus.texts.has(file) ? file : `${file}/_`, corpus, imports)
  const tests = testCode(failure, corpus, imports)
  const holds = (span: Span, { path, line = -1 }: Mention) =>
    span.path === path && span.start <= line && line < span.end
  const inTests = frames.filter((frame) => tests.some((span) => holds(span, frame)))
  const failing = inTests.length > 0 ? inTests : frames.filter(({ path }) => path === file)
  const traced = failing.flatMap(({ path, line = Infinity }): ReadonlyArray<Span> => {
    const lines = corpus.lines(path)
    return line < lines.length ? [{ path, start: line, end: Math.min(blockEnd(lines, line), line + 12) }] : []
  })
  const long = tests.filter(({ start, end }) => end - start > WHOLE_TEST_LINES)
  const statements = [...traced, ...long.flatMap((test) => cases(failure, test, corpus)).slice(0, 3)]
  if (statements.length === 0) return { frames, code: tests, statements: tests }
  const code = [
    ...statements.map(({ path, start, end }) => ({ path, start: Math.max(0, start - 8), end: end + 2 })),
    ...tests.map((test) => (long.includes(test) ? { ...test, end: test.start + 12 } : test))
  ]
  return { frames, code, statements }
}
