/** Makes a verifier of any language's runner. */
import { lazy } from "@coder/host/Lazy"
import { once } from "@coder/host/Once"
import { Sandbox } from "@coder/host/Sandbox"
import { withoutBom } from "@coder/host/Text"
import { runnerError } from "@coder/host/VerifierError"
import { type Review, reviewer } from "@coder/syntax/Concerns"
import { ofPath } from "@coder/syntax/Languages"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as path from "node:path"
import { itemsOf, settle } from "../../Doubts.js"
import { isRed, verdictOf } from "../../Results.js"
import type { Options, Suite } from "../../Suite.js"
import type { Concern, Verdict } from "../../Verdict.js"
import type { Verifier } from "../../Verifier.js"
import { runSteadily } from "./luck.js"
import type { Module, ScopedStep } from "./runner.js"
import { UNCHECKED_TYPES } from "./unchecked.js"

/** Reads the candidates for one module, as new files beside their tests. */
const moduleReviewer = (module: Module, suite: Suite): ((candidate: string) => Omit<Review, "unsilenced">) => {
  const prepared = lazy(() => {
    const { file } = module.solution(suite)
    const given = path.basename(suite.testsFile ?? "")
    const testsName = ofPath(given) === undefined ? `test_${path.basename(file)}` : given
    return { file, review: reviewer(new Map([[testsName, suite.tests]])) }
  })
  return (after) => {
    const { file, review } = prepared()
    const files = [{ path: path.basename(file), before: undefined, after }]
    const { concerns, refusals } = review({ files, task: suite.task, testsOnly: true })
    const named = (concern: Concern): Concern => ({ ...concern, file: suite.solutionFile ?? file })
    return { concerns: concerns.map(named), refusals: refusals.map(named) }
  }
}

const asVerifierError = Effect.mapError((error: Effect.Effect.Error<ScopedStep<never>>) =>
  error._tag === "VerifierError" ? error : runnerError(`Could not set up the tests: ${error.message}`, error)
)

/** The runner is set up, and the tests checked, once: at the preflight or else for the first candidate. */
export const moduleVerifier = (module: Module, options: Options): Verifier<string, FileSystem> => {
  const { prepare, fingerprint } = module
  const tests = withoutBom(options.tests)
  const level = Effect.flatMap(Sandbox, (sandbox) => sandbox.isolation)
  // The level comes first, since preparing may download a runner.
  const prepared = once(
    Effect.flatMap(module.checksSandbox ? Effect.void : level, () => prepare({ ...options, tests }))
  )
  const review = moduleReviewer(module, { ...options, tests })

  const verify = (candidate: string): ScopedStep<Verdict> =>
    Effect.gen(function* () {
      const runner = yield* prepared
      const isolation = yield* level
      const { results, warnings, concerns = [] } = yield* runSteadily(runner, withoutBom(candidate))
      const showsSomething = results.some((result) => isRed(result) || result.status === "passed")
      const guard = { ...runner.nothingPassed, status: "failed", kind: "guard" } as const
      const verdict = verdictOf(showsSomething ? results : [...results, guard])
      const judged = { ...verdict, isolation, ...(warnings.length > 0 && { warnings }) }
      if (!verdict.passed) return judged
      const found = review(candidate)
      const items = [...itemsOf(found.concerns, () => candidate), ...itemsOf(concerns, () => tests)]
      const all = { ...found, concerns: [...found.concerns, ...concerns], review: items }
      const settled = yield* settle(judged, all, options.strict)
      // Every candidate would have these items, so a search has nothing to gain.
      const isFinal = settled.needsReview === true && settled.review?.every(({ kind }) => kind === UNCHECKED_TYPES)
      return isFinal === true ? { ...settled, final: true } : settled
    })
  return {
    preflight: Effect.flatMap(prepared, (runner) => runner.keepWarm ?? Effect.void).pipe(
      asVerifierError,
      Effect.withSpan("Language.preflight")
    ),
    verify: (candidate) => verify(candidate).pipe(Effect.scoped, asVerifierError, Effect.withSpan("Language.verify")),
    ...(fingerprint && { fingerprint: (candidate: string) => fingerprint(tests, candidate) })
  }
}
