/** The code agent's tools, and the means to write your own. */
import * as Decode from "@coder/host/Decode"
import { holdsPrivateKey } from "@coder/patch-units/Visibility"
import * as Verification from "@coder/sentinel/Verification"
import type { VerifierError } from "@coder/verifier/Verifier"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import { inTurn } from "@coder/verifier/SharedState"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as JSONSchema from "effect/JSONSchema"
import * as Schema from "effect/Schema"
import { type Context, ToolError } from "./internal/agent/context.js"
import * as Files from "./internal/agent/files.js"
import * as Search from "./internal/agent/search.js"
import { page } from "./internal/lookup/texts.js"
import { isHidden } from "./internal/lookup/texts.js"
import type { ToolCall, ToolSpec } from "./Model.js"

export { type Context } from "./internal/agent/context.js"

/** A tool could not do what was asked. The model is told, and goes on. */
export { ToolError }

/** The text that the model gets back. A `ToolError` is shown to it too, whereas a `VerifierError` ends the run. */
export type Output = Effect.Effect<string, ToolError | VerifierError, FileSystem>

/** Something that a model can call. */
export interface Tool extends ToolSpec {
  /** Takes the arguments as the model wrote them. */
  readonly run: (json: string, context: Context) => Output
}

/** A rule of your own on tool calls. */
export interface Guardrail {
  /** Gives a reason to refuse the call, which the model is shown, or `undefined` to let it run. */
  readonly before?: ((call: ToolCall) => Effect.Effect<string | undefined>) | undefined
  /** Gives what the model sees in place of `output`. */
  readonly after?: ((call: ToolCall, output: string) => Effect.Effect<string>) | undefined
}

/** Options of {@link make}. */
export interface Options<A, I> {
  readonly name: string
  readonly description: string
  /** A struct, whose `description` annotations the model sees. */
  readonly parameters: Schema.Schema<A, I>
  readonly run: (input: A, context: Context) => Output
}

/**
 * Makes a tool whose arguments are checked against a schema, with any mismatch explained to the model.
 *
 * @example Tool.make({ name: "echo", description, parameters: Schema.Struct({ text: Schema.String }), run })
 */
export const make = <A, I>(options: Options<A, I>): Tool => {
  const { name, description, parameters, run } = options
  const { $schema: _, ...schema } = JSONSchema.make(parameters)
  const decode = (json: string) =>
    Either.try({ try: (): unknown => JSON.parse(json), catch: (error) => `not a JSON object: ${String(error)}` }).pipe(
      Either.flatMap((value) => Decode.decode(parameters, value)),
      Either.mapLeft((problem) => new ToolError({ message: `bad arguments for ${name}. ${problem}` }))
    )
  return {
    name,
    description,
    parameters: schema,
    run: (json, context) => Effect.flatMap(decode(json.trim() || "{}"), (input) => run(input, context))
  }
}

const text = (description: string) => Schema.String.annotations({ description })
const optional = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })
const path = text("Relative to the project's folder")

const NO_PARAMETERS = { type: "object", properties: {}, additionalProperties: false }

const PAGE_BYTES = 9000

/** Reads a text file, a page at a time. */
export const read: Tool = make({
  name: "read",
  description: "Reads a text file. A long file comes in pages.",
  parameters: Schema.Struct({
    path,
    start_line: optional(Schema.Number.annotations({ description: "Counts from 1" })),
    end_line: optional(Schema.Number)
  }),
  run: (input, context) =>
    Effect.gen(function* () {
      const content = yield* Effect.flatMap(Files.resolve(context, input.path), Files.read)
      if (holdsPrivateKey(content)) return yield* new ToolError({ message: `${input.path} holds a private key` })
      const range = { first: input.start_line ?? 1, last: input.end_line ?? Infinity }
      const { text, first, last, total } = page(content, range, PAGE_BYTES)
      if (first === 1 && last === total) return text || "(empty file)"
      if (last < first) return `(nothing there: the file has ${total} lines)`
      return `(lines ${first} to ${last} of ${total})\n${text}`
    })
})

/** Creates or replaces a file that the unit allows. */
export const write: Tool = make({
  name: "write",
  description: "Creates a file, or replaces all of it.",
  parameters: Schema.Struct({ path, content: text("The whole file") }),
  run: (input, context) =>
    Effect.map(
      Files.rewrite(context, input.path, () => Effect.succeed(input.content)),
      (written) => `Wrote ${written}.`
    )
})

