/** Chooses the files that a model is shown. The same input always gives the same pack. */
import type { Failure } from "@coder/verifier/Verdict"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import { partition } from "effect/Array"
import * as Effect from "effect/Effect"
import * as Baseline from "./Baseline.js"
import type { Briefing, File } from "./Briefing.js"
import * as Corpus from "./internal/context/corpus.js"
import { excerpt } from "./internal/context/excerpt.js"
import { rank, type Ranked } from "./internal/context/ranking.js"
import * as FileKinds from "./internal/fileKinds.js"
import * as Glob from "./internal/glob.js"
import { testsOf } from "./internal/judging/runs.js"
import type { PatchUnit } from "./PatchUnit.js"

/** Options of {@link build}. */
export interface Options {
  readonly snapshot: Snapshot
  readonly task: string
  /** What fails now. `file` is the file or package folder that holds the test, if known. */
  readonly failures?: ReadonlyArray<Failure & { readonly file?: string | undefined }> | undefined
  /** Its context pack and the files that it names rank high. What it forbids is not read, unless a failing test is there. */
  readonly unit?: PatchUnit | undefined
  /** For all the files' text together. Default: 80,000. */
  readonly maxBytes?: number | undefined
}

/** Files, the likeliest first. */
export interface ContextPack {
  readonly files: ReadonlyArray<File>
  /** Likely files for which there was no room at all. */
  readonly omitted: ReadonlyArray<string>
  /** See {@link Briefing.outline}. */
  readonly outline?: string | undefined
}

const MAX_FAILURES = 20
const MAX_TASK_LENGTH = 20_000
const MAX_FILES = 24
const MIN_EXCERPT = 600
/** A file that scores under this share of the best one is left out. */
const MIN_SHARE = 0.04
/** Ranking says little about a handful of small files, so they are all shown. */
const SMALL_PROJECT_BYTES = 24_000

/** Every file gets a little before the likeliest get more, so that a large one cannot crowd out the rest. */
const allot = (
  ranked: ReadonlyArray<Ranked>,
  sizeOf: (path: string) => number,
  maxBytes: number
): ReadonlyMap<string, number> => {
  const allotted = new Map<string, number>()
  let room = maxBytes
  const raise = (path: string, share: number): void => {
    const has = allotted.get(path) ?? 0
    const bytes = Math.min(sizeOf(path), Math.max(MIN_EXCERPT, Math.floor(maxBytes * share)), has + room)
    if (bytes < Math.max(has, Math.min(sizeOf(path), MIN_EXCERPT))) return
    allotted.set(path, bytes)
    room -= bytes - has
  }
  const paths = ranked.map(({ path }) => path)
  const [sources, tests] = partition(paths, FileKinds.belongsToTests)
  for (const path of paths.slice(0, 4)) raise(path, 0.08)
  for (const path of paths) raise(path, 0.02)
  for (const [place, path] of sources.entries()) raise(path, 0.5 / (place + 1) ** 1.5)
  for (const path of [...sources, ...tests]) raise(path, 1)
  return allotted
}

/**
 * Ranks files by the failures' tracebacks, the failing tests' imports and names, and the task's words, then fills the
 * budget. A file that is too large is cut to excerpts. Ignored, binary and secret files are never in a pack.
 */
export const build = (options: Options): Effect.Effect<ContextPack, VerifierError> =>
  Effect.gen(function* () {
    const { snapshot, unit, maxBytes = 80_000 } = options
    const task = options.task.slice(0, MAX_TASK_LENGTH)
    const failures = (options.failures ?? []).slice(0, MAX_FAILURES)
    const pinned = [
      ...(unit?.context_pack?.files ?? []),
      ...(unit?.allowed_files ?? []).map((path) => ({ path: Glob.normalize(path), reason: "named by the unit" }))
    ]
    const testFiles = failures.flatMap((failure) => failure.file ?? [])
    const forbidden = unit?.forbidden_files.filter((pattern) => !FileKinds.SECRET_GLOBS.includes(pattern)) ?? []
    const corpus = yield* Corpus.load(snapshot, {
      clues: [task, ...failures.flatMap(({ id, message }) => [id, message]), ...pinned.map(({ path }) => path)].join(
        "\n"
      ),
      near: [...testFiles, ...pinned.map(({ path }) => path)],
      hidden: (path) => !testFiles.includes(path) && forbidden.some((pattern) => Glob.forbids(pattern, path))
    })
    const sizeOf = (path: string): number => Buffer.byteLength(corpus.texts.get(path) ?? "")

    const scored = rank(corpus, { task, failures, pinned })
    const best = scored.find(({ path }) => !FileKinds.belongsToTests(path))?.score ?? 0
    const likely = scored.filter(({ score }) => score >= best * MIN_SHARE)
    const sources = [...corpus.texts.keys()].filter(
      (path) => FileKinds.isSource(path) && !FileKinds.belongsToTests(path)
    )
    const isSmall = sources.reduce((sum, path) => sum + sizeOf(path), 0) <= SMALL_PROJECT_BYTES
    const others = (isSmall || likely.length === 0 ? sources : [])
      .filter((path) => !likely.some((file) => file.path === path))
      .map((path) => ({ path, score: 0, reason: "a source file of the project", focus: [] }))
    // A failure that many test files share must leave room for the code.
    const spareTests = new Set(likely.filter(({ path }) => FileKinds.belongsToTests(path)).slice(5))
    const ranked = [...likely.filter((file) => !spareTests.has(file)), ...others].slice(0, MAX_FILES)

    const allotted = allot(ranked, sizeOf, maxBytes)
    const files = ranked.flatMap(({ path, reason, focus }): ReadonlyArray<File> => {
      const bytes = allotted.get(path)
      if (bytes === undefined) return []
      const truncated = bytes < sizeOf(path)
      const content = truncated ? excerpt(corpus.lines(path), focus, bytes) : (corpus.texts.get(path) ?? "")
      return truncated && content === "" ? [] : [{ path, reason, content, truncated }]
    })
    const left = ranked.map(({ path }) => path).filter((path) => !files.some((file) => file.path === path))
    return { files, omitted: [...corpus.unread, ...left] }
  }).pipe(Effect.withSpan("ContextPack.build"))

const listed = (paths: ReadonlyArray<string>): string =>
  paths.slice(0, 4).join(", ") + (paths.length > 4 ? ` and ${paths.length - 4} less likely` : "")

/** What a proposer needs for a unit. It logs the files that had to be cut or left out. */
export const briefing = (options: {
  readonly unit: PatchUnit
  readonly baseline: Baseline.Baseline
  readonly maxBytes?: number | undefined
}): Effect.Effect<Briefing, VerifierError> =>
  Effect.gen(function* () {
    const { unit, baseline, maxBytes } = options
    const failures = Baseline.failures(baseline)
    const homes = new Map(testsOf(baseline.results).map((test) => [test.id, test.file]))
    const located = failures.map((failure) => ({ ...failure, file: homes.get(failure.id) }))
    const { files, omitted, outline } = yield* build({
      snapshot: baseline.snapshot,
      task: unit.goal,
      failures: located,
      unit,
      maxBytes
    })
    const cut = files.filter((file) => file.truncated).map((file) => file.path)
    if (cut.length > 0) yield* Effect.logInfo(`Shown to the model in excerpts: ${listed(cut)}`)
    if (omitted.length > 0) yield* Effect.logInfo(`No room to show the model: ${listed(omitted)}`)
    return { unit, files, outline, failures }
  })
