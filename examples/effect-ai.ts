// Solves a task with a model from `@effect/ai`, and prints the search's events and then its spans. The provider is the
// real one for OpenAI, pointed at a server that this file starts. For OpenAI itself, give `apiKey` in place of `apiUrl`.
import { Source } from "@coder/delegates"
import * as EffectAi from "@coder/delegates/EffectAi"
import { Budget, Ladder, Progress, Rung, Timeout } from "@coder/ladder"
import { Pytest } from "@coder/verifier"
import { OpenAiClient, OpenAiLanguageModel } from "@effect/ai-openai"
import { FetchHttpClient, HttpServer, HttpServerResponse } from "@effect/platform"
import { NodeHttpServer, NodeRuntime } from "@effect/platform-node"
import { Console, Effect, Layer, Option, Stream, Tracer } from "effect"
import { createServer } from "node:http"

const tests = "from solution import add\n\ndef test_add():\n    assert add(2, 3) == 5\n"

const solve = Effect.gen(function* () {
  const model = yield* EffectAi.model({
    name: "gpt-4.1",
    configure: (call, { maxTokens, temperature }) =>
      OpenAiLanguageModel.withConfigOverride(call, { max_output_tokens: maxTokens, temperature, strict: false })
  })
  const search = Ladder.solve({
    task: "Implement add(a, b).",
    proposer: Source.proposer({ model, tests }),
    verifier: Pytest.verifier({ tests }),
    rungs: [Rung.greedy]
  })
  yield* Stream.runForEach(Progress.stream(search), (event) => {
    if (event.kind !== "done") return Console.log(`attempt ${event.attempt.id}: ${event.kind}`)
    return event.result.passed === true ? Console.log(event.result.candidate) : Effect.fail(event.result.note)
  })
})

// A real program would export its spans with `@effect/opentelemetry`. This one keeps them, and prints them as a tree.
const program = Effect.tracerWith((tracer) => {
  const spans: Array<Tracer.Span> = []
  const keep = (span: Tracer.Span) => (spans.push(span), span)
  const tree = (parent: Tracer.Span | undefined, indent: string): ReadonlyArray<string> =>
    spans
      .filter((span) => Option.getOrUndefined(span.parent) === parent)
      .flatMap((span) => {
        const tokens = span.attributes.get("gen_ai.usage.output_tokens")
        const note = typeof tokens === "number" ? ` (${tokens} tokens out)` : ""
        return [indent + span.name + note, ...tree(span, `${indent}  `)]
      })
  return solve.pipe(
    Effect.withTracer(
      Tracer.make({ span: (...given) => keep(tracer.span(...given)), context: tracer.context.bind(tracer) })
    ),
    Effect.andThen(() => Console.log(tree(undefined, "").join("\n")))
  )
})

// The stand-in for OpenAI, which gives this answer to every request.
const content = [{ type: "output_text", text: "def add(a, b):\n    return a + b\n", annotations: [] }]
const answer = {
  id: "resp_1",
  object: "response",
  created_at: 0,
  model: "gpt-4.1",
  output: [{ type: "message", id: "msg_1", role: "assistant", status: "completed", content }],
  usage: {
    input_tokens: 90,
    input_tokens_details: { cached_tokens: 0 },
    output_tokens: 12,
    output_tokens_details: { reasoning_tokens: 0 },
    total_tokens: 102
  },
  tools: [],
  tool_choice: "auto",
  parallel_tool_calls: true,
  error: null,
  incomplete_details: null,
  instructions: null,
  metadata: null,
  temperature: null,
  top_p: null
}
const server = Layer.provideMerge(
  HttpServer.serve(HttpServerResponse.json(answer)),
  NodeHttpServer.layer(createServer, { host: "127.0.0.1", port: 0 })
)
const client = HttpServer.addressFormattedWith((apiUrl) => Effect.succeed(OpenAiClient.layer({ apiUrl })))
const provider = OpenAiLanguageModel.layer({ model: "gpt-4.1" }).pipe(
  Layer.provide(Layer.unwrapEffect(client)),
  Layer.provide(FetchHttpClient.layer),
  Layer.provideMerge(server)
)

program.pipe(
  Effect.provide([provider, Budget.layer({ tokens: 4000 }), Timeout.layer({ verify: "60 seconds" })]),
  NodeRuntime.runMain
)
