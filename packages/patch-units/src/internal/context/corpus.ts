/** The text files that a context pack is chosen from, and the names that they define. */
import * as Languages from "@coder/verifier/unstable/Languages"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import * as FileKinds from "../fileKinds.js"
import { readText } from "../text.js"

/** Lines of a file, counted from 0, without `end`. */
export interface Span {
  readonly path: string
  readonly start: number
  readonly end: number
}

export interface Corpus {
  readonly texts: ReadonlyMap<string, string>
  readonly lines: (path: string) => ReadonlyArray<string>
  readonly definitions: (name: string) => ReadonlyArray<Span>
  /** The declaration that starts at a line. */
  readonly blockAt: (path: string, line: number) => Span
  /** Candidates that were not read, for their size. */
  readonly unread: ReadonlyArray<string>
}

const MAX_FILE_BYTES = 8_000_000
const MAX_TOTAL_BYTES = 32_000_000
const MAX_FILES = 4000

const { DEFINITION, GENERATED, KEYWORD } = Languages.Others

const PRIVATE_KEY = /-----BEGIN [A-Z ]*PRIVATE KEY-----\s+[A-Za-z0-9+/]{40}/

const indent = (line: string): number => line.length - line.trimStart().length

/** Indentation finds the end of a declaration well enough in every language that is written tidily. */
const blockEnd = (lines: ReadonlyArray<string>, start: number): number => {
  const depth = indent(lines[start] ?? "")
  for (let index = start + 1; index < lines.length; index++) {
    const line = lines[index] ?? ""
    if (line.trim() === "" || indent(line) > depth || /^\s*([)\]>].*[:{(]|\{|where\b.*)\s*$/.test(line)) continue
    return /^\s*[})\]]/.test(line) ? index + 1 : index
  }
  return lines.length
}

/** How many leading folders two paths share. */
export const kinship = (a: string, b: string): number => {
  const [left, right] = [a.split("/").slice(0, -1), b.split("/").slice(0, -1)]
  const differs = left.findIndex((segment, index) => segment !== right[index])
  return differs < 0 ? left.length : differs
}

interface Options {
  /** Everything that is known about the job. A file that it names is read first, whatever its kind. */
  readonly clues: string
  readonly near: ReadonlyArray<string>
  readonly hidden: (path: string) => boolean
}

export const load = (snapshot: Snapshot, options: Options): Effect.Effect<Corpus, VerifierError> =>
  Effect.gen(function* () {
    const words = new Set(options.clues.toLowerCase().match(/[\p{L}\p{N}_-]+/gu))
    const near = options.near.slice(0, 5)
    const isNamed = (path: string): boolean => words.has(posix.basename(path).toLowerCase().split(/[. ]/)[0] ?? "")
    const priority = (path: string): number =>
      (options.near.includes(path) ? 1000 : 0) +
      (isNamed(path) ? 20 : 0) +
      (FileKinds.isSource(path) ? 10 : 0) +
      Math.max(0, ...near.map((other) => kinship(path, other)))
    const candidates = (yield* snapshot.files)
      .filter(({ path, mode }) => mode.startsWith("100") && !GENERATED.test(path) && !FileKinds.isSecret(path))
      .filter(({ path, bytes }) => FileKinds.isSource(path) || isNamed(path) || bytes < 100_000)
      .map((entry) => ({ ...entry, priority: priority(entry.path) }))
      .toSorted((a, b) => b.priority - a.priority)

    const chosen: Array<string> = []
    const unread: Array<string> = []
    let total = 0
    for (const { path, bytes } of candidates) {
      if (chosen.length >= MAX_FILES) break
      if (options.hidden(path)) continue
      const fits = bytes <= MAX_FILE_BYTES && total + bytes <= MAX_TOTAL_BYTES
      if (fits) total += bytes
      if (fits) chosen.push(path)
      else if (isNamed(path)) unread.push(path)
    }
    const texts = new Map(
      [...(yield* readText(snapshot, chosen.toSorted()))].filter(([, text]) => !PRIVATE_KEY.test(text))
    )

    const split = new Map([...texts].map(([path, text]) => [path, text.split("\n")]))
    const lines = (path: string): ReadonlyArray<string> => split.get(path) ?? []
    const blockAt = (path: string, start: number): Span => ({ path, start, end: blockEnd(lines(path), start) })
    const index = new Map<string, Array<readonly [string, number]>>()
    for (const path of [...texts.keys()].filter((path) => FileKinds.isSource(path))) {
      const definition = Languages.ofPath(path)?.navigation.definition ?? DEFINITION
      for (const [number, line] of lines(path).entries()) {
        const name = definition.exec(line.slice(0, 300))?.slice(1).find(Boolean)
        if (name === undefined || KEYWORD.test(name)) continue
        const places = index.get(name) ?? []
        places.push([path, number])
        index.set(name, places)
      }
    }
    const definitions = (name: string): ReadonlyArray<Span> =>
      (index.get(name) ?? []).map(([path, line]) => blockAt(path, line))
    return { texts, lines, definitions, blockAt, unread }
  })
