/** The units that a request for a fix comes to. */
import { option } from "@coder/host/Spelling"
import * as PatchUnit from "@coder/patch-units/PatchUnit"
import * as Planner from "@coder/patch-units/Planner"
import { keepingTests } from "@coder/patch-units/Policy"
import { belongsToTests, isDocument } from "@coder/syntax/FileKinds"
import { isGlob } from "@coder/syntax/Glob"
import { scriptsOf } from "@coder/syntax/Scripts"
import type { VerifierError } from "@coder/verifier/Verifier"
import { withPython } from "@coder/verifier/WithPython"
import type { Snapshot } from "@coder/verifier/Workspace"
import * as Effect from "effect/Effect"
import * as Errors from "../Errors.js"
import { type Argv, argvs } from "../Inputs.js"
import type { JobError } from "../JobError.js"
import { defaultCommand } from "./defaultCommand.js"
import type { Input } from "./fixInput.js"

type Job = typeof Input.Type

const tighter = (key: string, ...limits: ReadonlyArray<number | undefined>): Record<string, number> => {
  const given = limits.filter((limit) => limit !== undefined)
  return given.length === 0 ? {} : { [key]: Math.min(...given) }
}

/** A unit that does not say what it is for is told by the files that it may change. */
const kindOf = ({ kind, allowed_files: allowed }: PatchUnit.PatchUnit): NonNullable<PatchUnit.PatchUnit["kind"]> => {
  if (kind !== undefined) return kind
  // To name a test exactly is to ask for it to be changed, which no draft does.
  if (allowed.every((pattern) => isGlob(pattern) && belongsToTests(pattern))) return "tests"
  return allowed.every((pattern) => isDocument(pattern) || isDocument(`${pattern}/`)) ? "docs" : "code"
}

/** Documentation cannot mend a red check, so it leaves those to any code that follows. */
const withKinds = (units: ReadonlyArray<PatchUnit.PatchUnit>): ReadonlyArray<PatchUnit.PatchUnit> => {
  const lastCode = units.findLastIndex((unit) => kindOf(unit) === "code")
  return units.map((unit, index) => ({
    ...(kindOf(unit) === "docs" && index < lastCode && { partial: true }),
    ...unit,
    kind: kindOf(unit)
  }))
}

/** The planner may have named a script that these commands run. Only the user's naming it lifts its protection. */
const protecting = (commands: ReadonlyArray<Argv>, unit: PatchUnit.PatchUnit): PatchUnit.PatchUnit => {
  if (unit.kind === undefined) return unit
  const scripts = scriptsOf(commands)
  return { ...unit, allowed_files: unit.allowed_files.map((path) => (scripts.has(path) ? keepingTests(path) : path)) }
}

const bound = (
  unit: PatchUnit.PatchUnit,
  given: { readonly commands: ReadonlyArray<Argv>; readonly afterEdit: ReadonlyArray<Argv> },
  job: Job
): Effect.Effect<PatchUnit.PatchUnit, JobError> => {
  const { allow = [], forbid = [], allowTests = [] } = job
  const commands = [...unit.verification_commands, ...given.commands].map((argv) => withPython(argv, job.python))
  return PatchUnit.decode({
    ...unit,
    allowed_files: job.plan === undefined && allow.length > 0 ? allow : [...unit.allowed_files, ...allow],
    ...(allowTests.length > 0 && { allowed_tests: [...(unit.allowed_tests ?? []), ...allowTests] }),
    ...(given.afterEdit.length > 0 && {
      after_edit: [...(unit.after_edit ?? []), ...given.afterEdit.map((argv) => withPython(argv, job.python))]
    }),
    forbidden_files: [...unit.forbidden_files, ...forbid],
    verification_commands: [...new Map(commands.map((argv) => [JSON.stringify(argv), argv])).values()],
    ...tighter("max_files_changed", unit.max_files_changed, job.maxFiles),
    ...tighter("max_lines_changed", unit.max_lines_changed, job.maxLines)
  }).pipe(Effect.mapError(({ message }) => Errors.usage(message)))
}

export const unitsOf = (
  job: Job,
  snapshot: Snapshot
): Effect.Effect<ReadonlyArray<PatchUnit.PatchUnit>, JobError | VerifierError> =>
  Effect.gen(function* () {
    const given = yield* argvs(job.commands)
    const bare = job.plan?.units.find((unit) => unit.verification_commands.length === 0)
    const refuse = (likely: string) =>
      Errors.usage(
        `${bare === undefined ? "there is" : `the unit ${bare.patch_id} has`} no command to check a patch with.${likely} ` +
          `Give ${option("commands")} "pytest -q", or set verify.commands in coder.yaml.`
      )
    const isLacking = given.length === 0 && (job.plan === undefined || bare !== undefined)
    const fallback = isLacking ? [yield* defaultCommand(snapshot, refuse)] : given
    const commands = fallback.map((argv) => withPython(argv, job.python))
    const afterEdit = yield* argvs(job.afterEdit ?? [])
    const units = job.plan
      ? withKinds(job.plan.units.map((unit) => protecting([...given, ...afterEdit], unit)))
      : [Planner.single({ task: job.task ?? "", commands })]
    return yield* Effect.forEach(units, (unit) =>
      bound(unit, { commands: unit.verification_commands.length === 0 ? fallback : given, afterEdit }, job)
    )
  })
