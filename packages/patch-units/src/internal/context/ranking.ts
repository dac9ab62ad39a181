/** Scores files by how likely a fix is to need them. Each signal adds a weight, and the heaviest gives the reason. */
import { Others } from "@coder/verifier/unstable/Languages"
import { posix } from "node:path"
import * as FileKinds from "../fileKinds.js"
import * as Every from "../languages.js"
import * as Clues from "./clues.js"
import type { Corpus, Span } from "./corpus.js"
import * as Imports from "./imports.js"

/** Lines worth showing when the whole file does not fit. */
export interface Focus {
  readonly start: number
  readonly end: number
  readonly weight: number
}

export interface Ranked {
  readonly path: string
  readonly score: number
  readonly reason: string
  readonly focus: ReadonlyArray<Focus>
}

interface Options {
  readonly task: string
  readonly failures: ReadonlyArray<Clues.Located>
  readonly pinned: ReadonlyArray<{ readonly path: string; readonly reason: string }>
}

type Credit = (
  path: string,
  weight: number,
  reason: string,
  lines?: Pick<Span, "start" | "end"> & { weight?: number }
) => void

const WEIGHT = { test: 30, named: 20, traceback: 8, sameName: 7, pinned: 5, imported: 4, symbol: 5, words: 5 }
const CALL_DEPTH = 4
const FOLLOWED = 40

const STOP_WORDS = new Set(
  `the and for with that this from not are was when should must make fix add test tests pass passes fail fails
  verification commands assert expected error self return none true false`.split(/\s+/)
)

const wordsOf = (text: string): ReadonlyArray<string> => [
  ...new Set(
    (
      text
        .replace(/([a-z])([A-Z])/g, "$1 $2")
        .toLowerCase()
        .match(/\p{L}{3,}/gu) ?? []
    )
      .filter((word) => !STOP_WORDS.has(word))
      .map((word) => word.replace(/(?<=.{4})(ing|ed|e?s)$/, ""))
  )
]

const FOLDER_FILE = new RegExp(
  `/(${Every.navigations.flatMap(({ folderFile }) => folderFile ?? []).join("|")})(\\.test|\\.spec)?\\.\\w+$`
)

const subject = (path: string): string =>
  posix
    .basename(path.replace(FOLDER_FILE, ""))
    .replace(/\..*$/, "")
    .replace(/^_*(test[_-])?|[_-](test|spec)s?$/g, "")
    .replace(/s$/, "")
    .toLowerCase()

/** How near each file is by imports: 1 for a direct one, less with each step, and hardly less through a re-export. */
const reach = (seeds: ReadonlyArray<string>, imports: Imports.Imports, credit: Credit): ReadonlyMap<string, number> => {
  const nearness = new Map(seeds.map((path) => [path, 1]))
  let frontier = seeds
  for (let depth = 0; depth < 4; depth++) {
    frontier = frontier.slice(0, 200).flatMap((from) => {
      const imported = imports.of(from)
      const near = (nearness.get(from) ?? 0) * (depth === 0 ? 1 : Imports.isFacade(from) ? 0.9 : 0.5)
      const reached = imported.filter((path) => !nearness.has(path))
      for (const path of reached) {
        nearness.set(path, near)
        const how =
          Imports.navigationOf(from)?.folderIsPackage === true && posix.dirname(from) === posix.dirname(path)
            ? "in the package of"
            : "imported by"
        credit(path, (WEIGHT.imported * near) / Math.sqrt(imported.length), `${how} ${from}`)
      }
      return reached
    })
  }
  return nearness
}

/** Follows names from the given code to their definitions, and on from there. A name with many homes says little. */
const followNames = (
  start: ReadonlyArray<{ readonly text: string; readonly path: string; readonly user: string }>,
  corpus: Corpus,
  nearness: ReadonlyMap<string, number>,
  credit: Credit
): void => {
  const seen = new Set<string>()
  const hits = new Map<string, number>()
  let frontier = start.map((code) => ({ ...code, weight: WEIGHT.symbol }))
  for (let depth = 0; depth < CALL_DEPTH; depth++) {
    const next = frontier.flatMap(({ text, path, user, weight }) => {
      const code = path === "" ? text : text.replace(Others.COMMENTS, "")
      return (code.match(/[A-Za-z_$][\w$]{2,}/g) ?? []).flatMap((name) => {
        if (seen.has(name)) return []
        seen.add(name)
        const homes = corpus
          .definitions(name)
          .filter((span) => nearness.has(span.path) || !FileKinds.belongsToTests(span.path))
        const pull = (home: string): number => (home === path ? 2 : 0.15 + (nearness.get(home) ?? 0))
        const total = [...new Set(homes.map((span) => span.path))].reduce((sum, home) => sum + pull(home), 0)
        return homes.map((span) => ({ span, name, user, weight: (weight * pull(span.path)) / Math.max(total, 0.5) }))
      })
    })
    const strongest = next.toSorted((a, b) => b.weight - a.weight).slice(0, FOLLOWED * 3)
    for (const { span, name, user, weight } of strongest) {
      // Further names in one file count for less, or the largest file would always win.
      const count = (hits.get(span.path) ?? 0) + 1
      hits.set(span.path, count)
      credit(span.path, weight / count, `defines ${name}, which ${user} uses`, { ...span, weight })
    }
    frontier = strongest.slice(0, FOLLOWED).map(({ span, name, weight }) => ({
      text: corpus
        .lines(span.path)
        .slice(span.start, Math.min(span.end, span.start + 150))
        .join("\n"),
      path: span.path,
      user: name,
      weight: weight * 0.55
    }))
  }
}