/** Replaces an exact passage of a file that the unit allows. */
export const edit: Tool = make({
  name: "edit",
  description: "Replaces a passage of a file.",
  parameters: Schema.Struct({
    path,
    old_text: text("Exactly as in the file, and long enough to occur only once"),
    new_text: Schema.String,
    replace_all: optional(Schema.Boolean)
  }),
  run: (input, context) =>
    Files.rewrite(context, input.path, (before) =>
      before === undefined || input.old_text === ""
        ? new ToolError({ message: "edit needs a file that exists and some old_text. Use write to create a file." })
        : Files.replace(before, input.old_text, input.new_text, input.replace_all === true)
    ).pipe(Effect.map((written) => `Edited ${written}.`))
})

/** Lists one folder. */
export const list: Tool = make({
  name: "list",
  description: "Lists a folder. The names of folders end with a slash.",
  parameters: Schema.Struct({ path: optional(path) }),
  run: ({ path = "." }, context) =>
    Effect.gen(function* () {
      const fs = yield* FileSystem
      const { absolute, relative } = yield* Files.resolve(context, path)
      const names = yield* Effect.orElseFail(
        fs.readDirectory(absolute),
        () => new ToolError({ message: `${path} is not a folder` })
      )
      const marked = (name: string) =>
        Effect.match(fs.stat(`${absolute}/${name}`), {
          onFailure: () => name,
          onSuccess: ({ type }) => (type === "Directory" ? `${name}/` : name)
        })
      const shown = names.filter((name) => !isHidden(`${relative}/${name}`)).sort()
      return Search.listing(yield* Effect.forEach(shown, marked))
    })
})

/** Finds files by name. */
export const glob: Tool = make({
  name: "glob",
  description: "Finds files by path.",
  parameters: Schema.Struct({ pattern: text("Such as src/**/*.py. Without a slash, it matches in every folder") }),
  run: ({ pattern }, context) => Search.glob(context, pattern)
})

/** Finds lines by content. */
export const grep: Tool = make({
  name: "grep",
  description: "Finds the lines that match a regular expression.",
  parameters: Schema.Struct({
    pattern: text("A JavaScript regular expression"),
    path: optional(text("A file, folder or glob to search. Default: everything"))
  }),
  run: ({ pattern, path }, context) => Search.grep(context, pattern, path || ".")
})

/** Shows the work so far. */
export const diff: Tool = {
  name: "diff",
  description: "Shows all your changes so far, as a diff.",
  parameters: NO_PARAMETERS,
  run: (_, { copy, patch = Effect.flatMap(copy.snapshot, copy.origin.diff) }) =>
    Effect.map(patch, (work) => work.diff || "(no changes)")
}

/** Lists the subjects of recent commits. */
export const log: Tool = make({
  name: "log",
  description: "Lists the last 20 commits of the project, or of one file or folder.",
  parameters: Schema.Struct({ path: optional(path) }),
  run: ({ path = "." }, context) =>
    Effect.flatMap(Files.resolve(context, path), ({ relative }) =>
      Search.commits(context.copy.origin.directory, relative)
    )
})

/** Runs a command line in the sandbox. What it changes is held to the unit when the work is verified. */
export const shell: Tool = make({
  name: "shell",
  description: "Runs a command with sh in the project's folder, in a sandbox. Only changes to files there last.",
  parameters: Schema.Struct({ command: Schema.String }),
  run: ({ command }, { copy, timeout }) =>
    command.includes("\0") || Buffer.byteLength(command) > 100_000
      ? new ToolError({ message: "the command is too long, or holds a null character" })
      : Effect.map(
          inTurn(copy.origin, timeout, copy.run(["sh", "-c", command], { timeout }), Arr.of),
          ({ output, exitCode, timedOut }) => {
            const end = timedOut ? `timed out after ${Duration.toSeconds(timeout)} s` : `exit code ${exitCode}`
            return `${output.trimEnd()}\n(${end})`.trimStart()
          }
        )
})

/** Runs the configured checks. An agent without it can never finish. */
export const verify: Tool = {
  ...Verification.tool,
  parameters: NO_PARAMETERS,
  run: (_, context) => Effect.map(context.verify, (report) => report.text)
}

/** Every tool above. */
export const defaults: ReadonlyArray<Tool> = [read, write, edit, list, glob, grep, diff, log, shell, verify]
