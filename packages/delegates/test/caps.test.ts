/** The budget, through a real `openai` delegate, against what a faulty server really served. */
import * as Budget from "@coder/ladder/Budget"
import * as Ladder from "@coder/ladder/Ladder"
import { expect, it } from "@effect/vitest"
import * as Effect from "effect/Effect"
import * as FastCheck from "effect/FastCheck"
import { ask } from "../src/internal/ask.js"
import * as OpenAi from "../src/OpenAi.js"
import * as Source from "../src/Source.js"
import { delta, event, failure, fine, type Handler, json, logged, serve, SSE, stream } from "./loopback.js"

const price = { input: 2, output: 10 }
const hello = { messages: [{ role: "user", content: "hello" }] } as const
const WAYS = ["counted", "uncounted", "thinking", "cut", "error", "dropped", "busy", "failed"] as const

type Counts = Readonly<Record<"prompt_tokens" | "completion_tokens" | "total_tokens", number>> | null

const inChat = (content: string, usage: Counts) => ({
  piece: delta({ content }),
  end: { ...delta({}, "stop"), usage },
  whole: { choices: [{ message: { content }, finish_reason: "stop" }], usage }
})

const inResponses = (text: string, counts: Counts) => {
  const usage = counts && {
    input_tokens: counts.prompt_tokens,
    output_tokens: counts.total_tokens - counts.prompt_tokens
  }
  const whole = { status: "completed", output: [{ type: "message", content: [{ text }] }], usage }
  return {
    piece: { type: "response.output_text.delta", delta: text },
    end: { type: "response.completed", response: whole },
    whole
  }
}

/** A token is three bytes here, as in coder's estimate, so that the cap must hold exactly. */
const provider = (script: ReadonlyArray<readonly [(typeof WAYS)[number], number]>) => {
  const served = { input: 0, output: 0, calls: 0 }
  const handler: Handler = (response, request) => {
    const { body } = request
    const [way, wanted] = script[served.calls++ % script.length] ?? ["busy", 0]
    const error = { message: "overloaded. Please retry in 1ms" }
    if (way === "busy") return json(429, { error })(response, request)
    const prompt_tokens = Math.floor(JSON.stringify(body["messages"] ?? body["input"]).length / 3)
    served.input += prompt_tokens
    if (way === "failed") return json(500, { error })(response, request)
    if (way === "dropped") return response.destroy()
    const tokens = Math.min(wanted, Number(body["max_tokens"] ?? body["max_output_tokens"] ?? Infinity))
    served.output += tokens
    const completion_tokens = way === "thinking" ? 1 : tokens
    const text = "no ".repeat(completion_tokens)
    const counts = { prompt_tokens, completion_tokens, total_tokens: prompt_tokens + tokens }
    const usage = way === "uncounted" ? null : counts
    const { piece, end, whole } = (body["input"] === undefined ? inChat : inResponses)(text, usage)
    if (body["stream"] !== true) {
      if (way === "cut" || way === "error") return response.destroy()
      return json(200, whole)(response, request)
    }
    if (way === "cut") return stream(piece)(response, request)
    return stream(piece, way === "error" ? { error } : end)(response, request)
  }
  return { served, handler }
}

const cases = FastCheck.sample(
  FastCheck.record({
    script: FastCheck.array(
      FastCheck.tuple(FastCheck.constantFrom(...WAYS), FastCheck.integer({ min: 1, max: 3000 })),
      {
        minLength: 1,
        maxLength: 4
      }
    ),
    cap: FastCheck.integer({ min: 100, max: 6000 }),
    inMoney: FastCheck.boolean(),
    maxTokens: FastCheck.constantFrom(undefined, 500),
    api: FastCheck.constantFrom("chat", "responses"),
    stream: FastCheck.constantFrom(true, true, false)
  }),
  { seed: 14, numRuns: 60 }
)

it.live("what a faulty server served never passes the cap", () =>
  Effect.gen(function* () {
    const shares = yield* Effect.forEach(
      cases,
      ({ script, cap, inMoney, ...settings }) =>
        Effect.gen(function* () {
          const { served, handler } = provider(script)
          const { origin } = yield* serve(handler)
          const model = OpenAi.model({ ...settings, url: origin, model: "m", price, contextTokens: 64_000 })
          const limits = inMoney ? { costUsd: (cap * price.output) / 1e6 } : { tokens: cap }
          const verifier = {
            verify: () => Effect.succeed({ passed: false, tests: { passed: 0, failed: 1, skipped: 0 }, failures: [] })
          }
          const search = Ladder.solve({ task: "Add.", proposer: Source.proposer({ model }), verifier })
          yield* Effect.provide(search, Budget.layer({ generations: 3, ...limits }))
          const spent = served.output + served.input * (inMoney ? price.input / price.output : 1)
          expect(spent, JSON.stringify({ script, cap, inMoney, settings })).toBeLessThanOrEqual(cap)
          return spent / cap
        }).pipe(Effect.scoped),
      { concurrency: "unbounded" }
    )
    // The caps were what stopped a good part of these.
    expect(shares.filter((share) => share > 0.9).length).toBeGreaterThan(5)
  })
)

