/** Answers `READ` and `FIND` from a snapshot, within a number of tokens. */
import { fenced } from "@coder/host/Text"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import { isForbidden } from "@coder/patch-units/Visibility"
import * as Languages from "@coder/syntax/Languages"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Entry, Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Order from "effect/Order"
import { posix } from "node:path"
import { estimateTokens } from "../ask.js"
import { isWritable, listed } from "../prompts/briefing.js"
import { clip } from "../prompts/fit.js"
import { nearest } from "./nearest.js"
import { type Query, spelled } from "./queries.js"
import { type Hit, isHidden, page, type Range, search, texts } from "./texts.js"

export interface Answer {
  readonly query: Query
  readonly text: string
  /** The file that it shows, if any. */
  readonly file?: { readonly path: string; readonly whole: boolean } | undefined
}

/** An answer that can still be cut to size. */
type Draft = (tokens: number) => Omit<Answer, "query">

interface Project {
  readonly snapshot: Snapshot
  readonly unit: PatchUnit
  /** Only those that may be shown, so that not even the name of another gets out. */
  readonly files: ReadonlyArray<Entry>
}

const MOST_QUERIES = 12
/** A shorter answer is not worth giving. */
const LEAST_TOKENS = 150
/** For an answer's own heading, fence and note. */
const FRAME_TOKENS = 70
const MOST_HITS = 60
const MOST_COUNTED = 2000

const saying =
  (text: string): Draft =>
  (tokens) => ({ text: clip(text, tokens) })

const showing =
  ({ unit }: Project, path: string, content: string, range: Range = { first: 1, last: Infinity }): Draft =>
  (tokens) => {
    const room = tokens - FRAME_TOKENS - 2 * estimateTokens(path)
    const { text, first, last, total } = page(content, range, room * 3)
    if (last < first) return { text: `${path} has only ${total} lines.` }
    const shown = clip(text, room)
    const whole = first === 1 && last === total && shown === text
    const notes = [isWritable(unit, path) ? [] : "read only", whole ? [] : `lines ${first}-${last} of ${total}`].flat()
    const end = Math.min(range.last, total)
    const cut = last < end ? `\nCut for room. For the rest: READ ${path}:${last + 1}-${end}` : ""
    const heading = path + (notes.length === 0 ? "" : ` (${notes.join(", ")})`)
    return { text: `${heading}\n${fenced(shown)}${cut}`, file: { path, whole } }
  }

/** What the words may mean as a path: all of them, then fewer and fewer, as a remark may follow it. */
const readings = (given: string, directory: string): ReadonlyArray<string> => {
  const words = (given.startsWith(`${directory}/`) ? given.slice(directory.length + 1) : given).split(" ")
  return words
    .map((_, dropped) => words.slice(0, words.length - dropped).join(" "))
    .flatMap((text) => [text, text.replace(/[.,;:?!)]+$/, "").replaceAll("\\", "/")])
    .filter((text) => text !== "")
    .map((text) => posix.normalize(text).replace(/(?<=.)\/$/, ""))
}

const read = (project: Project, given: string, range: Range | undefined): Effect.Effect<Draft, VerifierError> =>
  Effect.gen(function* () {
    const { snapshot, files } = project
    const paths = files.map(({ path }) => path)
    const meanings = readings(given, snapshot.directory)
    for (const meaning of meanings) {
      const file = files.find(({ path }) => path === meaning)
      if (file !== undefined) {
        const [found] = yield* texts(snapshot, [file])
        return found === undefined
          ? saying(`${meaning} cannot be shown: it is binary, too large or holds a private key.`)
          : showing(project, meaning, found[1], range)
      }
      const folder = meaning === "." ? "" : `${meaning}/`
      const names = paths.flatMap((path) =>
        path.startsWith(folder) ? path.slice(folder.length).replace(/\/.*/s, "/") : []
      )
      if (names.length > 0) return saying(`${meaning} is a folder. It holds: ${listed([...new Set(names)], 200)}`)
    }
    const near = nearest(meanings[0] ?? given, paths)
    return saying(
      `${given}: there is no such file, or it is ignored, secret, forbidden, a link or outside the project.` +
        (near.length === 0 ? "" : ` The nearest paths: ${listed(near)}`)
    )
  })

