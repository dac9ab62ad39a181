/** The support files that are worth showing to a model. */
import { ofPath } from "@coder/syntax/Languages"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Path from "node:path"
import { readText } from "../Files.js"

const FILES_SHOWN = 8
const BYTES_SHOWN = 16 * 1024

/** Small source files and tables named one by one. Folders and other files, which may be secrets, are not shown. */
export const readSupport = (
  paths: ReadonlyArray<string> = []
): Effect.Effect<ReadonlyArray<{ readonly path: string; readonly content: string }>> =>
  Effect.forEach(
    paths.filter((path) => ofPath(path) !== undefined || /\.[ct]sv$/.test(path)).slice(0, FILES_SHOWN),
    (path) =>
      readText("file", path, BYTES_SHOWN).pipe(
        Effect.map((content) => ({ path: Path.basename(path), content })),
        Effect.option
      )
  ).pipe(Effect.map(Arr.getSomes))
