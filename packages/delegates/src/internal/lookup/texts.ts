/** The text of a snapshot that a model may see. A snapshot holds no ignored file, and reading one follows no link. */
import { decode, isBinary } from "@coder/host/Text"
import * as Policy from "@coder/patch-units/Policy"
import { holdsPrivateKey } from "@coder/patch-units/Visibility"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Entry, Snapshot } from "@coder/verifier/Workspace"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"

export const MAX_FILE_BYTES = 4 << 20
const FILES_AT_ONCE = 200
const LINE_CHARS = 240

export const isHidden = (path: string): boolean =>
  Policy.isSecret(path) || path.toLowerCase().split("/").includes(".git")

/** Leaves out what is binary, too large or holds a private key. */
export const texts = (
  snapshot: Snapshot,
  files: ReadonlyArray<Entry>
): Effect.Effect<ReadonlyArray<readonly [path: string, text: string]>, VerifierError> =>
  Effect.map(snapshot.read(files.filter(({ bytes }) => bytes <= MAX_FILE_BYTES).map(({ path }) => path)), (contents) =>
    [...contents]
      .filter(([, bytes]) => !isBinary(bytes))
      .map(([path, bytes]) => [path, decode(bytes)] as const)
      .filter(([, text]) => !holdsPrivateKey(text))
  )

/** A line that a search found. */
export interface Hit {
  readonly path: string
  /** As `path:number: text`. */
  readonly line: string
}

export interface Search<E> {
  /** Where a line matches, or -1. */
  readonly position: (line: string) => number
  /** Runs the matching of a batch of files, so that it can be given a time limit. */
  readonly within: (work: () => ReadonlyArray<Hit>) => Effect.Effect<ReadonlyArray<Hit>, E>
  /** It stops soon after it has found more than this. */
  readonly enough: number
}

const hitsIn = (position: Search<never>["position"], path: string, text: string): ReadonlyArray<Hit> =>
  text.split(/\r?\n/).flatMap((line, index) => {
    const at = position(line)
    if (at === -1) return []
    const from = at < LINE_CHARS / 2 || line.length <= LINE_CHARS ? 0 : at - LINE_CHARS / 2
    const shown = (from > 0 ? "[...]" : "") + line.slice(from, from + LINE_CHARS)
    return [{ path, line: `${path}:${index + 1}: ${shown}${line.length > from + LINE_CHARS ? "[...]" : ""}` }]
  })

/** The matching lines of `files`, in their order. */
export const search = <E>(
  snapshot: Snapshot,
  files: ReadonlyArray<Entry>,
  { position, within, enough }: Search<E>
): Effect.Effect<ReadonlyArray<Hit>, E | VerifierError> =>
  Effect.gen(function* () {
    let found: ReadonlyArray<Hit> = []
    for (const batch of Arr.chunksOf(files, FILES_AT_ONCE)) {
      const contents = yield* texts(snapshot, batch)
      found = found.concat(yield* within(() => contents.flatMap((file) => hitsIn(position, ...file))))
      if (found.length > enough) break
    }
    return found
  })

/** Lines counted from 1, with both ends. */
export interface Range {
  readonly first: number
  readonly last: number
}

export interface Page extends Range {
  /** Empty when the range lies beyond the file. */
  readonly text: string
  /** The lines of the whole file. */
  readonly total: number
}

/** As much of `range` as fits in `bytes`, and at least one line, with Unix line ends. */
export const page = (content: string, range: Range, bytes: number): Page => {
  const lines = content.replace(/^\ufeff|\r(?=\n)/g, "").split(/(?<=\n)/)
  const first = Math.max(1, Math.floor(range.first))
  let room = bytes
  const shown = lines
    .slice(first - 1, range.last)
    .filter((line, at) => (room -= Buffer.byteLength(line)) >= 0 || at === 0)
  return { text: shown.join(""), first, last: first + shown.length - 1, total: lines.length }
}
