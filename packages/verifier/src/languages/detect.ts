/** Tells the language of a test file. */
import * as Record from "effect/Record"
import type { Language } from "../Suite.js"
import { all, fallback, ofPath } from "./all.js"

/** By the extension, else by the earliest sign, since one language's tests may quote another's source further down. */
export const detect = (tests: string, testsFile = ""): Language => {
  const languages = Record.keys(all)
  const named = languages.find((language) => all[language] === ofPath(testsFile))
  if (named !== undefined) return named
  const earliest = languages
    .map((language) => ({ language, at: tests.search(all[language].module.sign) }))
    .filter(({ at }) => at >= 0)
    .toSorted((a, b) => a.at - b.at)
    .find(({ language }) => all[language].module.accepts?.(tests) ?? true)
  return earliest?.language ?? fallback
}
