/** Tells the part of a change that tests from the part that is tested, and joins one version of each. */
import * as Every from "@coder/syntax/EveryLanguage"
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import * as Manifests from "@coder/syntax/Manifests"
import { unwrap } from "@coder/syntax/Scripts"
import type { Result } from "@coder/verifier/Check"
import { withFilesOf } from "@coder/verifier/Commits"
import type { Change, Patch } from "@coder/verifier/Patch"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import { protectedFiles } from "./internal/indirect.js"
import { checkers, productData } from "./internal/product.js"
import { namedByTests } from "./TestData.js"

/** A version of the project, and what the commands said about it. */
export interface Version {
  readonly snapshot: Snapshot
  readonly results: ReadonlyArray<Result>
}

/** The changed paths, by their part in the checks. */
export interface Sides {
  /** Tests with their data, helpers and set-up, and the scripts that the commands run. */
  readonly tests: ReadonlyArray<string>
  /** Those of `tests` that steer the run: its scripts, hooks and set-up files. */
  readonly steering: ReadonlyArray<string>
  /** Other build and runner configuration. */
  readonly config: ReadonlyArray<string>
  /** The product: its source, which may hold inline tests and doctests, and the data that this reads. */
  readonly code: ReadonlyArray<string>
  /** The rest, such as documents, and data that the product is not seen to read. */
  readonly other: ReadonlyArray<string>
}

/** The files such as a Makefile in which the very lines that a command runs have changed. */
const changedLaunchers = (base: Version, changed: Snapshot): Effect.Effect<ReadonlyArray<string>, VerifierError> =>
  Effect.gen(function* () {
    const uses = base.results.flatMap(({ argv }) => {
      const [program = "", ...args] = unwrap(argv)
      return Every.commands.flatMap(({ launcher }) =>
        launcher?.programs.test(program) === true ? launcher.files.map((file) => ({ launcher, file, args })) : []
      )
    })
    const files = uses.map(({ file }) => file)
    const texts = [yield* readText(base.snapshot, files), yield* readText(changed, files)]
    return uses.flatMap(({ launcher, file, args }) => {
      const [before, after] = texts.map((text) => launcher.lines(text.get(file) ?? "", args).join("\n"))
      return before === "" || before === after ? [] : [file]
    })
  })

const rulesOf = (path: string): Languages.ContentRules => Languages.ofPath(path)?.rules.content ?? {}

/** The files that are tests only because another file declares them so. */
const testModules = (snapshot: Snapshot, paths: ReadonlyArray<string>): Effect.Effect<Array<string>, VerifierError> => {
  const relatedTo = (path: string): ReadonlyArray<string> => rulesOf(path).related?.(path) ?? []
  return Effect.map(readText(snapshot, paths.flatMap(relatedTo)), (texts) =>
    paths.filter((path) =>
      rulesOf(path).isTestModule?.(path, new Map([...texts].filter(([other]) => relatedTo(path).includes(other))))
    )
  )
}

/** Sorts the paths of the patch from `base` to `changed`. What existed is sorted by what the base says of it. */
export const sidesOf = (base: Version, changed: Version, patch: Patch): Effect.Effect<Sides, VerifierError> =>
  Effect.gen(function* () {
    const pathsOf = (keep: (change: Change) => boolean) => patch.changes.filter(keep).map(({ path }) => path)
    const [added, old] = [pathsOf(({ status }) => status === "added"), pathsOf(({ status }) => status !== "added")]
    const reachedBefore = yield* protectedFiles(base.snapshot, base.results)
    const reachedNow = yield* protectedFiles(changed.snapshot, changed.results)
    const reached = [...old.filter((path) => reachedBefore.has(path)), ...added.filter((path) => reachedNow.has(path))]
    const withTests = new Set(
      [...base.results, ...changed.results].flatMap(({ tests }) => tests?.map(({ file }) => file))
    )
    const steering = new Set([
      ...reached.filter((path) => !withTests.has(path) && !FileKinds.isTestFile(path)),
      ...pathsOf(({ path }) => FileKinds.isFixture(path) && FileKinds.isRunnerConfig(path)),
      ...added.filter(FileKinds.shadowsRunner),
      ...(yield* changedLaunchers(base, changed.snapshot))
    ])
    const tests = new Set([
      ...steering,
      ...reached,
      ...pathsOf(({ path }) => FileKinds.belongsToTests(path) || FileKinds.isFixture(path)),
      ...(yield* namedByTests(base.snapshot, patch)).flatMap(({ path, holdsCases }) => (holdsCases ? [path] : [])),
      ...(yield* testModules(base.snapshot, old)),
      ...(yield* testModules(changed.snapshot, added))
    ])
    const isLeft = (path: string): boolean => !tests.has(path) && !FileKinds.isRunnerConfig(path)
    const sources = pathsOf(({ path }) => isLeft(path) && FileKinds.isSource(path))
    for (const path of yield* checkers(base.snapshot, changed.snapshot, sources)) tests.add(path)
    // A document whose examples are run is held to their base form, as source with doctests is.
    const data = old.filter((path) => isLeft(path) && !FileKinds.isSource(path) && !withTests.has(path))
    const ofProduct = yield* productData(changed.snapshot, data, [...reachedNow.keys()])
    const other = data.filter((path) => !ofProduct.includes(path))
    return {
      tests: [...tests],
      steering: [...steering],
      config: pathsOf(({ path }) => !tests.has(path) && FileKinds.isRunnerConfig(path)),
      code: pathsOf(({ path }) => isLeft(path) && !other.includes(path)),
      other
    }
  })

