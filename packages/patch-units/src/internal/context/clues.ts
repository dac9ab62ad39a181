/** Reads places in the repository out of failures. */
import { escapeRegExp } from "@coder/verifier/unstable/Text"
import type { Failure } from "@coder/verifier/Verdict"
import { posix } from "node:path"
import * as Every from "../languages.js"
import type { Corpus, Span } from "./corpus.js"
import { type Imports, navigationOf } from "./imports.js"

/** A failure, with the file or package folder that holds its test where the runner says. */
export interface Located extends Failure {
  readonly file?: string | undefined
}

export interface Mention {
  readonly path: string
  readonly line: number | undefined
}

const PLACE = /([^\s"'`()<>[\]:,=]+\.[A-Za-z]\w{0,5})\b(?:(?::|", line |\()(\d+))?/g

/** The repository's files that a text names, in its order. */
export const mentions = (text: string, from: string, corpus: Corpus, imports: Imports): ReadonlyArray<Mention> => {
  const spaced = [...corpus.texts.keys()].filter((path) => path.includes(" ") && text.includes(path))
  const plain = Array.from(text.matchAll(PLACE)).flatMap(([, written = "", line]) => {
    if (Every.navigations.some(({ foreign }) => foreign.test(written))) return []
    const segments = posix.normalize(written).split("/")
    const tails = segments.map((_, index) => segments.slice(index).join("/"))
    const beside = posix.join(posix.dirname(from), written)
    const exact = [beside, ...tails].find((path) => corpus.texts.has(path))
    const found = exact === undefined ? imports.endingIn(segments.join("/"), from) : [exact]
    return found.map((path) => ({ path, line: line === undefined ? undefined : Number(line) - 1 }))
  })
  return [...spaced.map((path) => ({ path, line: undefined })), ...plain]
}

const decorated = (corpus: Corpus, span: Span): Span => {
  const above = corpus.lines(span.path).slice(Math.max(0, span.start - 40), span.start)
  return { ...span, start: span.start - (above.length - 1 - above.findLastIndex((line) => line.trim() === "")) }
}

/** The failing test's own code, or its whole file when the test cannot be told. */
export const testCode = (failure: Located, corpus: Corpus, imports: Imports): ReadonlyArray<Span> => {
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
    if (found !== undefined) return found.slice(0, 2).map((span) => decorated(corpus, span))
  }
  if (file === undefined) return []
  const title = new RegExp(`["'\`]${escapeRegExp(failure.id.split(/::| > /).at(-1) ?? "")}["'\`]`)
  const line = corpus.lines(file).findIndex((text) => title.test(text))
  return [line < 0 ? { path: file, start: 0, end: corpus.lines(file).length } : corpus.blockAt(file, line)]
}
