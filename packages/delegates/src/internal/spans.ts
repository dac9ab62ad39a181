/** Spans under OpenTelemetry's conventions for generative AI, which tracing tools know how to show. */
import * as Effect from "effect/Effect"

/** Each operation, with the attribute that names its subject. */
const SUBJECTS = { chat: "gen_ai.request.model", invoke_agent: "gen_ai.agent.name", execute_tool: "gen_ai.tool.name" }

/** A span such as `chat qwen` or `execute_tool read`. */
export const genAiSpan =
  (operation: keyof typeof SUBJECTS, subject: string) =>
  <A, E extends { readonly _tag: string }, R>(effect: Effect.Effect<A, E, R>): Effect.Effect<A, E, R> =>
    effect.pipe(
      Effect.tapError(({ _tag }) => Effect.annotateCurrentSpan("error.type", _tag)),
      Effect.withSpan(`${operation} ${subject}`, {
        kind: operation === "execute_tool" ? "internal" : "client",
        attributes: { "gen_ai.operation.name": operation, [SUBJECTS[operation]]: subject }
      })
    )
