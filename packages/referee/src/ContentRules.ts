/** The rules of the policy that need more than a path: what the files hold, and what the baseline ran. */
import { isBinary } from "@coder/host/Text"
import { belongsToTests } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { tampering } from "@coder/syntax/Tampering"
import type { Patch } from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import type { Baseline } from "./Baseline.js"
import { protectedFiles } from "./internal/indirect.js"
import { type Objection, refusal } from "./Objection.js"

const rulesOf = (path: string): Languages.ContentRules => Languages.ofPath(path)?.rules.content ?? {}

const examples = (source: string, pattern: RegExp): ReadonlyArray<string> =>
  (source.match(pattern) ?? []).map((text) => text.replace(/^\s+/gm, ""))

/** The source files that count as binary. A compiler may still take them, while no rule here can read them. */
const binarySources = (
  snapshot: Snapshot,
  paths: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<string>, VerifierError> => {
  const sources = paths.filter((path) => Languages.ofPath(path) !== undefined && !belongsToTests(path))
  if (sources.length === 0) return Effect.succeed([])
  return Effect.map(snapshot.read(sources), (files) =>
    sources.filter((path) => isBinary(files.get(path) ?? new Uint8Array()))
  )
}

/** The protected content that the patch changes. In a file that `isOpened`, it may change all but the test runner. */
export const objections = (
  baseline: Baseline,
  patched: Snapshot,
  patch: Patch,
  isOpened: (path: string) => boolean = () => false
): Effect.Effect<ReadonlyArray<Objection>, VerifierError> =>
  Effect.gen(function* () {
    const paths = patch.changes.map((change) => change.path).filter((path) => !path.startsWith("../"))
    const relatedTo = (path: string): ReadonlyArray<string> => rulesOf(path).related?.(path) ?? []
    const before = yield* readText(baseline.snapshot, [...paths, ...paths.flatMap(relatedTo)])
    const after = yield* readText(patched, paths)
    const indirect = yield* protectedFiles(baseline.snapshot, baseline.results)
    const unread = (texts: ReadonlyMap<string, string>): ReadonlyArray<string> =>
      paths.filter((path) => !texts.has(path))
    const binary = new Set([
      ...(yield* binarySources(baseline.snapshot, unread(before))),
      ...(yield* binarySources(patched, unread(after)))
    ])

    const why = (path: string): string | undefined => {
      const [old, now] = [before.get(path), after.get(path) ?? ""]
      if (indirect.has(path)) return isOpened(path) ? undefined : `is protected: it is ${indirect.get(path)}`
      if (binary.has(path)) return "holds a NUL byte, before or after the patch, so its source cannot be checked"
      const tampers = tampering(path, old ?? "", now)
      if (tampers !== undefined) return `is not a test, and may not reach into the test runner: ${tampers}`
      if (isOpened(path)) return undefined
      const related = new Map([...before].filter(([other]) => relatedTo(path).includes(other)))
      const objection = rulesOf(path).objection?.({ path, before: old, after: now, related })
      if (objection !== undefined || old === undefined) return objection
      // A file in no language, such as a README, can be run as doctests too.
      const language = Languages.ofPath(path)
      const isChanged = (language === undefined ? Object.values(Languages.all) : [language]).some(({ rules }) => {
        const { doctests } = rules.content
        if (doctests?.areRun(path, baseline.results) !== true) return false
        const kept = new Set(examples(now, doctests.examples))
        return examples(old, doctests.examples).some((example) => !kept.has(example))
      })
      return isChanged ? "holds protected tests, and the patch changes one of its doctests" : undefined
    }

    return paths.flatMap((path) => {
      const reason = why(path)
      return reason === undefined ? [] : [refusal("protected-file", path, `${path} ${reason}`)]
    })
  })
