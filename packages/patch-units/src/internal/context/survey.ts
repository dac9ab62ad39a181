/** Reads a project and ranks its code for one job. */
import * as Glob from "@coder/syntax/Glob"
import type { Executed } from "@coder/verifier/Check"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import type { PatchUnit } from "../../PatchUnit.js"
import { isForbidden } from "../../Visibility.js"
import type { Located } from "./clues.js"
import * as Corpus from "./corpus.js"
import { rank, type Ranking } from "./ranking.js"

export interface Options {
  readonly snapshot: Snapshot
  readonly task: string
  /** What fails now. `file` is the file or package folder that holds the test, if known. */
  readonly failures?: ReadonlyArray<Located> | undefined
  /** Its context pack and the files that it names rank high. What it forbids is not read, unless a failing test is there. */
  readonly unit?: PatchUnit | undefined
  /** Only these files are ranked. */
  readonly among?: ((path: string) => boolean) | undefined
  /** What the failing tests ran, from `ContextPack.trace`. */
  readonly executed?: ReadonlyArray<Executed> | undefined
}

export interface Survey {
  readonly corpus: Corpus.Corpus
  readonly ranking: Ranking
  /** What the unit names. */
  readonly pinned: ReadonlyArray<{ readonly path: string; readonly reason: string }>
}

const MAX_FAILURES = 200
const MAX_TASK_LENGTH = 20_000

export const survey = (options: Options): Effect.Effect<Survey, VerifierError> =>
  Effect.gen(function* () {
    const { snapshot, unit } = options
    const task = options.task.slice(0, MAX_TASK_LENGTH)
    const failures = (options.failures ?? []).slice(0, MAX_FAILURES)
    const pinned = [
      ...(unit?.context_pack?.files ?? []),
      ...(unit?.allowed_files ?? []).map((path) => ({ path: Glob.normalize(path), reason: "named by the unit" }))
    ]
    const homes = failures.flatMap(({ file }) => file ?? [])
    const testFiles = failures.flatMap(({ file, kind }) => (kind === "finding" ? [] : (file ?? [])))
    const corpus = yield* Corpus.load(snapshot, {
      clues: [task, ...failures.flatMap(({ id, message }) => [id, message]), ...pinned.map(({ path }) => path)].join(
        "\n"
      ),
      near: [...homes, ...pinned.map(({ path }) => path)],
      hidden: (path) =>
        options.among?.(path) === false || (!testFiles.includes(path) && unit !== undefined && isForbidden(unit, path))
    })
    return { corpus, ranking: rank(corpus, { task, failures, pinned, executed: options.executed ?? [] }), pinned }
  })
