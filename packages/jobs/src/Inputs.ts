/** What the inputs of several jobs have in common. */
import { decode } from "@coder/host/Decode"
import { all } from "@coder/syntax/Languages"
import * as Check from "@coder/verifier/Check"
import * as Doubts from "@coder/verifier/Doubts"
import * as Either from "effect/Either"
import * as Record from "effect/Record"
import * as Schema from "effect/Schema"
import { COMMAND_SECONDS } from "./Constants.js"
import { usage } from "./Errors.js"
import type { JobError } from "./JobError.js"
import { Amount, expecting, Flag, oneOf, Text } from "./Values.js"

export const LanguageName = oneOf(...Record.keys(all))

export const Commands = Schema.Array(
  Schema.Union(Schema.String, Schema.Array(Schema.String).pipe(Schema.minItems(1)))
).annotations(expecting("a list of commands, each a string or a list of words"))

/** Where and how a repository's commands run. */
export const repository = {
  directory: Text,
  /** Each is an argv list, or a string to split into one. No shell is involved. */
  commands: Schema.optionalWith(Commands, { default: () => [] }),
  /** Takes the place of a bare `pytest` or `python` at the start of a command. */
  python: Schema.optional(Text),
  /** Seconds for each command. Default: 300. */
  timeout: Schema.optionalWith(Amount, { default: () => COMMAND_SECONDS })
}

/** Having the model write the tests first. */
export const drafts = {
  /** Tests are drafted before the code, from the same budget. */
  draftTests: Schema.optional(Flag),
  /** Accepts the first usable draft unseen. A pass on tests that nobody accepted is unverified. */
  acceptDrafts: Schema.optional(Flag)
}

/** The user's answer to an earlier result's `review`. */
export const acceptance = {
  /** The ids of the review items that the user accepts. Never fill it from a model or from the change. */
  accept: Schema.optional(Schema.Array(Text))
}

/** Runs a job with the items of its `accept` accepted. */
export const accepting = ({ accept = [] }: Schema.Struct.Type<typeof acceptance>) => Doubts.accepting(accept)

export type Argv = ReadonlyArray<string>

export const argvs = (commands: typeof Commands.Type): Either.Either<ReadonlyArray<Argv>, JobError> =>
  Either.all(
    commands.map((command) => (typeof command === "string" ? Check.words(command) : Either.right(command)))
  ).pipe(Either.mapLeft(({ message }) => usage(message)))

/** Checks a job's input, which may have come as JSON, and fills in its defaults. */
export const read = <A, I>(schema: Schema.Schema<A, I>, input: I): Either.Either<A, JobError> =>
  Either.mapLeft(decode(schema, input), usage)

/** The programs that a job's commands start. */
export const programs = (
  job: Pick<Schema.Struct.Type<typeof repository>, "commands" | "python"> & {
    readonly afterEdit?: typeof Commands.Type | undefined
  }
): ReadonlyArray<string> => [
  ...Either.getOrElse(argvs([...job.commands, ...(job.afterEdit ?? [])]), () => []).flatMap((argv) => argv.slice(0, 1)),
  ...(job.python === undefined ? [] : [job.python])
]
