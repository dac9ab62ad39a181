/** Reads a patch that passed its checks for signs that it does not do the job. */
import { stem } from "@coder/host/Text"
import * as Concerns from "@coder/syntax/Concerns"
import { belongsToTests, isTestFile } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import type { Patch } from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Arrays from "effect/Array"
import * as Effect from "effect/Effect"
import { posix } from "node:path"

/** The tests may have to be parsed, so only the likeliest of a large project's are read. */
const MOST_TEST_FILES = 20

interface Options<R> {
  readonly base: Snapshot
  readonly patched: Snapshot
  readonly patch: Patch
  /** The files, or the folders, of the tests that the change is about. */
  readonly testFiles: ReadonlyArray<string | undefined>
  /** Without one, nothing that was removed is a concern. */
  readonly task?: string | undefined
  /** Whether the checks pass on another snapshot too. It is asked only if the patch silences a whole file. */
  readonly passes: (snapshot: Snapshot) => Effect.Effect<boolean, VerifierError, R>
}

export type Reviewed = Omit<Concerns.Review, "unsilenced">

/** Those that the change is about first, then those named after a changed file, then those beside one. */
const likeliestTests = (
  paths: ReadonlyArray<string>,
  changed: ReadonlyArray<string>,
  testFiles: ReadonlyArray<string | undefined>
): ReadonlyArray<string> => {
  const red = new Set(testFiles)
  const tests = paths.filter((path) => isTestFile(path) && Languages.ofPath(path) !== undefined)
  return Arrays.dedupe([
    ...tests.filter((path) => red.has(path) || red.has(posix.dirname(path))).slice(0, MOST_TEST_FILES),
    ...tests.filter((path) => changed.some((other) => stem(path).includes(stem(other)))).slice(0, MOST_TEST_FILES),
    ...tests
      .filter((path) => changed.some((other) => posix.dirname(other) === posix.dirname(path)))
      .slice(0, MOST_TEST_FILES),
    ...(tests.length <= MOST_TEST_FILES ? tests : [])
  ]).slice(0, MOST_TEST_FILES)
}

export const reviewPatch = <R>(options: Options<R>): Effect.Effect<Reviewed, VerifierError, R> =>
  Effect.gen(function* () {
    const { base, patched, patch, testFiles, task } = options
    const changed = patch.changes
      .map(({ path }) => path)
      .filter((path) => !path.startsWith("../") && !belongsToTests(path))
    const paths = (yield* patched.files).map(({ path }) => path)
    const [before, after] = [yield* readText(base, changed), yield* readText(patched, changed)]
    const tests = yield* readText(patched, likeliestTests(paths, changed, testFiles))
    const present = new Set(paths)
    const files = changed.map((path) => ({
      path,
      before: before.get(path),
      after: after.get(path) ?? (present.has(path) ? "" : undefined)
    }))
    const { concerns, refusals, unsilenced } = Concerns.review({ files, tests, task })
    if (unsilenced.size === 0) return { concerns, refusals }
    const exposed = yield* patched.edited(new Map([...unsilenced].map(([path, text]) => [path, Buffer.from(text)])))
    if (yield* options.passes(exposed)) return { concerns, refusals }
    const [others, silencings] = Arrays.partition(concerns, ({ kind }) => kind === "silenced-file")
    return { concerns: others, refusals: [...refusals, ...silencings] }
  })
