/** Which changed files are the product, where their names do not say. */
import { escapeRegExp, stem } from "@coder/host/Text"
import { changesChecker } from "@coder/syntax/Checkers"
import { belongsToTests, isRunnerConfig, isSource } from "@coder/syntax/FileKinds"
import { tampering } from "@coder/syntax/Tampering"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"

type Paths = ReadonlyArray<string>

/** Larger files are generated or vendored. */
const LARGEST_SOURCE = 500_000

/** The source files that are neither tests nor configuration, by their names. */
export const sourceFiles = (snapshot: Snapshot): Effect.Effect<Paths, VerifierError> =>
  Effect.map(snapshot.files, (files) =>
    files
      .filter(
        ({ path, bytes }) => bytes < LARGEST_SOURCE && isSource(path) && !belongsToTests(path) && !isRunnerConfig(path)
      )
      .map(({ path }) => path)
  )

/** Whether a text has the file's name in a string or a path, or else that of its folder, as code that walks it would. */
export const names = (text: string, path: string): boolean => {
  const folder = posix.dirname(path)
  const words = [posix.basename(path), ...(folder === "." ? [] : [posix.basename(folder), folder])]
  return words.some(
    (word) =>
      text.includes(word) && new RegExp(`(["'\`/]|(embed|include) )${escapeRegExp(word)}(["'\`/]|$)`, "m").test(text)
  )
}

const withoutImports = (text: string): string =>
  text.replace(/^.*\b(import|from|require)\b.*|^\s*(\/\/(?!go:)|#|\*).*|^\t"[^"]*"$/gm, "")

/** Those of the data files that the product's source names, or that lie in a package among that source. */
export const productData = (snapshot: Snapshot, data: Paths, scripts: Paths): Effect.Effect<Paths, VerifierError> =>
  Effect.gen(function* () {
    if (data.length === 0) return []
    const sources = (yield* sourceFiles(snapshot)).filter((path) => !scripts.includes(path))
    // With no code to test, the data is the product.
    if (sources.length === 0) return data
    const folders = new Set(sources.map((path) => posix.dirname(path)))
    const isPackaged = (path: string): boolean =>
      /(^|\/)src\/main\//.test(path) || (path.includes("/") && folders.has(posix.dirname(path)))
    const texts = data.every(isPackaged) ? [] : [...(yield* readText(snapshot, sources)).values()]
    return data.filter(
      (path) => isPackaged(path) || texts.some((text) => names(text, path) && names(withoutImports(text), path))
    )
  })

/**
 * Those of the changed source files that serve the checks, and that no other source uses: a helper that asserts, a script of
 * checks, or a new file that is written for a runner, such as a benchmark.
 */
export const checkers = (base: Snapshot, changed: Snapshot, paths: Paths): Effect.Effect<Paths, VerifierError> =>
  Effect.gen(function* () {
    const [before, after] = [yield* readText(base, paths), yield* readText(changed, paths)]
    const suspects = paths.filter((path) => {
      const [old, now = ""] = [before.get(path), after.get(path)]
      return old === undefined ? tampering(path, "", now) !== undefined : changesChecker(path, old, now)
    })
    if (suspects.length === 0) return []
    const others = [...(yield* readText(changed, yield* sourceFiles(changed)))]
    return suspects.filter((path) => {
      const name = posix.basename(path, posix.extname(path))
      const isFolder = /^(__init__|index|mod|lib)$/.test(name) || path.endsWith(".go")
      const module = isFolder && path.includes("/") ? stem(posix.dirname(path)) : name
      const use = new RegExp(
        String.raw`^.*\b(import|from|require|use|mod)\b.*(?<!\w)${escapeRegExp(module)}(?!\w)`,
        "m"
      )
      return !others.some(([other, text]) => other !== path && text.includes(module) && use.test(text))
    })
  })
