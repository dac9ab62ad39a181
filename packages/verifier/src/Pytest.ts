/** Judges one Python module with real pytest. docs/verdicts.md says what a pass does and does not prove. */
import type * as FileSystem from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { moduleVerifier } from "./internal/testing/moduleVerifier.js"
import * as Interpreter from "./languages/python/module/interpreter.js"
import * as Pool from "./languages/python/module/pool.js"
import { module, type Options } from "./languages/python/module/runner.js"
import type { Verifier, VerifierError } from "./Verifier.js"

export { type Options } from "./languages/python/module/runner.js"

/**
 * A verifier of module sources. Its `preflight` finds broken tests and keeps a warm worker for its scope. Without
 * that, the first `verify` checks the tests.
 *
 * @example Pytest.verifier({ tests: "from solution import add\ndef test_add():\n    assert add(2, 3) == 5\n" })
 */
export const verifier = (options: Options): Verifier<string, FileSystem.FileSystem> => moduleVerifier(module, options)

/** Keeps warm workers between tasks, for every pytest verifier beneath it. Use it in a batch or a server. */
export const layer: Layer.Layer<never> = Layer.scoped(Pool.Shared, Pool.make(Duration.infinity))

/** The interpreter that {@link verifier} would use. */
export interface Toolchain {
  /** The path of the interpreter. */
  readonly python: string
  readonly pythonVersion: string
  /** Absent when the interpreter has no pytest 7 or later, and a cached one would be used. */
  readonly pytestVersion?: string | undefined
}

/** Reports the interpreter and its pytest, and installs nothing. Fails if there is no usable Python. */
export const toolchain = (
  options: Pick<Options, "python" | "testsFile"> = {}
): Effect.Effect<Toolchain, VerifierError, FileSystem.FileSystem> =>
  Effect.map(Interpreter.describe(options), (facts) => ({
    python: facts.executable,
    pythonVersion: facts.version.join("."),
    pytestVersion: Interpreter.hasPytest(facts) ? (facts.pytest ?? undefined) : undefined
  }))
