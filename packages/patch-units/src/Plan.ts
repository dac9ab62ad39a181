/** The versioned file format that `coder plan` prints and `coder fix --plan` reads. */
import * as Decode from "@coder/host/Decode"
import * as Either from "effect/Either"
import * as Predicate from "effect/Predicate"
import * as Schema from "effect/Schema"
import { checkVersion } from "./internal/version.js"
import * as PatchUnit from "./PatchUnit.js"

/** The shape of a plan. Use {@link decode} for what a user wrote. */
export const Plan = Schema.Struct({
  version: Schema.Literal(1),
  task: Schema.optional(Schema.String),
  units: Schema.Array(PatchUnit.PatchUnit)
})

/** Units that are carried out in order, each on top of the one before. */
export type Plan = typeof Plan.Type

const Envelope = Schema.Struct({
  version: Schema.optional(Schema.Unknown),
  task: Schema.optional(Schema.String),
  units: Schema.Array(Schema.Unknown)
})

const invalid = (problem: string): PatchUnit.UnitError =>
  new PatchUnit.UnitError({ reason: "invalid", message: `Invalid plan: ${problem}` })

const enveloped = (input: unknown): unknown => {
  if (Array.isArray(input)) return { units: input }
  return Predicate.hasProperty(input, "patch_id") ? { units: [input] } : input
}

/** Reads and validates parsed JSON: a plan, a bare list of units, or one unit. */
export const decode = (input: unknown): Either.Either<Plan, PatchUnit.UnitError> =>
  Either.gen(function* () {
    yield* Either.mapLeft(checkVersion(input), invalid)
    const envelope = yield* Either.mapLeft(Decode.decode(Envelope, enveloped(input)), invalid)
    if (envelope.units.length === 0) return yield* Either.left(invalid("it has no units"))
    const units = yield* Either.all(
      envelope.units.map((unit, index) =>
        Either.mapLeft(PatchUnit.decode(unit), (error) =>
          invalid(error.message.replace(/^Invalid unit/, `unit ${index + 1}`))
        )
      )
    )
    const ids = units.map((unit) => unit.patch_id)
    const repeated = ids.find((id, index) => ids.indexOf(id) !== index)
    if (repeated !== undefined) return yield* Either.left(invalid(`two units have the patch_id "${repeated}"`))
    return { version: 1, ...(envelope.task === undefined ? {} : { task: envelope.task }), units }
  })
