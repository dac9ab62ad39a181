/** The functions that are likeliest to hold a fault, each with what its mender must see. */
import { plainLines } from "@coder/host/Text"
import { mask } from "@coder/syntax/Fragments"
import * as Functions from "@coder/syntax/Functions"
import * as Languages from "@coder/syntax/Languages"
import { children, isComment, sourceOf } from "@coder/syntax/Syntax"
import type { Failure } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import type { Briefing } from "./Briefing.js"
import * as Clues from "./internal/context/clues.js"
import type { Span } from "./internal/context/document.js"
import * as Imports from "./internal/context/imports.js"
import { survey } from "./internal/context/survey.js"
import * as Policy from "./Policy.js"

/** A failure, with the lines of its test that its message does not quote. */
export interface Symptom extends Failure {
  readonly test: string
}

export interface Suspect extends Functions.Located {
  readonly path: string
  readonly language: Languages.Language
  /** What else in its file it uses or is described by, most needed first. */
  readonly surroundings: ReadonlyArray<string>
  /** The failures that lead to it. */
  readonly symptoms: ReadonlyArray<Symptom>
}

interface Candidate extends Functions.Located {
  readonly path: string
  readonly language: Languages.Language
}

const MOST_SUSPECTS = 4
const MOST_FILES = 12
const MOST_FAILURES = 20
/** A longer function is better edited than written again. */
const MOST_LINES = 120
/** A longer neighbour is shown by its first lines. */
const SHORT_LINES = 12
/** In a file of so few functions, the loose comments are about them. */
const FEW_FUNCTIONS = 3

const namesIn = (text: string): ReadonlySet<string> => new Set(text.match(/[\p{L}_$][\p{L}\p{N}_$]*/gu))

/** A constructor is called by the name of its type. */
const isNamedIn = (names: ReadonlySet<string>, one: Candidate): boolean =>
  names.has(
    /^(__init__|constructor)$/.test(Functions.ownName(one))
      ? (one.name.split(".").at(-2) ?? "")
      : Functions.ownName(one)
  )

const holds = ({ path, lines: [first, last] }: Candidate, place: Clues.Mention): boolean =>
  place.path === path && place.line !== undefined && first <= place.line && place.line <= last

const surroundingsOf = (one: Candidate, source: string, all: ReadonlyArray<Functions.Located>) => {
  const { syntax, declarations } = Languages.all[one.language]
  const top = syntax.parse(source)
  const used = namesIn(mask(one.text, one.language))
  const opening = (text: string): string => text.split("\n").slice(0, SHORT_LINES).join("\n")
  const nodes = children(top).map((node) => ({ node, text: sourceOf(source, node).trim() }))
  const imports = nodes.filter(
    ({ node, text }) => /^(Import|Use)/.test(node.name) && [...namesIn(text)].some((name) => used.has(name))
  )
  const prose = nodes.filter(
    ({ node, text }) =>
      all.length <= FEW_FUNCTIONS &&
      (isComment(node) || node.firstChild?.name === "String") &&
      !/licen[sc]e|copyright/i.test(text) &&
      !all.some(({ preamble }) => preamble.includes(plainLines(text)))
  )
  const named = declarations(source, top).flatMap((other) => {
    const isOwner = one.name.startsWith(`${other.name}.`)
    if (other.name === one.name || !(isOwner || used.has(Functions.ownName(other)))) return []
    const known = all.find(({ name }) => name === other.name)
    if (known !== undefined)
      return known.lines[1] - known.lines[0] < SHORT_LINES ? known.text : `${known.signature} ...`
    const end = other.node.from < one.from && one.from < other.node.to ? one.from : other.node.to
    return opening(source.slice(other.node.from, end).trimEnd())
  })
  return Arr.dedupe([...[...imports, ...prose].map(({ text }) => text), ...named].map(plainLines))
}

