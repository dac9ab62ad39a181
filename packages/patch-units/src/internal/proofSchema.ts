import * as Schema from "effect/Schema"
import { PatchUnit } from "../PatchUnit.js"

const Strings = Schema.Array(Schema.String)
const Amount = Schema.NullOr(Schema.Number)
const Counts = Schema.NullOr(Schema.Struct({ passed: Schema.Number, failed: Schema.Number, skipped: Schema.Number }))

const Concern = Schema.Struct({ kind: Schema.String, file: Schema.String, line: Schema.Number, message: Schema.String })
const Concerns = Schema.Array(Concern)
const Form = Schema.optional(Schema.String)
const Items = Schema.Array(Schema.Struct({ id: Schema.String, ...Concern.fields, before: Form, after: Form }))

const Command = Schema.Struct({
  argv: Strings,
  /** Null when it was judged by its exit code alone. */
  runner: Schema.NullOr(Schema.String),
  exit_code_before: Amount,
  /** Null when it did not run with the patch. */
  exit_code: Amount,
  tests_before: Counts,
  tests_after: Counts
})

const Spend = Schema.Struct({
  generations: Schema.Number,
  input_tokens: Amount,
  output_tokens: Amount,
  cost_usd: Amount
})

const Unit = Schema.Struct({
  patch_id: Schema.String,
  status: Schema.String,
  files: Strings,
  commands: Schema.Array(Command),
  red_to_green: Strings,
  acceptance_criteria: Schema.Array(
    Schema.Struct({ criterion: Schema.String, status: Schema.Literal("checked", "unchecked") })
  ),
  repair: Schema.NullOr(
    Schema.Struct({ kind: Schema.String, id: Schema.String, message: Schema.String, instruction: Schema.String })
  ),
  warnings: Strings,
  concerns: Schema.optional(Concerns),
  spend: Spend,
  unit: PatchUnit,
  /** This unit's own diff, on top of those before it. */
  patch: Schema.String,
  /** The same before the unit's `after_edit` commands, if they added to it. A rerun runs them again. */
  edits: Schema.optional(Schema.String)
})

export const ProofSchema = Schema.Struct({
  version: Schema.Literal(1),
  status: Schema.String,
  note: Schema.String,
  base_tree: Schema.String,
  patched_tree: Schema.String,
  patch_sha256: Schema.String,
  isolation: Schema.NullOr(Schema.String),
  targets: Strings,
  refactor: Schema.Boolean,
  /** Present when a concern failed a candidate. It does so on a rerun too. */
  strict: Schema.optional(Schema.Boolean),
  /** Those of all the units. The first release wrote none. */
  concerns: Schema.optional(Concerns),
  /** The review items that were left open, and those that the user accepted. A rerun takes neither on trust. */
  review: Schema.optional(Items),
  accepted: Schema.optional(Items),
  /** Present if a model drafted the tests. The units' patches go on top of theirs, and "before" is the base with them. */
  drafted: Schema.optional(Schema.Struct({ patch: Schema.String, accepted: Schema.Boolean })),
  /** Every unit's commands, on the base and at the end. */
  commands: Schema.Array(Command),
  red_to_green: Strings,
  failing: Strings,
  units: Schema.Array(Unit),
  patch: Schema.String,
  /** Leads back to the base, so that the proof can be run again after the patch was applied. */
  reverse_patch: Schema.String
})

export type Proof = typeof ProofSchema.Type
export type ProofCommand = typeof Command.Type
export type ProofUnit = typeof Unit.Type
