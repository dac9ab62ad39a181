/** Drafts of the tests for a change to a repository. */
import { option } from "@coder/host/Spelling"
import { decode, isText, listed, plainLines } from "@coder/host/Text"
import type { Budget } from "@coder/ladder/Budget"
import * as Drafts from "@coder/patch-units/Drafts"
import type { PatchUnit } from "@coder/patch-units/PatchUnit"
import * as Baseline from "@coder/referee/Baseline"
import type { Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import type { Delegates } from "../agent.js"
import type { Input } from "../fixInput.js"
import type { Search } from "../fixReport.js"
import { contextBytes, patchProposer } from "../patchProposer.js"
import { draftTests, type Frozen, type Subject, verdictOn } from "./drafting.js"
import { suspects } from "./report.js"

/** A test needs the names that it calls and a neighbour's style, and not every place that the fix may touch. */
const DRAFT_BYTES = 30_000

/** `text` with the byte order mark and line ends that the file had. */
const inFormOf = (bytes: Uint8Array | undefined, text: string): Uint8Array => {
  const old = Buffer.from(bytes ?? []).toString()
  return Buffer.from(
    (old.startsWith("\ufeff") ? "\ufeff" : "") + (old.includes("\r\n") ? text.replaceAll("\n", "\r\n") : text)
  )
}

export const draftPatch = (
  job: typeof Input.Type,
  delegates: Delegates,
  { unit, baseline }: { readonly unit: PatchUnit; readonly baseline: Baseline.Baseline }
): Effect.Effect<
  { readonly searches: ReadonlyArray<Search>; readonly frozen: Frozen<Drafts.Draft> | undefined },
  VerifierError,
  Budget | FileSystem
> =>
  Effect.gen(function* () {
    const { snapshot, timeout } = baseline
    const red = Baseline.failures(baseline).map(({ id }) => id)
    if (red.length > 0 && baseline.targets.length === 0) {
      yield* Effect.logWarning(
        `Red before any draft: ${listed(red, 1)}. ` +
          `The fix must mend that too, unless ${option("targets")} names the existing tests that must pass.`
      )
    }
    // An agent checks its draft before the search does.
    const judged = new Map<string, Either.Either<Drafts.Draft, string>>()
    const verify = (patch: Patch) =>
      Effect.gen(function* () {
        const outcome = judged.get(patch.diff) ?? (yield* Drafts.judge({ unit, baseline }, patch))
        judged.set(patch.diff, outcome)
        return verdictOn(Either.isLeft(outcome) ? outcome.left : undefined)
      })
    const opened = (patch: Patch) =>
      Effect.gen(function* () {
        const patched = patch.diff === "" ? snapshot : yield* snapshot.patched(patch.diff)
        return { patched, files: yield* patched.read(patch.changes.map(({ path }) => path)) }
      })

    yield* Effect.logInfo("Drafting tests.")
    const maxBytes = job.contextBytes ?? Math.min(contextBytes(job, delegates) ?? Infinity, DRAFT_BYTES)
    const briefing = yield* Drafts.briefing(unit, baseline, maxBytes)
    const verifier = { verify, fingerprint: ({ diff }: Patch) => diff }
    const subject: Subject<Patch> = {
      task: unit.goal,
      proposer: patchProposer(job, delegates.model, { snapshot, briefing, maxBytes, verifier, timeout }),
      verifier,
      show: (patch) =>
        Effect.map(opened(patch), ({ files }) => ({
          text: patch.diff,
          files: new Map(
            [...files].flatMap(([path, bytes]) => (isText(bytes) ? [[path, plainLines(decode(bytes))]] : []))
          )
        })),
      edited: (patch, texts) =>
        Effect.gen(function* () {
          const { patched, files } = yield* opened(patch)
          const edits = new Map([...texts].map(([path, text]) => [path, inFormOf(files.get(path), text)]))
          return yield* snapshot.diff(yield* patched.edited(edits))
        })
    }
    const { searches, frozen } = yield* draftTests(subject, job.acceptDrafts === true)
    const draft = frozen && judged.get(frozen.tests.diff)
    return {
      searches,
      frozen: frozen && draft && Either.isRight(draft) ? { ...frozen, tests: draft.right } : undefined
    }
  })

export const patchSuspects = (
  searches: ReadonlyArray<Search>,
  { results }: Baseline.Baseline,
  { red }: Drafts.Draft
): ReadonlyArray<string> => {
  const given = new Set(results.flatMap(({ tests }) => tests ?? []).map(({ id }) => id))
  return suspects(searches, {
    isDrafted: (id) => !given.has(id),
    before: red.map(({ id, message = "" }) => ({ id, message }))
  })
}
