/** The files of a snapshot as text. */
import { decode, isBinary } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import type { Snapshot } from "./internal/workspace/handles.js"
import type { VerifierError } from "./Verifier.js"

/** Those of the paths that are text files of the snapshot, with LF line ends. */
export const readText = (
  snapshot: Snapshot,
  paths: Iterable<string>
): Effect.Effect<ReadonlyMap<string, string>, VerifierError> => {
  const wanted = [...new Set(paths)]
  if (wanted.length === 0) return Effect.succeed(new Map())
  return Effect.map(snapshot.read(wanted), (files) => {
    const texts = new Map<string, string>()
    for (const path of wanted) {
      const bytes = files.get(path)
      if (bytes === undefined || isBinary(bytes)) continue
      texts.set(path, decode(bytes).replaceAll("\r\n", "\n"))
    }
    return texts
  })
}
