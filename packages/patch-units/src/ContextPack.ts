/** Chooses the files that a model is shown. The same input always gives the same pack. */
import * as Baseline from "@coder/referee/Baseline"
import * as FileKinds from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import type { Executed } from "@coder/verifier/Check"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { Briefing, File } from "./Briefing.js"
import { pack } from "./internal/context/packing.js"
import { neededBytes } from "./internal/context/sizing.js"
import * as Survey from "./internal/context/survey.js"
import * as Tracing from "./internal/context/tracing.js"
import type { PatchUnit } from "./PatchUnit.js"
import { isForbidden } from "./Visibility.js"

/** Options of {@link build}. */
export interface Options extends Survey.Options {
  /** The most for all the files' text and the outline together. Default: 80,000. */
  readonly maxBytes?: number | undefined
  /** Use all of `maxBytes`, even where the failures or the unit's own files call for less. */
  readonly fill?: boolean | undefined
}

/** Files, the likeliest first. */
export interface ContextPack {
  readonly files: ReadonlyArray<File>
  /** Likely files for which there was no room at all. */
  readonly omitted: ReadonlyArray<string>
  /** See {@link Briefing.outline}. */
  readonly outline?: string | undefined
}

const MAX_BYTES = 80_000
/** Ranking says little about a handful of small files, so they are all shown. */
const SMALL_PROJECT_BYTES = 24_000
/** For the files of a unit that has a pack of its own. */
const UNIT_BYTES = 24_000

/** Whether the unit says what it is about: it has a pack of its own, and may not change whole trees of files. */
const isNarrow = ({ context_pack, allowed_files }: PatchUnit): boolean =>
  (context_pack?.files.length ?? 0) > 0 && !allowed_files.some((pattern) => Glob.normalize(pattern).includes("**"))

/**
 * Ranks definitions by the task's words, the failures' tracebacks, and what the failing tests use and ran, then fills
 * the budget with the best. Where failures locate the fault, it takes only the room that the likely places need. A unit
 * with a pack of its own is shown those files and the failing tests. Ignored, binary and secret files are never in a pack.
 */
export const build = (options: Options): Effect.Effect<ContextPack, VerifierError> =>
  Effect.gen(function* () {
    const { unit, maxBytes = MAX_BYTES } = options
    const { corpus, ranking, pinned } = yield* Survey.survey(options)
    const isSmall =
      ranking.main.reduce((sum, path) => sum + (corpus.texts.get(path)?.length ?? 0), 0) <= SMALL_PROJECT_BYTES
    const own = [...new Set(pinned.map(({ path }) => path))].filter((path) => corpus.texts.has(path))
    const isOwnOnly = unit !== undefined && own.length > 0 && isNarrow(unit)
    const isSized = options.fill !== true && ranking.isLocated
    const pieces = ranking.pieces.filter(({ span, isAside }) =>
      isOwnOnly ? own.includes(span.path) : !(isSized && isAside)
    )
    const least = isOwnOnly ? UNIT_BYTES : isSmall ? 1.5 * SMALL_PROJECT_BYTES : 0
    const needed = isSized ? neededBytes({ ...ranking, pieces }, corpus) : isOwnOnly ? 0 : maxBytes
    const { files, outline, omitted } = pack(corpus, ranking, {
      pieces,
      others: isOwnOnly ? own : isSmall || pieces.length === 0 ? ranking.main : [],
      maxBytes: options.fill === true ? maxBytes : Math.min(maxBytes, Math.max(least, needed))
    })
    return { files, omitted: [...corpus.unread, ...omitted], ...(outline !== "" && { outline }) }
  }).pipe(Effect.withSpan("ContextPack.build"))

/**
 * Runs up to ten red tests again, alone and in the sandbox, and gives the lines that they ran. It runs nothing where all
 * the source is shown anyway, where the runner cannot leave the other tests out, or in a language that cannot be traced.
 */
export const trace = (options: {
  readonly baseline: Baseline.Baseline
  readonly maxBytes?: number | undefined
}): Effect.Effect<ReadonlyArray<Executed>, VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const { baseline, maxBytes = MAX_BYTES } = options
    const files = yield* baseline.snapshot.files
    const sources = files.filter(({ path }) => FileKinds.isSource(path) && !FileKinds.belongsToTests(path))
    const fits = sources.reduce((sum, { bytes }) => sum + bytes, 0) <= Math.min(maxBytes, SMALL_PROJECT_BYTES)
    return fits ? [] : yield* Tracing.trace(baseline)
  }).pipe(Effect.withSpan("ContextPack.trace"))

const listed = (paths: ReadonlyArray<string>): string =>
  paths.slice(0, 4).join(", ") + (paths.length > 4 ? ` and ${paths.length - 4} less likely` : "")

/** What a proposer needs for a unit. It logs the files that had to be cut or left out. */
export const briefing = (options: {
  readonly unit: PatchUnit
  readonly baseline: Baseline.Baseline
  /** What the failing tests ran, from {@link trace}. */
  readonly executed?: ReadonlyArray<Executed> | undefined
  readonly maxBytes?: number | undefined
  /** See {@link Options.fill}. */
  readonly fill?: boolean | undefined
}): Effect.Effect<Briefing, VerifierError> =>
  Effect.gen(function* () {
    const { unit, baseline, executed, maxBytes, fill } = options
    // A fatal finding looks like a test that did not load, whose file is shown even if it is forbidden.
    const located = Baseline.located(baseline, (file) => !isForbidden(unit, file))
    const { files, omitted, outline } = yield* build({
      snapshot: baseline.snapshot,
      task: unit.goal,
      failures: located,
      unit,
      executed,
      maxBytes,
      fill
    })
    const cut = files.filter((file) => file.truncated).map((file) => file.path)
    if (cut.length > 0) yield* Effect.logInfo(`Shown to the model in excerpts: ${listed(cut)}`)
    if (omitted.length > 0) yield* Effect.logInfo(`Left out of the prompt: ${listed(omitted)}`)
    return { unit, files, outline, failures: located, executed, fill }
  })
