/** The text files that a context pack is chosen from, and the names that they define. */
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"
import { holdsPrivateKey } from "../../Visibility.js"
import * as Document from "./document.js"
import * as Lexicon from "./lexicon.js"

export interface Corpus {
  /** In the order of their paths. */
  readonly documents: ReadonlyMap<string, Document.Document>
  readonly texts: ReadonlyMap<string, string>
  readonly lines: (path: string) => ReadonlyArray<string>
  readonly definitions: (name: string) => ReadonlyArray<Document.Definition>
  /** The pieces that share a line with a span. */
  readonly piecesIn: (span: Document.Span) => ReadonlyArray<Document.Piece>
  readonly lexicon: Lexicon.Lexicon
  /** Candidates that were not read, for their size. */
  readonly unread: ReadonlyArray<string>
}

const MAX_FILE_BYTES = 8_000_000
const MAX_TOTAL_BYTES = 32_000_000
const MAX_FILES = 4000

const { GENERATED } = Languages.Others

/** What was worked out for a folder's files. A repair's snapshot differs in few of them, so its pack is cheap. */
interface Memory {
  readonly directory: string
  readonly lexicon: Lexicon.Lexicon
  readonly documents: Map<string, Document.Document>
}

/** A memory lasts as long as a snapshot that used it. */
const memories = new WeakMap<Snapshot, Memory>()
let latest: WeakRef<Memory> | undefined

const memoryOf = (snapshot: Snapshot): Memory => {
  const { directory } = snapshot
  const known = memories.get(snapshot) ?? latest?.deref()
  const memory = known?.directory === directory ? known : { directory, lexicon: Lexicon.make(), documents: new Map() }
  memories.set(snapshot, memory)
  latest = new WeakRef(memory)
  return memory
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
      (FileKinds.isSource(path) ? (FileKinds.belongsToTests(path) ? 10 : 14) : 0) +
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
    const memory = memoryOf(snapshot)
    const documents = new Map<string, Document.Document>()
    const index = new Map<string, Array<Document.Definition>>()
    for (const [path, text] of yield* readText(snapshot, chosen.toSorted())) {
      const known = memory.documents.get(path)
      if (known?.text !== text && holdsPrivateKey(text)) continue
      const document = known?.text === text ? known : Document.make(path, text)
      memory.documents.set(path, document)
      documents.set(path, document)
      for (const definition of document.definitions) {
        const namesakes = index.get(definition.name) ?? []
        index.set(definition.name, namesakes)
        namesakes.push(definition)
      }
    }
    return {
      documents,
      texts: new Map([...documents].map(([path, { text }]) => [path, text])),
      lines: (path) => documents.get(path)?.lines ?? [],
      definitions: (name) => index.get(name) ?? [],
      piecesIn: ({ path, start, end }) =>
        documents.get(path)?.pieces.filter((piece) => piece.start < end && start < piece.end) ?? [],
      lexicon: memory.lexicon,
      unread
    }
  })
