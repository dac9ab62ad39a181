/** Finds the baselines that fail for want of an installed package. In doubt a failure is the code's, and a fix goes on. */
import { decode, plainLines } from "@coder/host/Text"
import { belongsToTests, isRunnerConfig, isSource } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { projects } from "@coder/verifier/Runners"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Path from "node:path"

interface Scene {
  readonly files: ReadonlyArray<string>
  readonly manifests: ReadonlyArray<{ readonly path: string; readonly text: string }>
  /** Whether a failure passed through code that a patch may change. */
  readonly namesSource: (failure: string) => boolean
}

const uninstalled = (failure: string, { files, manifests, namesSource }: Scene): string | undefined => {
  for (const { requirements } of projects) {
    const name = requirements?.missing(failure)
    if (requirements === undefined || name === undefined) continue
    const said = manifests
      .filter(({ path }) => requirements.manifests.test(path))
      .map((manifest) => ({ path: manifest.path, standing: requirements.standing(name, manifest) }))
    if (said.some(({ standing }) => standing === "own")) continue
    if (files.some((path) => requirements.provides?.(name, path))) continue
    const declared = said.find(
      ({ standing }) => standing === "required" || (standing === "optional" && !namesSource(failure))
    )
    if (declared) return `${name} is not installed, though ${declared.path} asks for it. ${requirements.cure(files)}`
  }
  return undefined
}

/** The cause and its cure, if there are failures and no patch could mend a single one of them. */
export const unmendable = (
  snapshot: Pick<Snapshot, "files" | "read">,
  results: ReadonlyArray<Pick<Check.Result, "tests" | "exitCode" | "output" | "timedOut">>
): Effect.Effect<string | undefined, VerifierError> =>
  Effect.gen(function* () {
    const failures = results.flatMap(({ tests, exitCode, output }) => {
      const red = tests?.filter(isRed).map(({ message = "" }) => message) ?? []
      return red.length > 0 || exitCode === 0 ? red : [output]
    })
    if (failures.length === 0 || results.some(({ timedOut }) => timedOut)) return undefined

    const files = (yield* snapshot.files).map(({ path }) => path)
    const contents = yield* snapshot.read(
      files.filter((path) => projects.some(({ requirements }) => requirements?.manifests.test(path)))
    )
    const sources = files.filter((path) => isSource(path) && !belongsToTests(path) && !isRunnerConfig(path))
    const scene: Scene = {
      files,
      manifests: Array.from(contents, ([path, bytes]) => ({ path, text: plainLines(decode(bytes)) })),
      namesSource: (failure) => {
        const named = new Set(failure.split(/[^\p{L}\p{N}_.-]+/u))
        return sources.some((path) => named.has(Path.basename(path)))
      }
    }
    const cause = (failure: string) => uninstalled(failure, scene)
    return failures.every(cause) ? cause(failures[0] ?? "") : undefined
  })
