/** Observes what a candidate really changes, and holds that to the policy. No check is run. */
import type { Baseline } from "@coder/referee/Baseline"
import * as ContentRules from "@coder/referee/ContentRules"
import { type Objection, refusal } from "@coder/referee/Objection"
import { namedByTests } from "@coder/referee/TestData"
import { belongsToTests } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import * as Patch from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import { mayExtend, onlyAdds } from "../../AddedTests.js"
import type { PatchUnit } from "../../PatchUnit.js"
import * as Policy from "../../Policy.js"
import { protection } from "../protection.js"
import * as AfterEdit from "./afterEdit.js"
import * as Frozen from "./frozen.js"

interface Options extends AfterEdit.Options {
  readonly alsoProtect?: Baseline | undefined
  readonly frozen?: Frozen.Frozen | undefined
}

export interface Inspection {
  /** The candidate's own edits, where the commands that ran after them added to `patch`. */
  readonly edits?: Patch.Patch | undefined
  readonly patch: Patch.Patch
  readonly patched: Snapshot
  readonly objections: ReadonlyArray<Objection>
  readonly warnings: ReadonlyArray<string>
}

/** The existing test files to which the patch only adds tests. */
const extendedTests = (unit: PatchUnit, base: Snapshot, patched: Snapshot, { changes }: Patch.Patch) =>
  Effect.gen(function* () {
    const paths = changes
      .filter(({ path, oldMode, newMode }) => oldMode === newMode && belongsToTests(path))
      .map(({ path }) => path)
    const [before, after] = [yield* readText(base, paths), yield* readText(patched, paths)]
    const isExtended = ([path, old]: readonly [string, string]): boolean =>
      mayExtend(unit, path, old) && onlyAdds(path, old, after.get(path) ?? "")
    return new Set([...before].filter(isExtended).map(([path]) => path))
  })

const inspectEdits = (options: Options, candidate: Patch.Patch): Effect.Effect<Inspection, VerifierError> =>
  Effect.gen(function* () {
    const { unit, baseline, alsoProtect } = options
    const base = baseline.snapshot
    const applied =
      candidate.diff.trim() === "" ? Either.right(base) : yield* Effect.either(base.patched(candidate.diff))
    if (Either.isLeft(applied)) {
      if (applied.left.reason !== "conflict") return yield* applied.left
      const objections = [refusal("conflict", "conflict", applied.left.message)]
      return { patch: Patch.empty, patched: base, objections, warnings: [] }
    }
    const patched = applied.right
    const patch = yield* base.diff(patched)
    const extended = yield* extendedTests(unit, base, patched, patch)
    const stands = ({ id, repair }: Objection): boolean => repair.kind !== "protected-file" || !extended.has(id)
    const byPath = Policy.objections(unit, patch).filter(stands)
    if (byPath.length > 0) return { patch, patched, objections: byPath, warnings: [] }

    const results = [...baseline.results, ...(alsoProtect?.results ?? [])]
    const [settings, cases] = Arr.partition(yield* namedByTests(base, patch), ({ holdsCases }) => holdsCases)
    const isNamed = (path: string): boolean => Glob.names(unit.allowed_files, path)
    const isOpened = (path: string): boolean => isNamed(path) || Policy.mayChangeTests(unit, path)
    const byContent = (lifts?: typeof isOpened) =>
      Effect.map(ContentRules.objections({ ...baseline, results }, patched, patch, lifts), (found) => [
        ...found,
        ...cases
          .filter(({ path }) => lifts?.(path) !== true)
          .map(({ path, test }) => refusal("protected-file", path, `${path} is protected: it is data of ${test}`))
      ])
    const all = yield* byContent()
    const left = all.some(({ id }) => isOpened(id)) ? yield* byContent(isOpened) : all
    const opened = patch.changes.filter(
      ({ path, status }) =>
        isNamed(path) &&
        (protection(unit, path, { exists: status !== "added" }) !== undefined || all.some(({ id }) => id === path))
    )
    return {
      patch,
      patched,
      objections: [...left.filter(stands), ...(yield* Frozen.ofEdits(options.frozen, patch, patched))],
      warnings: [
        ...settings.map(
          ({ path, test }) => `The patch changes ${path}, which ${test} names. Check that it is not the test's own data`
        ),
        ...opened.map(({ path }) => `The patch changes tests or their set-up in ${path}, which was allowed by name`)
      ]
    }
  })

export const inspect = (
  options: Options,
  candidate: Patch.Patch
): Effect.Effect<Inspection, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const found = yield* inspectEdits(options, candidate)
    if (found.objections.length > 0) return found
    const { patched, objections } = yield* AfterEdit.finish(options, found.patch, found.patched)
    if (patched.tree === found.patched.tree) return { ...found, objections }
    const patch = yield* options.baseline.snapshot.diff(patched)
    const undone = patch.changes.length === 0 ? Policy.objections(options.unit, patch) : []
    return { ...found, edits: found.patch, patch, patched, objections: [...objections, ...undone] }
  })
