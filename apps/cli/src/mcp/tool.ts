/** An MCP tool as Effect schemas and an Effect, apart from the wire. */
import { decode } from "@coder/host/Decode"
import * as Errors from "@coder/jobs/Errors"
import type { JobError } from "@coder/jobs/JobError"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as JSONSchema from "effect/JSONSchema"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { withoutBlanks } from "../config/blanks.js"

export interface Answer {
  readonly value: object
  /** Whether `value` fits the tool's output schema. */
  readonly structured: boolean
  /** The tool could not do its work. Failing tests are not that. */
  readonly isError: boolean
}

export interface Tool {
  readonly name: string
  readonly description: string
  readonly inputSchema: { readonly type: "object" }
  readonly outputSchema: { readonly type: "object" }
  readonly annotations: { readonly readOnlyHint: boolean }
  /** Checks the arguments, and gives the work to run. */
  readonly prepare: (input: unknown) => Either.Either<Effect.Effect<Answer, never, FileSystem>, JobError>
}

export const refusal = (error: Errors.ErrorReport): Answer => ({ value: { error }, structured: false, isError: true })

/** Later releases add fields to results, so a client must not refuse one for that. */
const jsonSchema = <A, I>(schema: Schema.Schema<A, I>, closed: boolean): { readonly type: "object" } => {
  const $defs = {}
  const json = JSONSchema.fromAST(schema.ast, {
    definitions: $defs,
    topLevelReferenceStrategy: "skip",
    additionalPropertiesStrategy: closed ? "strict" : "allow"
  })
  const fields = "properties" in json ? json : { properties: {} }
  return { ...fields, ...(Object.keys($defs).length > 0 ? { $defs } : {}), type: "object" }
}

export const make = <A, I, O extends object, OI>(tool: {
  readonly name: string
  readonly description: string
  readonly input: Schema.Schema<A, I>
  readonly output: Schema.Schema<O, OI>
  /** Clients skip approval for such a tool, so it may not write, run code or spend. */
  readonly readOnly?: true
  readonly run: (input: A) => Effect.Effect<NoInfer<O>, Errors.AnyError, FileSystem>
}): Tool => ({
  name: tool.name,
  description: tool.description,
  inputSchema: jsonSchema(tool.input, true),
  outputSchema: jsonSchema(tool.output, false),
  annotations: { readOnlyHint: tool.readOnly ?? false },
  prepare: (input) =>
    Either.mapBoth(decode(tool.input, withoutBlanks(input ?? {}), { at: [tool.name] }), {
      onLeft: Errors.usage,
      onRight: (decoded) =>
        Effect.match(
          Effect.suspend(() => tool.run(decoded)),
          {
            onFailure: (error) => refusal(Errors.describe(error)),
            onSuccess: (value) => ({ value, structured: true, isError: Predicate.hasProperty(value, "error") })
          }
        )
    })
})
