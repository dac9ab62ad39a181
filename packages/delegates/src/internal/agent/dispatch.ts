/** Runs one tool call under the guardrails. Whatever the model got wrong comes back to it as text. */
import type { VerifierError } from "@coder/verifier/Verifier"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import type { ToolCall } from "../../Model.js"
import type { Guardrail, Tool } from "../../Tool.js"
import { clip } from "../prompts/fit.js"
import { genAiSpan } from "../spans.js"
import type { Context } from "./context.js"

const OUTPUT_TOKENS = 4000

export const dispatch =
  (tools: ReadonlyArray<Tool>, guardrails: ReadonlyArray<Guardrail>, context: Context) =>
  (call: ToolCall): Effect.Effect<string, VerifierError, FileSystem> =>
    Effect.gen(function* () {
      const tool = tools.find(({ name }) => name === call.name)
      if (tool === undefined) {
        return `Error: there is no tool ${call.name}. The tools are ${tools.map(({ name }) => name).join(", ")}.`
      }
      for (const { before } of guardrails) {
        const refusal = before === undefined ? undefined : yield* before(call)
        if (refusal !== undefined) return `Refused: ${refusal}`
      }
      let output = yield* Effect.catchTag(tool.run(call.arguments, context), "ToolError", ({ message }) =>
        Effect.succeed(`Error: ${message}`)
      )
      for (const { after } of guardrails) if (after !== undefined) output = yield* after(call, output)
      return output
    }).pipe(
      Effect.map((output) => clip(output, OUTPUT_TOKENS)),
      genAiSpan("execute_tool", call.name)
    )
