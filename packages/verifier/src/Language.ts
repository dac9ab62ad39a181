/** Verifiers for one module in Python, JavaScript, TypeScript, Go or Rust. */
import * as path from "node:path"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import { detect as detectLanguage } from "./languages/detect.js"
import { verifierOf } from "./internal/testing/engine.js"
import { packageName } from "./languages/go/module/names.js"
import * as Go from "./languages/go/module/runner.js"
import { installation } from "./languages/go/module/toolchain.js"
import { solutionImport, solutionPath, withoutExtension } from "./languages/javascript/module/names.js"
import * as Node from "./languages/javascript/module/runner.js"
import { placement } from "./languages/rust/module/names.js"
import * as Rust from "./languages/rust/module/runner.js"
import { version as rustVersion } from "./languages/rust/module/toolchain.js"
import * as Pytest from "./Pytest.js"
import type { Language, Suite } from "./Suite.js"
import type { Verifier, VerifierError } from "./Verifier.js"

/** A language that has a verifier. */
export type { Language } from "./Suite.js"

/** Options of {@link verifier}. */
export interface Options extends Suite {
  /** Default: what {@link detect} finds. */
  readonly language?: Language | undefined
  /** The interpreter for Python tests. */
  readonly python?: string | undefined
}

/** The language of some tests, from their file's extension, else from their text. Python when nothing tells. */
export const detect = (suite: Pick<Suite, "tests" | "testsFile">): Language =>
  detectLanguage(suite.tests, suite.testsFile)

const withoutBom = (options: Options): Options => ({ ...options, tests: options.tests.replace(/^\uFEFF/, "") })

/**
 * Judges the source of one module by its tests, in the sandbox, with the test runner that they are written for.
 *
 * @example Ladder.solve({ task, proposer, verifier: Language.verifier({ tests, testsFile: "acronym_test.go" }) })
 */
export const verifier = (options: Options): Verifier<string, FileSystem> => {
  const suite = withoutBom(options)
  const language = options.language ?? detect(suite)
  if (language === "python") return Pytest.verifier(options)
  if (language === "go") return verifierOf(suite.tests, Go.prepare(suite))
  if (language === "rust") return verifierOf(suite.tests, Rust.prepare(suite))
  return verifierOf(suite.tests, Node.prepare(suite, language === "typescript"))
}

/** What the tests call their solution. */
export interface Solution {
  /** The module, Go package or Rust crate. */
  readonly name: string
  /** A fitting name for its file. */
  readonly file: string
}

/**
 * The solution that the tests expect, to tell a model or to name an output. Outside Python the tests decide, and
 * `solutionName` only chooses among several imports.
 */
export const solution = (options: Options): Solution => {
  const suite = withoutBom(options)
  const language = options.language ?? detect(suite)
  const given = suite.solutionName ?? "solution"
  if (language === "python") return { name: given, file: `${given}.py` }
  if (language === "go") return { name: packageName(suite), file: `${packageName(suite)}.go` }
  if (language === "rust") return { name: placement(suite).crate, file: "lib.rs" }
  const file = path.posix.basename(solutionPath(solutionImport(suite) ?? given, language === "typescript"))
  return { name: withoutExtension(file), file }
}

/** The toolchain that {@link verifier} would use. */
export interface Toolchain {
  /** Its name and version, such as `go 1.22.3`. */
  readonly version: string
}

const versions: Record<Exclude<Language, "python">, Effect.Effect<string, VerifierError>> = {
  javascript: Effect.succeed(`node ${process.versions.node}`),
  typescript: Effect.succeed(`node ${process.versions.node}`),
  go: Effect.map(installation, ({ version }) => `go ${version}`),
  rust: rustVersion
}

/**
 * Reports a language's toolchain. Fails with reason `runner`, and a message that says how to get one, if none can be
 * used. For Python, see `Pytest.toolchain`.
 */
export const toolchain = (options: {
  readonly language: Exclude<Language, "python">
}): Effect.Effect<Toolchain, VerifierError> => Effect.map(versions[options.language], (version) => ({ version }))