/**
 * The likeliest first. A test blames what it ran, what its failure passes through, and what it calls however indirectly. A
 * compiler or a linter blames only the function at its line. So there are none where the code is yet to be written.
 */
export const find = (
  snapshot: Snapshot,
  { unit, failures: all, executed = [] }: Pick<Briefing, "unit" | "failures" | "executed">
): Effect.Effect<ReadonlyArray<Suspect>, VerifierError> =>
  Effect.gen(function* () {
    const failures = all.slice(0, MOST_FAILURES)
    if (failures.length === 0) return []
    const { corpus, ranking } = yield* survey({ snapshot, task: unit.goal, failures, unit, executed })
    const paths = Arr.dedupe([...ranking.pieces.map(({ span }) => span.path), ...ranking.main])
      .filter((path) => Languages.ofPath(path) !== undefined && ranking.main.includes(path))
      .filter((path) => Policy.refusal(unit, path, { exists: true }) === undefined)
      .slice(0, MOST_FILES)
    const sources = new Map(
      [...(yield* snapshot.read(paths))].map(([path, bytes]) => [path, Buffer.from(bytes).toString()])
    )
    const functions = new Map([...sources].map(([path, source]) => [path, Functions.of(path, source)]))
    const placeOf = ({ path, lines: [first, last] }: Candidate): number => {
      const at = ranking.pieces.findIndex(({ span }) => span.path === path && span.start <= last && first < span.end)
      return at < 0 ? ranking.pieces.length : at
    }
    const candidates = paths.flatMap((path) => {
      const language = Languages.nameOf(path)
      return language === undefined
        ? []
        : (functions.get(path) ?? []).map((one): Candidate => ({ ...one, path, language }))
    })

    const imports = Imports.make(corpus)
    const textOf = (spans: ReadonlyArray<Span>): string =>
      spans
        .map(({ path, start, end }) => plainLines(corpus.lines(path).slice(start, end).join("\n")).trimEnd())
        .join("\n")
    const traced = candidates.filter((one) =>
      executed.some(({ file: path, lines }) =>
        lines.some((line) => holds(one, { path, line: line - 1 }) && line - 1 > one.lines[0])
      )
    )
    const blames = failures.map((failure) => {
      const { frames, code, statements } = Clues.sceneOf(failure, corpus, imports)
      const blamed = new Set(candidates.filter((one) => frames.some((frame) => holds(one, frame))))
      if (failure.kind === "load" || failure.kind === "finding") return { symptom: { ...failure, test: "" }, blamed }
      const called = namesIn(textOf(code) + failure.message)
      for (const one of candidates) if (isNamedIn(called, one)) blamed.add(one)
      // A run that hung names no test.
      if (blamed.size === 0 && failure.kind === "timeout")
        for (const one of Arr.sortWith(candidates, placeOf, Order.number).slice(0, MOST_SUSPECTS)) blamed.add(one)
      for (const caller of blamed) {
        const names = namesIn(mask(caller.text, caller.language))
        for (const one of candidates) if (isNamedIn(names, one)) blamed.add(one)
      }
      const test = textOf(statements)
      const isQuoted = test.split("\n").every((line) => failure.message.includes(line.trim()))
      return { symptom: { ...failure, test: isQuoted ? "" : test }, blamed: new Set([...blamed, ...traced]) }
    })
    const suspects = candidates.filter(
      (one) => one.lines[1] - one.lines[0] < MOST_LINES && blames.some(({ blamed }) => blamed.has(one))
    )
    return Arr.sortWith(suspects, placeOf, Order.number)
      .slice(0, MOST_SUSPECTS)
      .map((one) => ({
        ...one,
        surroundings: surroundingsOf(one, sources.get(one.path) ?? "", functions.get(one.path) ?? []),
        symptoms: blames.flatMap(({ symptom, blamed }) => (blamed.has(one) ? [symptom] : []))
      }))
  }).pipe(Effect.withSpan("Suspects.find"))
