/** Loads a GGUF file into llama.cpp and generates with it. */
import { randomInt, randomUUID } from "node:crypto"
import { availableParallelism } from "node:os"
import { ProposerError } from "@coder/ladder/Proposer"
import * as Arr from "effect/Array"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import type { Reply, Request } from "../../Model.js"
import { promptTokens, SHORTEST_REPLY_TOKENS } from "../ask.js"
import { Oversized, rejected, unavailable } from "../errors.js"
import { rootCause } from "../network.js"
import { byPlace } from "./batching.js"
import * as Conversation from "./conversation.js"
import type { Chat, Module } from "./llama.js"
import { isLooping } from "./repetition.js"
import { heldBy, readPrompt, type Slot } from "./reading.js"
import { gpu } from "./runtime.js"
import type { Activity } from "./setup.js"
import { spellExactly } from "./spelling.js"

const USUAL_REPLY_TOKENS = 2048

/** Interruption waits for llama.cpp to stop, since its memory must not be reused or freed while it works. */
const native = <A>(
  run: (signal: AbortSignal) => Promise<A>,
  onError: (cause: string) => ProposerError
): Effect.Effect<A, ProposerError> =>
  Effect.async((resume, signal) => {
    const settled = run(signal).then(
      (value) => resume(Effect.succeed(value)),
      (cause: unknown) => {
        if (cause instanceof ProposerError) return resume(Effect.fail(cause))
        const { reason, message } = onError(rootCause(cause).message)
        resume(Effect.fail(new ProposerError({ reason, message, cause })))
      }
    )
    return Effect.promise(() => settled)
  })

export const open = (
  runtime: Module,
  options: {
    readonly path: string
    readonly contextTokens: number
    readonly threads: number | undefined
    readonly parallel: number
  }
): Effect.Effect<Array<Slot>, ProposerError, Scope.Scope> =>
  Effect.gen(function* () {
    let firstComplaint: string | undefined
    const start = () =>
      runtime.getLlama({
        gpu,
        build: "never",
        skipDownload: true,
        progressLogs: false,
        debug: false,
        maxThreads: 0,
        logLevel: "error",
        logger: (_level, message) => (firstComplaint ??= message.trim() || undefined)
      })
    const llama = yield* Effect.acquireRelease(
      native(start, (cause) => rejected(`llama.cpp does not run here (${cause}). Use an OpenAI-compatible endpoint`)),
      (started) => Effect.promise(() => started.dispose())
    )
    return yield* native(
      async (loadSignal) => {
        const weights = await llama.loadModel({ modelPath: options.path, loadSignal })
        spellExactly(weights)
        const context = await weights.createContext({
          contextSize: Math.min(options.contextTokens, weights.trainContextSize),
          sequences: options.parallel,
          batching: { itemPrioritizationStrategy: byPlace(options.parallel) },
          // Threads wait for each other by spinning, so more of them than cores is many times slower.
          threads: options.threads ?? Math.max(1, Math.min(llama.cpuMathCores, availableParallelism()))
        })
        // SmolLM3 would think for minutes on a CPU before each reply. `/think` in a system prompt lets it.
        const jinjaTemplate = { reasoning: weights.architecture !== "smollm3" }
        const chatWrapper = runtime.resolveChatWrapper(weights, { customWrapperSettings: { jinjaTemplate } })
        const all: Array<Slot> = []
        for (let place = 0; place < options.parallel; place++) {
          all.push({ chat: new runtime.LlamaChat({ contextSequence: context.getSequence(), chatWrapper }), place, all })
        }
        return [...all]
      },
      (cause) =>
        rejected(
          `cannot load ${options.path} (${firstComplaint ?? cause}). ` +
            "Check that the file is a whole chat model, and that it fits in memory"
        )
    )
  })

const compose = (chat: Chat, request: Request) => {
  const chatHistory = Conversation.history(request.messages, request.begun?.text)
  const functions = Conversation.functions(request.tools)
  const { contextText } = chat.chatWrapper.generateContextState({ chatHistory, availableFunctions: functions })
  return { chatHistory, functions, prompt: contextText.tokenize(chat.model.tokenizer) }
}

const respond = async (
  slot: Slot,
  request: Request,
  signal: AbortSignal,
  report: (activity: Activity) => void
): Promise<Reply> => {
  const { chat } = slot
  const { sequence } = chat
  const { chatHistory, functions, prompt } = compose(chat, request)
  // In a full context, node-llama-cpp would silently drop the start of the prompt.
  const room = sequence.contextSize - prompt.length - 2
  if (room < SHORTEST_REPLY_TOKENS) {
    const message =
      `the prompt (${prompt.length} tokens) is too long for the model's context (${sequence.contextSize}). ` +
      "Shorten the task or tests, or use a model with a larger context"
    throw new Oversized(
      message,
      Math.floor((promptTokens(request) * sequence.contextSize) / (prompt.length + SHORTEST_REPLY_TOKENS))
    )
  }
  await readPrompt(slot, prompt, signal, report)
  signal.throwIfAborted()

  const stop = new AbortController()
  signal.addEventListener("abort", () => stop.abort(), { once: true })
  const before = sequence.tokenMeter.usedOutputTokens
  const { begun } = request
  let written = ""
  let isWhole = false
  const result = await chat.generateResponse(chatHistory, {
    signal: stop.signal,
    stopOnAbortSignal: true,
    maxTokens: Math.max(1, Math.min(room, request.maxTokens ?? USUAL_REPLY_TOKENS)),
    temperature: request.temperature ?? 0,
    // The default seed is the time in seconds, which would make quick drafts alike.
    seed: randomInt(2 ** 31),
    evaluationPriority: slot.place,
    // Code has to repeat names and indentation.
    repeatPenalty: false,
    functions,
    onResponseChunk: ({ text }) => {
      written += text
      isWhole ||= /\n.{0,30}$/.test(written) && begun?.isWhole(begun.text + written) === true
      if (isWhole || isLooping(written)) stop.abort()
      report({ stage: "writing", done: sequence.tokenMeter.usedOutputTokens - before })
    }
  })
  const reasoning = result.fullResponse.map((part) => (typeof part === "string" ? "" : part.text)).join("")
  const toolCalls = (result.functionCalls ?? []).map(({ functionName, params }) => ({
    id: randomUUID(),
    name: functionName,
    arguments: JSON.stringify(params ?? {})
  }))
  return {
    text: (begun?.text ?? "") + result.response,
    reasoning: reasoning === "" ? undefined : reasoning,
    toolCalls: toolCalls.length === 0 ? undefined : toolCalls,
    truncated: !isWhole && (result.metadata.stopReason === "maxTokens" || stop.signal.aborted),
    usage: { inputTokens: prompt.length, outputTokens: sequence.tokenMeter.usedOutputTokens - before }
  }
}

/** Generates on the one of the `idle` slots that has already read most of the prompt. There must be one. */
export const generate = (
  idle: Array<Slot>,
  request: Request,
  report: (activity: Activity) => void
): Effect.Effect<Reply, ProposerError> =>
  native(
    async (signal) => {
      const { prompt } = compose(Arr.unsafeGet(idle, 0).chat, request)
      const known = idle.map((slot) => heldBy(slot, prompt))
      const slot = Arr.unsafeGet(idle.splice(known.indexOf(Math.max(...known)), 1), 0)
      return respond(slot, request, signal, report).finally(() => idle.push(slot))
    },
    (cause) => unavailable(`the embedded model failed: ${cause}`)
  )
