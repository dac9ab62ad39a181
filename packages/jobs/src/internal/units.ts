/** The units that a request for a fix comes to. */
import * as PatchUnit from "@coder/patch-units/PatchUnit"
import * as Planner from "@coder/patch-units/Planner"
import { withPython } from "@coder/verifier/unstable/Languages"
import * as Effect from "effect/Effect"
import type { Input } from "../Fix.js"
import type { JobError } from "../JobError.js"
import * as Errors from "../unstable/Errors.js"
import { type Argv, argvs } from "../unstable/Inputs.js"

type Job = typeof Input.Type

const tighter = (key: string, ...limits: ReadonlyArray<number | undefined>): Record<string, number> => {
  const given = limits.filter((limit) => limit !== undefined)
  return given.length === 0 ? {} : { [key]: Math.min(...given) }
}

const bound = (
  unit: PatchUnit.PatchUnit,
  given: ReadonlyArray<Argv>,
  job: Job
): Effect.Effect<PatchUnit.PatchUnit, JobError> => {
  const { allow = [], forbid = [] } = job
  const commands = [...unit.verification_commands, ...given].map((argv) => withPython(argv, job.python))
  if (commands.length === 0) {
    const subject = job.plan === undefined ? "there is" : `the unit ${unit.patch_id} has`
    return Errors.usage(
      `${subject} no command to check a patch with. Give --verify "pytest -q", or set verify.commands in coder.yaml.`
    )
  }
  return PatchUnit.decode({
    ...unit,
    allowed_files: job.plan === undefined && allow.length > 0 ? allow : [...unit.allowed_files, ...allow],
    forbidden_files: [...unit.forbidden_files, ...forbid],
    verification_commands: [...new Map(commands.map((argv) => [JSON.stringify(argv), argv])).values()],
    ...tighter("max_files_changed", unit.max_files_changed, job.maxFiles),
    ...tighter("max_lines_changed", unit.max_lines_changed, job.maxLines)
  }).pipe(Effect.mapError(({ message }) => Errors.usage(message)))
}

export const unitsOf = (job: Job): Effect.Effect<ReadonlyArray<PatchUnit.PatchUnit>, JobError> =>
  Effect.flatMap(argvs(job.commands), (given) => {
    const commands = given.map((argv) => withPython(argv, job.python))
    const units = job.plan?.units ?? [Planner.single({ task: job.task ?? "", commands })]
    return Effect.forEach(units, (unit) => bound(unit, given, job))
  })
