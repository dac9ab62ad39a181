/** Tells the language of a test file. */
import { all, fallback, type Language, ofPath } from "@coder/syntax/Languages"
import * as Record from "effect/Record"
import { modules } from "../Runners.js"

/** By the extension, else by the earliest sign, since one language's tests may quote another's source further down. */
export const detect = (tests: string, testsFile = ""): Language => {
  const languages = Record.keys(all)
  const named = languages.find((language) => all[language] === ofPath(testsFile))
  if (named !== undefined) return named
  const earliest = languages
    .map((language) => ({ language, at: tests.search(modules[language].sign) }))
    .filter(({ at }) => at >= 0)
    .toSorted((a, b) => a.at - b.at)
    .find(({ language }) => modules[language].accepts?.(tests) ?? true)
  return earliest?.language ?? fallback
}
