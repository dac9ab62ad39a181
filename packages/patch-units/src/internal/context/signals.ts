/** The signs that a piece is one that a fix will change. `ranking.ts` weighs them. */
import * as FileKinds from "@coder/syntax/FileKinds"
import type { Executed } from "@coder/verifier/Check"
import * as Clues from "./clues.js"
import type { Corpus } from "./corpus.js"
import type { Definition, Piece, Span } from "./document.js"
import type { Imports } from "./imports.js"
import * as Reach from "./reach.js"

export interface Signal {
  /** From 0 to 1. */
  readonly strength: (piece: Piece) => number
  readonly reason: (piece: Piece) => string
}

/** What every signal is worked out from. */
export interface Ground {
  readonly corpus: Corpus
  readonly imports: Imports
  /** The project's own source, without tests and the like. */
  readonly isMain: (path: string) => boolean
}

export const signal = (reason: string, strength: Signal["strength"]): Signal => ({ strength, reason: () => reason })

const ofPieces = (reason: string, strengths: ReadonlyMap<Piece, number>): Signal =>
  signal(reason, (piece) => strengths.get(piece) ?? 0)

const ofLeads = <A>(leads: ReadonlyMap<A, Reach.Lead>, key: (piece: Piece) => A): Signal => ({
  strength: (piece) => leads.get(key(piece))?.strength ?? 0,
  reason: (piece) => leads.get(key(piece))?.reason ?? ""
})

const pathOf = ({ path }: Pick<Span, "path">): string => path
const ownerOf = ({ owner }: Piece): Definition | undefined => owner
const outerOf = ({ owner }: Piece): Definition | undefined => owner?.parent ?? owner

const textOf = ({ path, start, end }: Span, corpus: Corpus): string =>
  corpus
    .lines(path)
    .slice(start, Math.min(end, start + 300))
    .join("\n")

export const raise = <A>(strengths: Map<A, number>, key: A, strength: number): void => {
  if (strength > (strengths.get(key) ?? 0)) strengths.set(key, strength)
}

/** Gives each piece the strength of the best in its file, or its definition. */
const shared = (reason: string, strengths: ReadonlyMap<Piece, number>, group: (piece: Piece) => unknown): Signal => {
  const best = new Map<unknown, number>()
  for (const [piece, strength] of strengths) raise(best, group(piece) ?? piece, strength)
  return signal(reason, (piece) => best.get(group(piece) ?? piece) ?? 0)
}

const words = (text: string, source: string, { corpus, isMain }: Ground) => {
  const { pieces, files, name } = corpus.lexicon.search(text, [...corpus.documents.values()], isMain)
  const paths = new Map([...corpus.texts.keys()].map((path) => [path, name(path.replace(/\.\w+$/, ""))]))
  const reason = `matches the words of ${source}`
  return {
    piece: ofPieces(reason, pieces),
    definition: shared(reason, pieces, ownerOf),
    outer: shared(reason, pieces, outerOf),
    file: signal(reason, ({ path }) => files.get(path) ?? 0),
    name: signal(reason, ({ owner }) => (owner === undefined ? 0 : name(owner.name))),
    path: signal(reason, ({ path }) => paths.get(path) ?? 0)
  }
}

const uses = (users: ReadonlyArray<Reach.User>, near: ReadonlyMap<string, Reach.Lead>, { corpus }: Ground) => {
  const leads = new Map<Definition | undefined, Reach.Lead>()
  const files = new Map<string, Reach.Lead>()
  for (const [definition, { strength, reason }] of Reach.used(users, corpus, near)) {
    const lead = { strength: Math.sqrt(strength), reason }
    leads.set(definition, lead)
    if (lead.strength > (files.get(definition.path)?.strength ?? 0)) files.set(definition.path, lead)
  }
  return { definition: ofLeads(leads, ownerOf), outer: ofLeads(leads, outerOf), file: ofLeads(files, pathOf) }
}

const places = (mentions: ReadonlyArray<Clues.Mention>, reason: string, { corpus }: Ground) => {
  const paths = new Set(mentions.map(({ path }) => path))
  const lines = mentions.flatMap(({ path, line }) => (line === undefined ? [] : [{ path, start: line, end: line + 1 }]))
  const pieces = new Map(lines.flatMap(corpus.piecesIn).map((piece) => [piece, 1]))
  return {
    definition: shared(reason, pieces, ownerOf),
    file: signal(reason, ({ path }) => (paths.has(path) ? paths.size ** -0.25 : 0))
  }
}

/** The pieces of the project's own source that use some names. A name says less, the more pieces use it. */
export const holders = (names: ReadonlyMap<string, number>, { corpus, isMain }: Ground): ReadonlyMap<Piece, number> => {
  const documents = [...corpus.documents.values()].filter(({ path }) => isMain(path))
  const sums = new Map<Piece, number>()
  for (const [name, pieces] of corpus.lexicon.users([...names.keys()], documents)) {
    const strength = (names.get(name) ?? 0) / Math.sqrt(pieces.size)
    for (const piece of pieces) if (piece.owner?.name !== name) sums.set(piece, (sums.get(piece) ?? 0) + strength)
  }
  return new Map([...sums].map(([piece, sum]) => [piece, Math.tanh(2 * sum)]))
}

/** A line that is shorter says too little by being quoted. */
const MIN_QUOTE = 16

