/** Changed files that are not code and that an existing test names. They may hold its cases, or be what it tests. */
import { escapeRegExp } from "@coder/host/Text"
import { isSource, isTestFile } from "@coder/syntax/FileKinds"
import type { Patch } from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { posix } from "node:path"

export interface NamedFile {
  readonly path: string
  /** The test file that names it. */
  readonly test: string
  /** Whether its path says that it holds cases or answers, unlike a template or settings. */
  readonly holdsCases: boolean
}

const CASES =
  /(?<![a-z])(test|spec|case|expect(ed|ation)?|golden|want(ed)?|answer|vector|baseline|snapshot|fixture|sample|corpus|input|output)s?(?![a-z])/i

export const namedByTests = (
  snapshot: Snapshot,
  patch: Patch
): Effect.Effect<ReadonlyArray<NamedFile>, VerifierError> =>
  Effect.gen(function* () {
    const changed = patch.changes.filter(({ path, status }) => status !== "added" && !isSource(path))
    if (changed.length === 0) return []
    const paths = (yield* snapshot.files).map((entry) => entry.path)
    const tests = [...(yield* readText(snapshot, paths.filter(isTestFile)))]
    return changed.flatMap(({ path }) => {
      const literal = new RegExp(`["'\`/]${escapeRegExp(posix.basename(path))}["'\`]`)
      const test = tests.find(([, text]) => literal.test(text))?.[0]
      return test === undefined ? [] : [{ path, test, holdsCases: CASES.test(path) }]
    })
  })
