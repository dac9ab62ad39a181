/** The embedded model, which runs in this process through llama.cpp and needs no account. */
import { once } from "@coder/host/Once"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as FileSystem from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as ExecutionStrategy from "effect/ExecutionStrategy"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Scope from "effect/Scope"
import * as Inference from "./internal/local/inference.js"
import * as Reference from "./internal/local/reference.js"
import * as Runtime from "./internal/local/runtime.js"
import type { Activity, Progress } from "./internal/local/setup.js"
import * as Weights from "./internal/local/weights.js"
import type { Model, Settings, Status } from "./Model.js"

export { type Activity, type Progress } from "./internal/local/setup.js"

/** Options of {@link model} and {@link status}. */
export interface Options extends Settings {
  /** Default: `local`. */
  readonly name?: string | undefined
  /**
   * A GGUF file's path, `hf:owner/repo/file.gguf`, or `hf:owner/repo` for safetensors to convert to Q8_0
   * (`hf:owner/repo:Q4_0` is smaller and faster). Default: Granite 3.3 2B.
   */
  readonly model?: string | undefined
  /** Default: 8192. A model that was trained on fewer gets those. */
  readonly contextTokens?: number | undefined
  /** Default: one for each physical core. */
  readonly threads?: number | undefined
  /** Calls to serve at once, in shared batches. Each takes the memory of a whole context. Default: 1. */
  readonly parallel?: number | undefined
  /** Hears of downloads and conversions. */
  readonly onProgress?: ((progress: Progress) => void) | undefined
  /** Hears of its loading, reading and writing. */
  readonly onActivity?: ((activity: Activity) => void) | undefined
}

/**
 * Use it when there is no endpoint. The first call installs the runtime and downloads the weights, unless they are
 * cached, and the model then stays in memory for the scope.
 *
 * @example const model = yield* Local.model({ model: "./my-model.gguf" })
 */
export const model = (options: Options = {}): Effect.Effect<Model, never, Scope.Scope | FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const { name = "local", contextTokens = 8192, threads, systemPrompt, temperature, maxTokens, price } = options
    const { onActivity = () => {} } = options
    const fs = yield* FileSystem.FileSystem
    const scope = yield* Effect.scope
    // Forked first, so closed last: calls have stopped by the time that the model is freed.
    const resources = yield* Scope.fork(scope, ExecutionStrategy.sequential)
    const parallel = options.parallel ?? 1
    const places = yield* Effect.makeSemaphore(parallel)

    const load = Effect.gen(function* () {
      const reference = yield* Reference.parse(options.model)
      // The quick refusals come before the install, and the install before the far larger download.
      if ("path" in reference) yield* Weights.inspect(reference.path)
      const runtime = yield* Runtime.load
      const path = yield* Weights.obtain(reference, options.onProgress ?? (() => {}))
      onActivity({ stage: "loading" })
      const attempt = yield* Scope.fork(resources, ExecutionStrategy.sequential)
      return yield* Inference.open(runtime, { path, contextTokens, threads, parallel }).pipe(
        Scope.extend(attempt),
        Effect.onError((cause) => Scope.close(attempt, Exit.failCause(cause)))
      )
    }).pipe(Effect.provideService(FileSystem.FileSystem, fs), once)

    const complete: Model["complete"] = (request) =>
      Effect.acquireUseRelease(
        Effect.flatMap(load, (idle) => Inference.generate(idle, request, onActivity)).pipe(
          Effect.ensuring(Effect.sync(() => onActivity({ stage: "idle" }))),
          places.withPermits(1),
          Effect.interruptible,
          Effect.forkIn(scope)
        ),
        Fiber.join,
        Fiber.interrupt
      )

    const settings = { name, systemPrompt, temperature, maxTokens, price, contextTokens }
    return { ...settings, concurrency: parallel, takesBegunReply: true, isSmall: true, complete }
  })

/** Says whether the model is ready, or what its first call will fetch. It downloads and loads nothing. */
export const status = (options: Options = {}): Effect.Effect<Status, never, FileSystem.FileSystem> =>
  Effect.gen(function* () {
    const reference = yield* Reference.parse(options.model)
    const cached = "path" in reference ? undefined : yield* Weights.findCached(reference)
    const path = "path" in reference ? reference.path : cached?.path
    if (path !== undefined) yield* Weights.inspect(path)
    const pending: Array<string> = []
    if (!(yield* Runtime.isInstalled)) {
      yield* Runtime.prerequisites
      pending.push("installs node-llama-cpp")
    }
    if (path === undefined && "choices" in reference)
      pending.push(`downloads ${Reference.display(reference.choices[0])}`)
    const message = pending.length === 0 ? `${path} is ready` : `the first use ${pending.join(" and ")}`
    return { level: "ok" as const, message }
  }).pipe(Effect.catchAll(({ message }) => Effect.succeed({ level: "fault" as const, message })))

/** Use it to ask a user first. Gives what the first call would download, from the hub's own figures, or undefined if nothing. */
export const pendingDownload = (
  options: Options = {}
): Effect.Effect<
  { readonly model: string; readonly bytes: number } | undefined,
  ProposerError,
  FileSystem.FileSystem
> =>
  Effect.gen(function* () {
    const reference = yield* Reference.parse(options.model)
    if ("path" in reference || (yield* Weights.findCached(reference)) !== undefined) return undefined
    return yield* Weights.firstOffered(reference.choices)
  })
