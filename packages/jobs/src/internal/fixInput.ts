/** What a fix is asked to do. */
import * as Plan from "@coder/patch-units/Plan"
import * as Schema from "effect/Schema"
import * as Inputs from "../Inputs.js"
import * as Search from "../Search.js"
import { count, Flag, Text } from "../Values.js"

export const Globs = Schema.optional(Schema.Array(Text))

/** The shape of the input. */
export const Input = Schema.Struct({
  ...Inputs.repository,
  /** Default: make the checks pass. */
  task: Schema.optional(Text),
  ...Inputs.drafts,
  ...Inputs.acceptance,
  /** Units to carry out in place of the task. `commands` run beside each unit's own. */
  plan: Schema.optional(Plan.Plan),
  /** Without a plan these are all that may change. With one, they are added to each unit. */
  allow: Globs,
  /** Existing tests there may change. Each change is a review item. */
  allowTests: Globs,
  /** Accepts those changes unseen, unless a test was bent to fit. */
  acceptTests: Schema.optional(Flag),
  forbid: Globs,
  /** Commands such as a formatter, which run after a candidate's edits. What they change joins the patch. */
  afterEdit: Schema.optional(Inputs.Commands),
  /** The test ids that must pass. Other tests that were red may stay red. */
  targets: Globs,
  maxFiles: Schema.optional(count(1)),
  maxLines: Schema.optional(count(1)),
  /** Green staying green is the goal. */
  refactor: Schema.optional(Flag),
  /** A candidate that passes with a concern or a review item fails instead, and the search goes on. */
  strict: Schema.optional(Flag),
  /** Present when models are to work through the built-in tool loop. `{}` takes its defaults. */
  agent: Schema.optional(
    Schema.Struct({
      shell: Schema.optional(Flag),
      maxTurns: Schema.optional(count(1)),
      goal: Schema.optional(Text),
      /** With `false`, only the models that have `agent: true` do. */
      everyModel: Schema.optional(Flag)
    })
  ),
  /** How much of the repository a model is shown. */
  contextBytes: Schema.optional(count(1)),
  /** Writes the patch to the folder, if it passed. */
  apply: Schema.optional(Flag),
  /** Where to write `proof.json`, `proof.md` and `patch.diff`. They are not part of the base. */
  reportFolder: Schema.optional(Text),
  /** Puts the proof in the result. */
  includeProof: Schema.optional(Flag),
  search: Search.field
})

/** What to fix, as plain data. It needs a `directory`. Without `commands`, the project's config files name one. */
export type Input = typeof Input.Encoded