const asking = (handlers: ReadonlyArray<Handler>, limits: Budget.Limits, options: Partial<OpenAi.Options> = {}) =>
  Effect.gen(function* () {
    const { origin, seen } = yield* serve(...handlers)
    const budget = yield* Effect.provide(Budget.Budget, Budget.layer(limits))
    const model = OpenAi.model({ url: origin, model: "m", price, ...options })
    return { seen, budget, call: Effect.provideService(ask(model, hello), Budget.Budget, budget) }
  })

it.scopedLive("a generous cap changes nothing in the request", () =>
  Effect.gen(function* () {
    const [capped, free] = yield* Effect.all([asking([fine], { costUsd: 50, tokens: 1e6 }), asking([fine], {})])
    yield* Effect.all([capped.call, free.call])
    expect(capped.seen[0]?.body).toEqual(free.seen[0]?.body)
  })
)

it.scopedLive("a refusal is free, and a try that timed out is not", () =>
  Effect.gen(function* () {
    const { call, budget } = yield* asking([failure(400, "no")], { tokens: 1000 })
    yield* Effect.flip(call)
    expect((yield* budget.remaining).tokens).toBe(1000)
    const silent = yield* asking([() => {}], { tokens: 1000 }, { timeout: "2 seconds" })
    yield* Effect.flip(silent.call)
    expect((yield* silent.budget.remaining).tokens).toBeLessThan(1000)
  })
)

it.scopedLive("a cut try is charged the thinking that the model has been seen to hide", () =>
  Effect.gen(function* () {
    const thought = stream(delta({ content: "ok" }, "stop"), { usage: { prompt_tokens: 10, completion_tokens: 3000 } })
    const { call, budget } = yield* asking([thought, stream(delta({ content: "o" })), fine], { tokens: 10_000 })
    yield* Effect.all([call, call])
    expect((yield* budget.remaining).tokens).toBeLessThan(4000)
  })
)

it.scopedLive("a server that takes no limit is named beforehand, and hung up on", () =>
  Effect.gen(function* () {
    const endless: Handler = (response) =>
      response.writeHead(200, SSE).write(event(delta({ content: "no " })).repeat(900))
    const refusals = ["max_tokens", "max_completion_tokens"].map((name) => failure(400, `Unsupported: ${name}`))
    const { call } = yield* asking([...refusals, endless], { tokens: 500 })
    const [reply, lines] = yield* logged(call)
    expect(reply.truncated).toBe(true)
    expect(reply.text.length / 3).toBeLessThan(500)
    expect(lines).toEqual([expect.stringContaining("does not keep to the limit")])
  })
)

it.scopedLive("a cap on money stops after the first call that has no price", () =>
  Effect.gen(function* () {
    const { origin, seen } = yield* serve(fine)
    const call = ask(OpenAi.model({ url: origin, model: "m", contextTokens: 4096 }), hello)
    const twice = Effect.zipRight(
      call,
      Effect.flatMap(Budget.Budget, ({ reserve }) => reserve(1))
    )
    const [granted, lines] = yield* logged(Effect.provide(twice, Budget.layer({ costUsd: 1 })))
    expect([granted, seen.length, lines]).toEqual([0, 1, [expect.stringContaining("Give it a price")]])
  })
)

it.scopedLive.each([
  [undefined, 300 * 2 + 100 * 1 + 600 * 2.5],
  [4, 300 * 2 + 100 * 1 + 600 * 4]
] as const)("tokens written to a cache are charged, at %s", ([cacheWrite, expected]) =>
  Effect.gen(function* () {
    const prompt_tokens_details = { cached_tokens: 100, cache_write_tokens: 600 }
    const usage = { prompt_tokens: 1000, completion_tokens: 0, prompt_tokens_details }
    const { origin } = yield* serve(stream({ ...delta({ content: "ok" }, "stop"), usage }))
    yield* ask(OpenAi.model({ url: origin, model: "m", price: { ...price, cached: 1, cacheWrite } }), hello)
    expect((yield* (yield* Budget.Budget).usage).costUsd).toBeCloseTo(expected / 1e6, 9)
  }).pipe(Effect.provide(Budget.layer({})))
)
