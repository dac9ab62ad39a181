/** Verifiers for one module, in any language that coder knows. */
import { withoutBom } from "@coder/host/Text"
import { configError } from "@coder/host/VerifierError"
import { all, fallback, type Language, ofPath } from "@coder/syntax/Languages"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Record from "effect/Record"
import { moduleVerifier } from "./internal/testing/moduleVerifier.js"
import { modules } from "./Runners.js"
import type { Options, Solution, Suite } from "./Suite.js"
import type { Verifier, VerifierError } from "./Verifier.js"

export { type Options, type Solution } from "./Suite.js"

/** A language that has a verifier. */
export type { Language } from "./Suite.js"

/** The language of some tests, from their file's extension, else from their text. Python when nothing tells. */
export const detect = (suite: Pick<Suite, "tests" | "testsFile">): Language => {
  const tests = withoutBom(suite.tests)
  const languages = Record.keys(all)
  const named = languages.find((language) => all[language] === ofPath(suite.testsFile ?? ""))
  if (named !== undefined) return named
  // The earliest sign counts, since one language's tests may quote another's source further down.
  const earliest = languages
    .map((language) => ({ language, at: tests.search(modules[language].sign) }))
    .filter(({ at }) => at >= 0)
    .toSorted((a, b) => a.at - b.at)
    .find(({ language }) => modules[language].accepts?.(tests) ?? true)
  return earliest?.language ?? fallback
}

const moduleOf = (options: Options) => modules[options.language ?? detect(options)]

/**
 * Judges the source of one module by its tests, in the sandbox, with the test runner that they are written for.
 *
 * @example Ladder.solve({ task, proposer, verifier: Language.verifier({ tests, testsFile: "acronym_test.go" }) })
 */
export const verifier = (options: Options): Verifier<string, FileSystem> => moduleVerifier(moduleOf(options), options)

/**
 * The solution that the tests expect, to tell a model or to name an output. Outside Python the tests decide, and
 * `solutionName` only chooses among several imports.
 */
export const solution = (options: Options): Solution =>
  moduleOf(options).solution({ ...options, tests: withoutBom(options.tests) })

/** The toolchain that {@link verifier} would use. */
export interface Toolchain {
  /** Its name and version, such as `go 1.22.3`. */
  readonly version: string
}

/**
 * Reports a language's toolchain. Fails with reason `runner`, and a message that says how to get one, if none can be
 * used. For Python, see `Pytest.toolchain`.
 */
export const toolchain = (options: {
  readonly language: Exclude<Language, "python">
}): Effect.Effect<Toolchain, VerifierError> => {
  const message = `The toolchain for ${options.language} depends on the tests, so it cannot be named without them.`
  const found = modules[options.language].version ?? configError(message)
  return Effect.map(found, (version) => ({ version }))
}
