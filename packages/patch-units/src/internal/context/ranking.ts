/** Scores each piece by how likely a fix is to need it, for the room that it takes. */
import { stem } from "@coder/host/Text"
import * as FileKinds from "@coder/syntax/FileKinds"
import { Others } from "@coder/syntax/Languages"
import type { Executed } from "@coder/verifier/Check"
import * as Clues from "./clues.js"
import * as Company from "./company.js"
import type { Corpus } from "./corpus.js"
import type { Document, Piece, Span } from "./document.js"
import * as Imports from "./imports.js"
import * as Signals from "./signals.js"

/** Lines to show, and why. */
export interface Choice {
  readonly span: Span
  readonly reason: () => string
}

export interface Ranked extends Choice {
  readonly span: Piece
  /** Log odds, up to a constant. */
  readonly score: number
  /** It lies in docs, data or others' code, which neither the job nor a failure names. */
  readonly isAside: boolean
}

export interface Ranking {
  /** The project's own source files, without tests, docs and the like. */
  readonly main: ReadonlyArray<string>
  /** The failing tests' own lines and the lines of findings, in the order of the failures. */
  readonly scenes: ReadonlyArray<Choice>
  /** Whether a failure leads to a place in the project. A time-out or a bare exit code does not. */
  readonly isLocated: boolean
  /** Whether each failure is a compiler's or a linter's, and gives a line of the project's own source. */
  readonly isExact: boolean
  /** The pieces with any sign of relevance, the likeliest first. */
  readonly pieces: ReadonlyArray<Ranked>
}

interface Options {
  readonly task: string
  readonly failures: ReadonlyArray<Clues.Located>
  readonly executed: ReadonlyArray<Executed>
  readonly pinned: ReadonlyArray<{ readonly path: string; readonly reason: string }>
}

/**
 * Log odds that a piece is changed. They were fitted to the tasks that `benchmarks/context-pack.ts` does not hold out.
 * Those of frames, names and the unit, which mean more in other jobs than in that data, were then raised.
 */
const WEIGHTS = {
  taskWords: { piece: 0.8, definition: 0.5, outer: 0.1, file: 1.8, name: 0.8, path: 0.6 },
  titleWords: { piece: 1.6, definition: 0.1, outer: 0.7, file: 0.7, name: 1.3, path: 2 },
  taskUses: { definition: 0.3, outer: 1.1, file: 0.2 },
  taskPlaces: { definition: 1, file: 2.1 },
  quotes: { piece: 1.6, name: 0.8 },
  failureWords: { piece: 0.8, definition: 1.3, outer: 0.1, file: 0.1, name: 0.7, path: 2.6 },
  testUses: { definition: 1, outer: 0.3, file: 1.2 },
  frames: { definition: 1.2, file: 0.5 },
  tests: { imported: 0.9, namesake: 2.9, data: 2 },
  ran: { any: 1.3, only: 0.8, outer: 0.7 },
  unit: { pinned: 5 },
  company: { file: 0.8, imports: 3.1, beside: 1, namesake: 1.5, user: 1.3, imported: 1.4, facade: 0.4 }
}

/** What is known of a piece whatever the job. */
const PRIOR = { test: -4.8, aside: -5, comment: -3.6, imports: 0.5, logBytes: 0.22, logFileBytes: -0.6 }

/** Less than this comes from a word that every file has. */
const MIN_EVIDENCE = 0.2
/** A piece that scores this far under the best is not worth its tokens, even where there is room. */
const MAX_SHORTFALL = 16
/** No one writes lines this long on average: the file is minified, or data. */
const MINIFIED_LINE = 200
/** Later failures still have their own lines shown, but add nothing to the ranking. */
const RANKED_FAILURES = 20

const isAside = ({ path, text, lines }: Document): boolean =>
  !FileKinds.isSource(path) ||
  Others.ANCILLARY.some((pattern) => pattern.test(path)) ||
  text.length > MINIFIED_LINE * lines.length

const shapeOf = ({ isImportsOrExports, isComment, bytes }: Piece, { text }: Document): number =>
  (isComment ? PRIOR.comment : isImportsOrExports ? PRIOR.imports : 0) +
  PRIOR.logBytes * Math.log(bytes + 200) +
  PRIOR.logFileBytes * Math.log(text.length + 1000)

type Signs = { [Group in keyof typeof WEIGHTS]: Record<keyof (typeof WEIGHTS)[Group], Signals.Signal> }