const reporting =
  (text: string, hits: ReadonlyArray<Hit>): Draft =>
  (tokens) => {
    // Each file's first hit comes before any file's second, so that one file cannot fill the answer.
    const inTurn = Object.values(Arr.groupBy(hits, ({ path }) => `/${path}`))
      .flatMap((group) => group.map((hit, turn) => ({ hit, turn })))
      .sort((a, b) => a.turn - b.turn)
    let room = tokens - FRAME_TOKENS - estimateTokens(text)
    const kept = inTurn.slice(0, MOST_HITS).filter(({ hit }) => (room -= estimateTokens(hit.line) + 1) >= 0)
    const shown = hits.filter((hit) => kept.some((one) => one.hit === hit))
    const total = hits.length > MOST_COUNTED ? `over ${MOST_COUNTED}` : hits.length
    const cut = shown.length < hits.length ? `\nThese are ${shown.length} of ${total} lines. Try a longer text.` : ""
    return { text: `FIND ${text}\n${fenced(shown.map(({ line }) => line).join("\n"), "text")}${cut}` }
  }

const find = ({ snapshot, unit, files }: Project, text: string): Effect.Effect<Draft, VerifierError> =>
  Effect.gen(function* () {
    const position = (line: string) => line.indexOf(text)
    const isCode = ({ path }: Entry) => Languages.ofPath(path) !== undefined
    const codeFirst = Arr.sortWith(files, (file) => !isCode(file), Order.boolean)
    const hits = yield* search(snapshot, codeFirst, { position, within: Effect.sync, enough: MOST_COUNTED })
    if (hits.length === 0)
      return saying(`FIND ${text}\nNo line holds that text. Case matters, and it is not a pattern.`)
    const readOnly = new Set([...new Set(hits.map(({ path }) => path))].filter((path) => !isWritable(unit, path)))
    return reporting(
      text,
      Arr.sortWith(hits, ({ path }) => readOnly.has(path), Order.boolean)
    )
  })

/** Answers as many of the first queries as there is room for. What a short answer leaves goes to the longer ones. */
export const answer = (
  { snapshot, unit }: Omit<Project, "files">,
  queries: ReadonlyArray<Query>,
  tokens: number
): Effect.Effect<ReadonlyArray<Answer>, VerifierError> =>
  Effect.gen(function* () {
    const taken = queries.slice(0, Math.max(0, Math.min(MOST_QUERIES, Math.floor(tokens / LEAST_TOKENS))))
    if (taken.length === 0) return []
    const files = (yield* snapshot.files).filter(
      ({ path, mode }) => mode.startsWith("100") && !isHidden(path) && !isForbidden(unit, path)
    )
    const project = { snapshot, unit, files }
    const drafts = yield* Effect.forEach(taken, (query, index) =>
      Effect.map(
        query.kind === "READ" ? read(project, query.path, query.range) : find(project, query.text),
        (draft) => ({
          query,
          index,
          draft,
          size: estimateTokens(draft(tokens).text)
        })
      )
    )
    let left = tokens
    return drafts
      .toSorted((a, b) => a.size - b.size)
      .map(({ query, index, draft }, place) => {
        const given = draft(left / (drafts.length - place))
        left -= estimateTokens(given.text)
        return { index, answer: { query, ...given } }
      })
      .sort((a, b) => a.index - b.index)
      .map((one) => one.answer)
  })

/** Names the queries that {@link answer} had no room for. */
export const unanswered = (queries: ReadonlyArray<Query>, answers: ReadonlyArray<Answer>): string => {
  const rest = queries.slice(answers.length).map(spelled)
  return rest.length === 0 ? "" : clip(`No room to answer: ${listed(rest)}`, LEAST_TOKENS)
}
