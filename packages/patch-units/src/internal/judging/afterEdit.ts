/** Formatters, generators and lock files: the user's commands that finish a candidate's edits. */
import { option } from "@coder/host/Spelling"
import { configError } from "@coder/host/VerifierError"
import type { Baseline } from "@coder/referee/Baseline"
import { type Objection, objection } from "@coder/referee/Objection"
import { isManifest } from "@coder/syntax/Manifests"
import * as Check from "@coder/verifier/Check"
import * as Checks from "@coder/verifier/Checks"
import { withFilesOf } from "@coder/verifier/Commits"
import type { Change, Patch } from "@coder/verifier/Patch"
import type { VerifierError } from "@coder/verifier/Verifier"
import type { Snapshot } from "@coder/verifier/Workspace"
import { World } from "@coder/verifier/World"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type { PatchUnit } from "../../PatchUnit.js"
import * as Policy from "../../Policy.js"

type Commands = ReadonlyArray<ReadonlyArray<string>>
type Running<A> = Effect.Effect<A, VerifierError, FileSystem>

/** The services are there, but no build goes first, since that may need what the commands make. */
const run = (snapshot: Snapshot, commands: Commands, timeout: Duration.DurationInput) =>
  Effect.gen(function* () {
    const world = { ...(yield* World), setup: [] }
    const stopAfter = ({ exitCode }: Check.Result) => exitCode !== 0
    const { copy, results } = yield* Checks.run(snapshot, { commands, timeout, stopAfter }).pipe(
      Effect.provideService(World, world)
    )
    return { snapshot: yield* copy.snapshot, failure: results.find(stopAfter) }
  }).pipe(Effect.scoped)

const CANNOT_START = new Set(["missing-program", "not-executable", "bad-arguments"])
const NO_NETWORK = "it has no network, and wants a dependency that must be fetched first"

/** Fails if a command cannot start. It may well fail on code that is yet to be mended, or want a module that is to go. */
export const ensureWorks = (
  units: ReadonlyArray<PatchUnit>,
  { snapshot, timeout }: Pick<Baseline, "snapshot" | "timeout">
): Running<void> =>
  Effect.gen(function* () {
    const commands = Arr.dedupeWith(
      units.flatMap(({ after_edit = [] }) => after_edit),
      (a, b) => Check.display(a) === Check.display(b)
    )
    for (const argv of commands) {
      const { failure } = yield* run(snapshot, [argv], timeout)
      if (failure === undefined) continue
      const name = `${option("afterEdit")} ${Check.display(argv)}`
      if (CANNOT_START.has(failure.breakage ?? "")) return yield* configError(`${name} cannot work: ${failure.broken}`)
      const why = failure.broken ?? failure.output.trim().split("\n").at(-1)
      yield* Effect.logWarning(`${name} fails before any change, and must succeed after the edits: ${why}`)
    }
  })

export interface Finished {
  readonly patched: Snapshot
  readonly objections: ReadonlyArray<Objection>
}

export interface Options {
  readonly unit: PatchUnit
  readonly baseline: Baseline
  /** Only the files that the edits changed take what the commands did to them. */
  readonly editedOnly?: boolean | undefined
}

/**
 * Runs the unit's commands on the edited snapshot. What they change is held to the unit's paths, except for manifests
 * and lock files. A refused change that they make with no edits too, as a formatter does to an untidy test, is left out.
 */
export const finish = ({ unit, baseline, editedOnly }: Options, edits: Patch, edited: Snapshot): Running<Finished> =>
  Effect.gen(function* () {
    const { after_edit: commands = [] } = unit
    if (commands.length === 0) return { patched: edited, objections: [] }
    const { snapshot, failure } = yield* run(edited, commands, baseline.timeout)
    if (failure !== undefined) {
      const cause = failure.breakage === "missing-dependency" ? `${NO_NETWORK}: ${failure.broken}\n` : ""
      const objections = [objection("command-failed", Check.display(failure.argv), cause + Check.ending(failure))]
      return { patched: edited, objections: editedOnly === true ? [] : objections }
    }
    const own = edits.changes.map(({ path }) => path)
    if (editedOnly === true) return { patched: yield* withFilesOf(edited, snapshot, own), objections: [] }

    const isFree = ({ path, newMode }: Change): boolean =>
      newMode?.startsWith("100") === true &&
      (own.includes(path) || (isManifest(path) && Policy.prohibition(unit, path) === undefined))
    const unlimited = { ...unit, max_lines_changed: undefined }
    const { changes } = yield* edited.diff(snapshot)
    const refused = changes.flatMap((change) => (isFree(change) ? [] : (Policy.judgeChange(unlimited, change) ?? [])))
    if (refused.length === 0) return { patched: snapshot, objections: [] }

    const unedited = yield* run(baseline.snapshot, commands, baseline.timeout)
    const caused = new Set((yield* unedited.snapshot.diff(snapshot)).changes.map(({ path }) => path))
    const objections = refused
      .filter(({ id }) => caused.has(id))
      .map((one) => ({ ...one, message: `${one.message}. A command that runs after the edits changed it` }))
    const kept = changes.map(({ path }) => path).filter((path) => !refused.some(({ id }) => id === path))
    return { patched: yield* withFilesOf(edited, snapshot, kept), objections }
  })