const weigh = (signals: Partial<Signs>) => {
  const table: Readonly<Record<string, Readonly<Record<string, number>>>> = WEIGHTS
  return Object.entries(signals).flatMap(([group, members]) =>
    Object.entries<Signals.Signal>(members).map(([name, signal]) => ({
      ...signal,
      weight: table[group]?.[name] ?? 0,
      isVague: group.endsWith("Words") || group === "company"
    }))
  )
}

const evidenceFor = (piece: Piece, signs: ReturnType<typeof weigh>): number => {
  let sum = 0
  for (const { weight, strength } of signs) sum += weight * strength(piece)
  return sum
}

export const rank = (corpus: Corpus, options: Options): Ranking => {
  const { task, failures, executed } = options
  const imports = Imports.make(corpus)
  const documents = [...corpus.documents.values()]
  const asides = new Set(documents.filter(isAside).map(({ path }) => path))
  const priors = new Map(
    documents.map(({ path }) => [
      path,
      (FileKinds.belongsToTests(path) ? PRIOR.test : 0) + (asides.has(path) ? PRIOR.aside : 0)
    ])
  )
  const ground = { corpus, imports, isMain: (path: string) => priors.get(path) === 0 }
  const scenes = failures.map((failure) => Clues.sceneOf(failure, corpus, imports))
  const mentions = Clues.mentions(task, "", corpus, imports)
  const pinned = new Map(options.pinned.map(({ path, reason }) => [path, reason]))
  const signals: Omit<Signs, "company"> = {
    ...Signals.ofTask(task, mentions, ground),
    ...Signals.ofFailures(failures.slice(0, RANKED_FAILURES), scenes.slice(0, RANKED_FAILURES), ground),
    ...Signals.ofTrace(executed, ground),
    unit: { pinned: { strength: ({ path }) => Number(pinned.has(path)), reason: ({ path }) => pinned.get(path) ?? "" } }
  }
  const direct = weigh(signals)

  // "Update the README" names a file too.
  const capitals = new Set(
    task
      .trim()
      .split("\n")[0]
      ?.match(/\b[A-Z]{4,}\b/g)
  )
  const titled = [...corpus.texts.keys()].filter((path) => capitals.has(stem(path)))
  const named = new Set([...mentions.map(({ path }) => path), ...titled, ...pinned.keys()])
  const scored: Array<{ readonly piece: Piece; score: number }> = []
  for (const document of documents) {
    const { path, pieces } = document
    const prior = named.has(path) ? 0 : (priors.get(path) ?? 0)
    for (const piece of pieces) {
      const evidence = evidenceFor(piece, direct)
      if (evidence > MIN_EVIDENCE) scored.push({ piece, score: evidence + prior + shapeOf(piece, document) })
    }
  }
  scored.sort((a, b) => b.score - a.score)
  const company = weigh(Company.ofLeaders(scored, ground))
  for (const entry of scored) entry.score += evidenceFor(entry.piece, company)
  scored.sort((a, b) => b.score - a.score)
  const weighed = [...direct, ...company]
  const least = (scored[0]?.score ?? 0) - MAX_SHORTFALL
  const reasonFor = (piece: Piece): string => {
    // Matching words are the reason only where there is little else to say.
    const say = ({ weight, strength, isVague }: (typeof weighed)[number]) =>
      weight * strength(piece) * (isVague ? 0.2 : 1)
    return weighed.toSorted((a, b) => say(b) - say(a))[0]?.reason(piece) ?? ""
  }
  return {
    main: [...corpus.texts.keys()].filter(ground.isMain),
    scenes: scenes
      .flatMap(({ code }) => code)
      .map((span) => ({
        span,
        reason: () => (FileKinds.belongsToTests(span.path) ? "holds a failing test" : "named in a failure")
      })),
    isLocated: scenes.some(({ code, frames }) => code.length > 0 || frames.some(({ line }) => line !== undefined)),
    isExact: failures.every(
      ({ kind }, index) =>
        (kind === "finding" || kind === "load") &&
        scenes[index]?.frames.some(({ path, line }) => line !== undefined && ground.isMain(path)) === true
    ),
    pieces: scored
      .filter(({ score }) => score >= least)
      .map(({ piece, score }) => ({
        span: piece,
        score,
        isAside:
          asides.has(piece.path) &&
          !named.has(piece.path) &&
          signals.frames.file.strength(piece) + signals.tests.data.strength(piece) + signals.ran.any.strength(piece) ===
            0,
        reason: () => reasonFor(piece)
      }))
  }
}