/** Rare words count for more, and a word in a file's path for more than one in its text. */
const matchWords = (words: ReadonlyArray<string>, corpus: Corpus, credit: Credit): void => {
  const files = [...corpus.texts].map(([path, text]) => ({ path, name: path.toLowerCase(), text: text.toLowerCase() }))
  for (const word of words) {
    const holders = files.filter(({ name, text }) => name.includes(word) || text.includes(word))
    const rarity = Math.log(1 + files.length / Math.max(holders.length, 1)) / Math.log(1 + files.length)
    for (const { path, name, text } of holders) {
      const times = text.split(word, 50).length - 1
      const strength = (name.includes(word) ? 1.5 : 0) + times / (times + 1 + text.length / 20_000)
      const weight = (WEIGHT.words * rarity * strength) / Math.sqrt(words.length)
      credit(path, weight, `matches the word "${word}"`)
      if (rarity < 0.3 || times > 20) continue
      for (const [line, content] of text.split("\n").entries()) {
        if (content.includes(word))
          credit(path, 0, "", { start: line - 8, end: line + 12, weight: weight / Math.sqrt(times) })
      }
    }
  }
}

/** The files with any sign of relevance, the likeliest first. */
export const rank = (corpus: Corpus, options: Options): ReadonlyArray<Ranked> => {
  const imports = Imports.make(corpus)
  const table = new Map<string, { score: number; best: number; reason: string; focus: Array<Focus> }>()
  const once = new Set<string>()
  const credit: Credit = (path, weight, reason, lines) => {
    if (!corpus.texts.has(path)) return
    const row = table.get(path) ?? { score: 0, best: 0, reason, focus: [] }
    table.set(path, row)
    if (lines !== undefined) row.focus.push({ start: lines.start, end: lines.end, weight: lines.weight ?? weight })
    if (once.has(`${path}\0${reason}`)) return
    once.add(`${path}\0${reason}`)
    row.score += weight
    if (weight > row.best) Object.assign(row, { best: weight, reason })
  }

  const tests = options.failures.flatMap((failure) => Clues.testCode(failure, corpus, imports))
  for (const span of tests) credit(span.path, WEIGHT.test, "holds a failing test", span)
  const traced = options.failures.flatMap((failure) => {
    const from = corpus.texts.has(failure.file ?? "") ? (failure.file ?? "") : `${failure.file ?? "."}/_`
    return Clues.mentions(`${failure.id}\n${failure.message}`, from, corpus, imports)
  })
  for (const { path, line } of traced) {
    credit(
      path,
      WEIGHT.traceback,
      "named in a failure",
      line === undefined ? undefined : { start: line - 20, end: line + 15 }
    )
  }
  const named = Clues.mentions(options.task, "", corpus, imports).map(({ path }) => path)
  for (const path of named) credit(path, WEIGHT.named, "named in the task")
  for (const { path, reason } of options.pinned) credit(path, WEIGHT.pinned, reason)

  const tracedPaths = traced.map(({ path }) => path)
  const testFiles = [...new Set([...tests.map(({ path }) => path), ...tracedPaths.filter(FileKinds.isTestFile)])]
  const sources = [...corpus.texts.keys()].filter((path) => FileKinds.isSource(path) && !FileKinds.belongsToTests(path))
  const nearness = reach([...new Set([...testFiles, ...tracedPaths, ...named])], imports, credit)
  for (const test of testFiles) {
    const namesakes = sources.filter((path) => path !== test && subject(path) === subject(test))
    const reached = namesakes.filter((path) => nearness.has(path))
    const likely = reached.length > 0 ? reached : namesakes
    for (const path of likely) credit(path, WEIGHT.sameName / likely.length, `has the name of ${test}`)
  }

  const around = traced.flatMap(({ path, line }) => (line === undefined ? [] : [{ path, start: line, end: line + 1 }]))
  const code = [...tests, ...around].map(({ path, start, end }) => ({
    text: corpus.lines(path).slice(start, end).join("\n"),
    path,
    user: "a failing test"
  }))
  const identifiers = options.task.match(/`[^`]+`|\w+(?=\()|\b\w*(_|[a-z][A-Z])\w+|(?<=\w\.)\w+/g) ?? []
  followNames([...code, { text: identifiers.join(" "), path: "", user: "the task" }], corpus, nearness, credit)
  for (const { text } of code) {
    for (const { path } of Clues.mentions(text, testFiles[0] ?? "", corpus, imports))
      credit(path, WEIGHT.imported, "named by a failing test")
  }
  const titles = options.failures.map((failure) =>
    failure.id
      .split(/::| > /)
      .slice(-2)
      .join(" ")
      .replace(/^\S+\.\w+ /, "")
  )
  matchWords(wordsOf([options.task, ...titles].join(" ")).slice(0, 40), corpus, credit)

  const wantsProse = /\b(docs?|documentation|readme|changelog)\b/i.test(options.task)
  const discount = (path: string): number => {
    if (testFiles.includes(path) || named.includes(path) || tracedPaths.includes(path)) return 1
    if (FileKinds.belongsToTests(path) || /(^|\/)(examples?|bench\w*)\//.test(path)) return 0.3
    return FileKinds.isSource(path) || wantsProse ? 1 : 0.3
  }
  return [...table]
    .map(([path, { score, reason, focus }]) => ({ path, score: score * discount(path), reason, focus }))
    .toSorted((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1))
}