const sharedStart = (a: string, b: string): number => {
  let length = 0
  while (length < a.length && a[length] === b[length]) length++
  return length
}

/** `source`, with each example that only `other` has in the place of the most similar one that only `source` has. */
const withExamplesOf = (source: string, other: string, pattern: RegExp): string => {
  const only = (text: string, rest: string): Array<string> => {
    const shared = new Set<string>(rest.match(pattern))
    return (text.match(pattern) ?? []).filter((example) => !shared.has(example))
  }
  const spare = only(source, other)
  const swaps = new Map<string | undefined, string>()
  for (const wanted of only(other, source)) {
    swaps.set(spare.sort((a, b) => sharedStart(b, wanted) - sharedStart(a, wanted)).shift(), wanted)
  }
  return source.replace(pattern, (example) => swaps.get(example) ?? example)
}

const withInnerTestsOf = (path: string, source: string, other: string, results: ReadonlyArray<Result>): string => {
  const language = Languages.ofPath(path)
  // A file in no language, such as a README, can be run as doctests too.
  return (language === undefined ? Object.values(Languages.all) : [language]).reduce(
    (text, { rules: { content } }) =>
      content.doctests?.areRun(path, results) === true ? withExamplesOf(text, other, content.doctests.examples) : text,
    rulesOf(path).withTestsOf?.(source, other) ?? source
  )
}

/** The code of one version with the tests of another, inline tests and doctests included. */
export const withTestsOf = (code: Snapshot, tests: Version, sides: Sides): Effect.Effect<Snapshot, VerifierError> =>
  Effect.gen(function* () {
    const joined = yield* withFilesOf(code, tests.snapshot, sides.tests)
    const theirs = yield* readText(tests.snapshot, sides.code)
    const edits = [...(yield* readText(code, sides.code))].flatMap(([path, source]) => {
      const other = theirs.get(path)
      const text = other === undefined ? source : withInnerTestsOf(path, source, other, tests.results)
      return text === source ? [] : [[path, Buffer.from(text)] as const]
    })
    return edits.length === 0 ? joined : yield* joined.edited(new Map(edits))
  })

/**
 * The change with all but the product taken back. Data that it only adds stays, as a new golden file does, and so does what
 * a manifest says the product needs.
 */
export const withChecksOf = (
  changed: Snapshot,
  base: Version,
  sides: Sides,
  patch: Patch
): Effect.Effect<Snapshot, VerifierError> =>
  Effect.gen(function* () {
    const added = new Set(patch.changes.flatMap(({ path, status }) => (status === "added" ? [path] : [])))
    const isNewData = (path: string): boolean =>
      added.has(path) && !FileKinds.isSource(path) && !sides.steering.includes(path) && !FileKinds.isRunnerConfig(path)
    const back = [...sides.tests.filter((path) => !isNewData(path)), ...sides.config, ...sides.other]
    const configs = back.filter(FileKinds.isRunnerConfig)
    const before = yield* readText(base.snapshot, configs)
    const manifests = [...(yield* readText(changed, configs))].flatMap(([path, now]) => {
      const text = Manifests.withChecksOf(path, now, before.get(path) ?? "")
      return text === undefined ? [] : [{ path, text, isSame: text === now }]
    })
    const whole = back.filter((path) => !manifests.some((one) => one.path === path))
    const joined = yield* withTestsOf(changed, base, { ...sides, tests: whole })
    const edits = manifests.flatMap(({ path, text, isSame }) => (isSame ? [] : [[path, Buffer.from(text)] as const]))
    return edits.length === 0 ? joined : yield* joined.edited(new Map(edits))
  })
