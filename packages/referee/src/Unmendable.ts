/** Finds the baselines that fail for reasons outside the repository. In doubt a failure is the code's, and a fix goes on. */
import * as Sandbox from "@coder/host/Sandbox"
import { captures, decode, plainLines } from "@coder/host/Text"
import { belongsToTests, isRunnerConfig, isSource } from "@coder/syntax/FileKinds"
import type * as Check from "@coder/verifier/Check"
import { isRed } from "@coder/verifier/Results"
import { projects } from "@coder/verifier/Runners"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Fs from "node:fs"
import * as Path from "node:path"

interface Scene {
  readonly directory: string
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

const NO_NETWORK = /Temporary failure in name resolution|[Nn]etwork is unreachable|\b(EAI_AGAIN|ENETUNREACH)\b/

const UNOPENED = /(?:No such file or directory|Permission denied|(?:ENOENT|EACCES): [\w ]+,)[\w :]* '(\/[^'\n]+)'/g

const confined = (failure: string, { directory, namesSource }: Scene, hasNetwork: boolean): string | undefined => {
  if (namesSource(failure)) return undefined
  if (!hasNetwork && NO_NETWORK.test(failure)) {
    return "the tests use the network, which the sandbox closes. Set `network: true` under `sandbox` in coder.yaml."
  }
  const hidden = captures(failure, UNOPENED).find(
    (path) => Path.relative(directory, path).startsWith("..") && Fs.existsSync(path)
  )
  return (
    hidden &&
    `the tests open ${hidden}, which the sandbox hides. List it in \`readable\` under \`sandbox\` in coder.yaml.`
  )
}

/** The cause and its cure, if there are failures and no patch could mend a single one of them. */
export const unmendable = (
  snapshot: Pick<Snapshot, "directory" | "files" | "read">,
  results: ReadonlyArray<Pick<Check.Result, "tests" | "exitCode" | "output" | "timedOut" | "isolation">>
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
      directory: snapshot.directory,
      files,
      manifests: Array.from(contents, ([path, bytes]) => ({ path, text: plainLines(decode(bytes)) })),
      namesSource: (failure) => {
        const named = new Set(failure.split(/[^\p{L}\p{N}_.-]+/u))
        return sources.some((path) => named.has(Path.basename(path)))
      }
    }
    const isConfined = results.every(({ isolation }) => isolation !== "process")
    const hasNetwork = (yield* Sandbox.Sandbox).options.network === true
    const cause = (failure: string) =>
      uninstalled(failure, scene) ?? (isConfined ? confined(failure, scene, hasNetwork) : undefined)
    return failures.every(cause) ? cause(failures[0] ?? "") : undefined
  })
