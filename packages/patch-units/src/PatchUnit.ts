/** One bounded change to a repository. Its fields have the names that they have in a plan file. */
import * as Decode from "@coder/host/Decode"
import { isSecret } from "@coder/syntax/FileKinds"
import * as Glob from "@coder/syntax/Glob"
import * as Either from "effect/Either"
import * as Schema from "effect/Schema"
import { ContextPackSchema } from "./internal/packSchema.js"

/** A unit, plan or proof cannot be used. `reason` is `invalid`. */
export class UnitError extends Schema.TaggedError<UnitError>("@coder/patch-units/UnitError")("UnitError", {
  reason: Schema.Literal("invalid"),
  /** Names the cause and the cure. */
  message: Schema.String,
  /** What went wrong beneath, where something did. */
  cause: Schema.optional(Schema.Defect)
}) {}

const Text = Schema.String.pipe(Schema.filter((text) => text.trim() !== "" || "must not be blank"))
const Limit = Schema.Number.pipe(
  Schema.filter((limit) => (Number.isInteger(limit) && limit > 0) || "must be a whole number above 0")
)
const Argv = Schema.Array(Schema.String)
  .annotations({ message: () => 'must be a list of words, such as ["pytest", "-q"]' })
  .pipe(Schema.filter((argv) => (argv[0] ?? "").trim() !== "" || "must start with a program"))

/** The shape of a unit. Use {@link decode} for what a user wrote: it also checks that the fields agree. */
export const PatchUnit = Schema.Struct({
  patch_id: Text,
  goal: Text,
  /**
   * What it is for, in a plan. Such a unit may have nothing left to do. Drafted tests stand for a unit of `tests`, and
   * one of `docs` needs no red test.
   */
  kind: Schema.optional(Schema.Literal("code", "findings", "tests", "docs")),
  /** It may leave checks red that were so before and are not its own, for a later unit to mend. */
  partial: Schema.optional(Schema.Boolean),
  /** Paths, folders and globs that may change. Only a file's exact path lifts its protection. */
  allowed_files: Schema.Array(Text),
  /** Paths, folders and globs where existing tests may change. Each change is a review item. */
  allowed_tests: Schema.optional(Schema.Array(Text)),
  /** These win over `allowed_files`. */
  forbidden_files: Schema.optionalWith(Schema.Array(Text), { default: () => [] }),
  /** Shown to the model. One counts as checked only if it quotes a command or a test id that passed. */
  acceptance_criteria: Schema.optionalWith(Schema.Array(Text), { default: () => [] }),
  /** Argv lists. No shell is involved. */
  verification_commands: Schema.optionalWith(Schema.Array(Argv), { default: () => [] }),
  /** They run after a candidate's edits, and what they change joins the patch. */
  after_edit: Schema.optional(Schema.Array(Argv)),
  context_pack: Schema.optional(ContextPackSchema),
  max_files_changed: Schema.optional(Limit),
  /** Lines added and removed, together. */
  max_lines_changed: Schema.optional(Limit)
})

/** A goal, the files that may change for it, and the commands that judge it. */
export type PatchUnit = typeof PatchUnit.Type

const problemsOf = (unit: PatchUnit): ReadonlyArray<string> => {
  const problems = unit.allowed_files.length === 0 ? ['allowed_files is empty; "**" allows every unprotected file'] : []
  for (const pattern of [...unit.allowed_files, ...(unit.allowed_tests ?? []), ...unit.forbidden_files]) {
    const problem = Glob.problem(pattern)
    if (problem !== undefined) problems.push(`${JSON.stringify(pattern)} ${problem}`)
  }
  if (problems.length > 0) return problems
  for (const allowed of unit.allowed_files.map(Glob.normalize)) {
    const clash = unit.forbidden_files.find(
      (forbidden) =>
        Glob.normalize(forbidden) === allowed || (!Glob.isGlob(allowed) && Glob.forbids(forbidden, allowed))
    )
    const cure = isSecret(allowed) ? "a secret-like file can never be changed" : "drop one of them"
    if (clash !== undefined) problems.push(`${allowed} is both allowed and forbidden (by ${clash}); ${cure}`)
  }
  return problems
}

/** Reads and validates a unit. An unknown key, or a path that is both allowed and forbidden, is an error. */
export const decode = (input: unknown): Either.Either<PatchUnit, UnitError> =>
  Decode.decode(PatchUnit, input).pipe(
    Either.flatMap((unit) => {
      const problems = problemsOf(unit)
      return problems.length === 0 ? Either.right(unit) : Either.left(problems.join("; "))
    }),
    Either.mapLeft((problem) => new UnitError({ reason: "invalid", message: `Invalid unit: ${problem}` }))
  )
