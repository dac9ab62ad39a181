/** Tells the language of a test file. */
import * as path from "node:path"
import type { Language } from "../Suite.js"
import { syntax } from "./javascript/syntax.js"

const EXTENSIONS: ReadonlyArray<readonly [Language, RegExp]> = [
  ["python", /^\.py$/],
  ["javascript", /^\.[cm]?jsx?$/],
  ["typescript", /^\.[cm]?tsx?$/],
  ["go", /^\.go$/],
  ["rust", /^\.rs$/]
]

/** The earliest of these decides, since one language's tests may quote another's source further down. */
const SIGNS: ReadonlyArray<readonly [Language, RegExp]> = [
  [
    "python",
    /^(from [\w.]+ import |import [\w.]+( as \w+)?(, [\w.]+)*[ \t]*(#.*)?\r?$|(async )?def \w+\(|class \w+.*:\s*$|assert )/m
  ],
  ["go", /^package \w+[ \t]*(\/\/.*)?\r?$/m],
  ["rust", /^\s*(#\[(test|cfg\(test\))\]|use \w+(::.*|( as \w+)?;)|extern crate )/m],
  ["javascript", /^(import\b[^;]*?["']|(const|let|var) [^;]*?\brequire\(|(describe|test|it)(\.\w+)?\(\s*["'`])/m]
]

const TYPE_SYNTAX =
  /^\s*(import type |(export )?(interface \w+.*\{|type \w+.*=))|\b(const|let) \w+: \w|\w: (string|number|boolean|unknown|any)(\[\])?\s*[,)=]|\bas (const|any|unknown)\b/m

export const detect = (tests: string, testsFile: string | undefined): Language => {
  const extension = path.extname(testsFile ?? "").toLowerCase()
  const named = EXTENSIONS.find(([, pattern]) => pattern.test(extension))
  if (named) return named[0]
  const text = tests.replace(/^\uFEFF/, "")
  const [earliest] = SIGNS.map(([language, pattern]) => ({ language, at: text.search(pattern) }))
    .filter(({ at }) => at >= 0)
    .toSorted((a, b) => a.at - b.at)
  if (earliest?.language !== "javascript") return earliest?.language ?? "python"
  return TYPE_SYNTAX.test(syntax.masked(text)) || /\.[cm]?ts["']/.test(text) ? "typescript" : "javascript"
}
