/** One prompt to one agent process, from its start to its death. */
import type { ActiveSessionMessage, StopReason } from "@agentclientprotocol/sdk"
import type { Budget } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Either from "effect/Either"
import * as Fiber from "effect/Fiber"
import { Interceptor } from "../../Interceptor.js"
import { saysDone } from "../alreadyDone.js"
import { unavailable, unchanged, unusable } from "../errors.js"
import { sections } from "../prompts/sections.js"
import { genAiSpan } from "../spans.js"
import type { Agent } from "./agent.js"
import * as Connection from "./connection.js"
import * as Meter from "./meter.js"
import * as Mode from "./mode.js"
import * as Permission from "./permission.js"

/** How a turn went. Whatever ended it, the agent may have left work that is worth verifying. */
export interface Turn {
  /** What it said. */
  readonly text: string
  /** Whether it ended the turn itself, rather than failing or being stopped. */
  readonly ended: boolean
  /** The error to give if it left nothing. */
  readonly noWork: ProposerError
}

const GRACE = "2 seconds"
const TEXT_CHARS = 1_000_000
const QUOTED_CHARS = 300

const converse = (
  settings: Agent,
  connection: Connection.Connection,
  options: { directory: string; prompt: string; meter: Meter.Meter; onText: (text: string) => void }
): Effect.Effect<StopReason, ProposerError> =>
  Effect.gen(function* () {
    const { agent, call, loggedIn, fault, audit } = connection
    const { directory, prompt, meter, onText } = options
    const { remark } = yield* Interceptor
    const request = { cwd: directory, mcpServers: [], _meta: Mode.metaOf(settings) }
    const session = yield* loggedIn(call("rejected", () => agent.buildSession(request).start()))
    yield* Mode.set(settings, connection, session.newSessionResponse)

    // The SDK gives each update to one waiter, so a wait that was interrupted must be taken up again.
    let waiting: Promise<ActiveSessionMessage> | undefined
    const next = call("unavailable", () => (waiting ??= session.nextUpdate().finally(() => (waiting = undefined))))

    const cancel = Effect.gen(function* () {
      yield* call("unavailable", () => agent.notify("session/cancel", { sessionId: session.sessionId }))
      yield* Effect.repeat(Effect.tap(next, meter.read), { until: (message) => message.kind === "stop" })
    }).pipe(Effect.interruptible, Effect.timeout(GRACE), Effect.ignore)

    const listen = Effect.gen(function* () {
      // Its outcome also comes as the last update.
      session.prompt(prompt).catch(() => {})
      while (true) {
        const message = yield* next
        const affordable = yield* meter.read(message)
        if (message.kind === "stop") return message.stopReason
        const { update } = message
        if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
          onText(update.content.text)
        // What it says before and after a tool call would otherwise run together, and hide a fence.
        if (update.sessionUpdate === "tool_call") {
          onText("\n")
          yield* remark({ role: "tool", content: update.title })
        }
        if ("toolCallId" in update && update.toolCallId) yield* audit(update.toolCallId)
        if (!affordable) return yield* Effect.zipRight(cancel, fault("unusable", "was stopped: the budget ran out"))
      }
    })
    // In a fiber of its own, because this one is being interrupted and could not wait.
    return yield* loggedIn(
      Effect.onInterrupt(listen, () => Effect.flatMap(Effect.forkDaemon(cancel), Fiber.await))
    ).pipe(Effect.ensuring(meter.settle))
  })

const idle = (name: string, stopReason: StopReason, refused: ReadonlySet<string>, text: string): ProposerError => {
  const parts = [`${name} ended its turn (${stopReason}) having changed nothing.`]
  if (refused.size > 0) parts.push(`It was refused permission to: ${[...refused].join(", ")}.`)
  if (text.trim() !== "") parts.push(`It said: ${text.trim().slice(-QUOTED_CHARS)}`)
  return (stopReason === "end_turn" && refused.size === 0 && saysDone(text) ? unchanged : unusable)(parts.join(" "))
}

/** It fails if the agent cannot be used at all. However it ends, the agent's whole process tree is gone. */
export const take = (
  settings: Agent,
  directory: string,
  assignment: string
): Effect.Effect<Turn, ProposerError, Budget | FileSystem> =>
  Effect.gen(function* () {
    const { name, timeout = "10 minutes" } = settings
    const prompt = sections(assignment, Permission.notice(settings))
    const meter = yield* Meter.make(settings)
    const { remark } = yield* Interceptor
    yield* remark({ role: "user", content: prompt })
    let text = ""
    const onText = (chunk: string) => {
      text = (text + chunk).slice(-TEXT_CHARS)
    }
    let connection: Connection.Connection | undefined
    const onTimeout = () => {
      const late = `timed out after ${Duration.toSeconds(timeout)} s`
      const message = `${name} ${late} without answering. Check that its command and args start it as an ACP agent.`
      return connection?.fault("unavailable", late) ?? unavailable(message)
    }
    const outcome = yield* Effect.gen(function* () {
      connection = yield* Connection.open(settings, directory)
      const stopReason = yield* converse(settings, connection, { directory, prompt, meter, onText })
      return idle(name, stopReason, connection.refused, text)
    }).pipe(Effect.scoped, Effect.timeoutFail({ duration: timeout, onTimeout }), Effect.either)
    yield* remark({ role: "assistant", content: text })
    if (Either.isLeft(outcome) && outcome.left.reason === "rejected") return yield* outcome.left
    return { text, ended: Either.isRight(outcome), noWork: Either.merge(outcome) }
  }).pipe(genAiSpan("invoke_agent", settings.name))