/** The pieces that hold a line which the task quotes, perhaps in a diff or a traceback. */
const quoted = (task: string, { corpus, isMain }: Ground): ReadonlyMap<Piece, number> => {
  const quotes = task.split("\n").map((line) => line.replace(/^[-+>\s]*(\d+ )?/, "").trim())
  const holders = new Map(quotes.filter(({ length }) => length >= MIN_QUOTE).map((line) => [line, new Set<Piece>()]))
  for (const { path, lines, pieces } of holders.size > 0 ? corpus.documents.values() : []) {
    for (const piece of isMain(path) ? pieces : []) {
      for (let line = piece.start; line < piece.end; line++) holders.get(lines[line]?.trim() ?? "")?.add(piece)
    }
  }
  const strengths = new Map<Piece, number>()
  for (const pieces of holders.values()) for (const piece of pieces) raise(strengths, piece, 1 / pieces.size)
  return strengths
}

/** What is written as code: in backticks, called, joined by `_` or a capital, or after a dot. */
const CODE = /`[^`]+`|\b\w+(?=\()|\b\w*(_|[a-z][A-Z])\w+|(?<=\w\.)\w+|(?<=[a-z] )[A-Z]\w+/g

export const ofTask = (task: string, mentions: ReadonlyArray<Clues.Mention>, ground: Ground) => {
  const title = task.trim().split("\n")[0] ?? ""
  const near = Reach.imported([...new Set(mentions.map(({ path }) => path))], ground.imports)
  const user = (text: string, strength: number) => ({
    text: text.match(CODE)?.join(" ") ?? "",
    path: "",
    name: "the task",
    strength
  })
  const quotes = quoted(task, ground)
  const names = user(task, 1).text.match(/[A-Za-z_]\w{3,}/g) ?? []
  return {
    taskWords: words(task, "the task", ground),
    titleWords: words(title, "the task", ground),
    taskUses: uses([user(title, 1), user(task, 0.6)], near, ground),
    taskPlaces: places(mentions, "named in the task", ground),
    quotes: {
      piece: ofPieces("quoted in the task", quotes),
      name: ofPieces("uses a name from the task", holders(new Map(names.map((name) => [name, 1])), ground))
    }
  }
}

export const ofFailures = (
  failures: ReadonlyArray<Clues.Located>,
  scenes: ReadonlyArray<Clues.Scene>,
  ground: Ground
) => {
  const { corpus, imports } = ground
  const users = (spans: ReadonlyArray<Span>, strength: number): ReadonlyArray<Reach.User> =>
    spans.map((span) => ({ text: textOf(span, corpus), path: span.path, name: "a failing test", strength }))
  const frames = scenes.flatMap((scene) => scene.frames)
  const thrown = frames.flatMap(({ path, line }) => (line === undefined ? [] : [{ path, start: line, end: line + 1 }]))
  const statements = users(
    scenes.flatMap((scene) => scene.statements),
    1
  )
  const code = users(
    scenes.flatMap((scene) => scene.code),
    0.6
  )
  const tests = [...new Set([...code.map(pathOf), ...frames.map(({ path }) => path).filter(FileKinds.isTestFile)])]
  const near = Reach.imported([...new Set([...tests, ...frames.map(({ path }) => path)])], imports)
  // A test's title and a message's two ends, where runners put the cause and the outcome.
  const said = failures.flatMap(({ id, message }) => [
    id
      .split(/::| > /)
      .slice(-2)
      .join(" ")
      .replace(/^\S+\.\w+ /, ""),
    message.slice(0, 200),
    message.slice(200).slice(-400)
  ])
  const data = code.flatMap(({ text, path }) => Clues.mentions(text, path, corpus, imports))
  return {
    failureWords: words([...said, ...statements.map(({ text }) => text)].join("\n"), "a failure", ground),
    testUses: uses([...statements, ...code, ...users(thrown, 0.6)], near, ground),
    frames: places(frames, "named in a failure", ground),
    tests: {
      imported: ofLeads(near, pathOf),
      namesake: ofLeads(Reach.namesakes(tests, corpus, near), pathOf),
      data: places(data, "named by a failing test", ground).file
    }
  }
}

/** A failing statement that runs fewer functions than this only inspects what the statements before it did. */
const MIN_FAILING_FUNCTIONS = 5

export const ofTrace = (traced: ReadonlyArray<Executed>, { corpus, isMain }: Ground) => {
  const culprits = new Set(
    traced.filter(({ file, failed }) => failed && isMain(file)).map(({ file, lines }) => `${lines[0]}:${file}`)
  )
  const executed =
    culprits.size < MIN_FAILING_FUNCTIONS
      ? traced.flatMap((row) => (row.failed ? [row] : [row, { ...row, failed: true }]))
      : traced
  const passed = new Set(
    executed.flatMap(({ file, lines, failed }) => (failed ? [] : lines.map((line) => `${line}:${file}`)))
  )
  const any = new Map<Piece, number>()
  const only = new Map<Piece, number>()
  const shallow = new Map<Piece, number>()
  for (const { file, lines, failed, depth } of executed) {
    for (const piece of corpus.piecesIn({ path: file, start: (lines[0] ?? 0) - 1, end: lines.at(-1) ?? 0 })) {
      const inside = lines.filter((line) => piece.start < line && line <= piece.end)
      if (inside.length === 0) continue
      any.set(piece, 1)
      if (!failed) continue
      raise(shallow, piece, 0.85 ** depth)
      if (inside.some((line) => !passed.has(`${line}:${file}`))) only.set(piece, 1)
    }
  }
  const reason = "run by a failing test"
  return {
    ran: {
      any: shared(reason, any, ownerOf),
      only: ofPieces(reason, only),
      outer: shared(reason, shallow, outerOf)
    }
  }
}
