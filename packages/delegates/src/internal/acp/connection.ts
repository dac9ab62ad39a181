/** A connection to one agent process: the handshake, logging in, permissions, and what its failures mean. */
import type { ClientContext, RequestPermissionRequest, ToolCallUpdate } from "@agentclientprotocol/sdk"
import { ProposerError } from "@coder/ladder/Proposer"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import type { Agent } from "../../Acp.js"
import { locate } from "../agent/paths.js"
import { rejected } from "../errors.js"
import * as Login from "./login.js"
import * as Permission from "./permission.js"
import * as Process from "./process.js"

export interface Connection {
  readonly agent: ClientContext
  /** Awaits an answer from the agent. A failure has `reason`, unless it is about logging in. */
  readonly call: <A>(reason: string, send: () => Promise<A>) => Effect.Effect<A, ProposerError>
  /** Runs `step`, and once more after logging in if the agent demands that. */
  readonly loggedIn: <A>(step: Effect.Effect<A, ProposerError>) => Effect.Effect<A, ProposerError>
  /** An error that quotes the end of what the agent printed. */
  readonly fault: (reason: string, what: string) => ProposerError
  /** The kinds of tool call that were refused. */
  readonly refused: ReadonlySet<string>
}

const AUTH_REQUIRED = -32000
const LOGIN = "login"
const HANDSHAKE = "60 seconds"

const allows = (rules: Agent, directory: string, kind: string, call: ToolCallUpdate) => {
  if (!Permission.permits(rules, kind)) return Effect.succeed(false)
  const diffs = (call.content ?? []).filter((content) => content.type === "diff")
  const written = Permission.WRITING.includes(kind) ? [...(call.locations ?? []), ...diffs] : []
  return Effect.every(written, ({ path }) => Effect.isSuccess(locate(directory, path)))
}

export const open = (
  settings: Agent,
  directory: string
): Effect.Effect<Connection, ProposerError, Scope.Scope | FileSystem> =>
  Effect.gen(function* () {
    const child = yield* Process.start(settings, directory)
    const sdk = yield* Effect.promise(() => import("@agentclientprotocol/sdk"))
    const runtime = yield* Effect.runtime<FileSystem>()
    const announced = new Map<string, ToolCallUpdate>()
    const refused = new Set<string>()

    const permit = async ({ toolCall, options }: RequestPermissionRequest) => {
      // A request may carry only the id of a call that was described before.
      const known = announced.get(toolCall.toolCallId)
      const kind = toolCall.kind ?? known?.kind ?? "other"
      const allow = await Runtime.runPromise(runtime, allows(settings, directory, kind, { ...known, ...toolCall }))
      if (!allow) refused.add(kind)
      return Permission.answer(options, allow)
    }
    const client = sdk
      .client({ name: "coder" })
      .onNotification(sdk.methods.client.session.update, ({ params: { update } }) => {
        if (update.sessionUpdate === "tool_call") announced.set(update.toolCallId, update)
      })
      .onRequest(sdk.methods.client.session.requestPermission, ({ params }) => permit(params))
    const connection = yield* Effect.acquireRelease(
      Effect.sync(() => client.connect(child.stream)),
      (opened) => Effect.sync(() => opened.close())
    )
    const { agent } = connection

    const fault = (reason: string, what: string) => {
      const printed = child.log() === "" ? "" : `\nIt printed: ${child.log()}`
      return new ProposerError({ reason, message: `${settings.name} ${what}${printed}` })
    }
    const explain = (reason: string, cause: unknown): Effect.Effect<never, ProposerError> => {
      if (cause instanceof sdk.RequestError && !connection.signal.aborted) {
        if (cause.code === AUTH_REQUIRED) return fault(LOGIN, `said: ${cause.message}`)
        const data = cause.data === undefined ? "" : ` ${JSON.stringify(cause.data).slice(0, 500)}`
        return fault(reason, `answered with an error: ${cause.message}${data}`)
      }
      return Effect.flatMap(Effect.timeoutOption(child.exit, "1 second"), (code) =>
        fault(reason, Option.isSome(code) ? `exited with code ${code.value}` : `broke off: ${String(cause)}`)
      )
    }
    const call: Connection["call"] = (reason, send) =>
      Effect.tryPromise(send).pipe(Effect.catchAll(({ error }) => explain(reason, error)))
    // A child of the agent can keep its output open after it has died.
    yield* child.exit.pipe(
      Effect.zipRight(Effect.sleep("1 second")),
      Effect.andThen(() => connection.close()),
      Effect.forkScoped
    )

    const hello = yield* call("rejected", () =>
      agent.request(sdk.methods.agent.initialize, { protocolVersion: sdk.PROTOCOL_VERSION, clientCapabilities: {} })
    ).pipe(
      Effect.timeoutFail({ duration: HANDSHAKE, onTimeout: () => fault("rejected", "did not answer") }),
      Effect.mapError(({ message }) =>
        rejected(`${message}\nCheck that its command and args start it as an ACP agent.`)
      )
    )
    if (hello.protocolVersion !== sdk.PROTOCOL_VERSION) {
      return yield* fault("rejected", `speaks ACP ${hello.protocolVersion}, and coder speaks ${sdk.PROTOCOL_VERSION}`)
    }

    const methodId = yield* Login.methodId(settings, hello.authMethods ?? [])
    const logIn = (demand: ProposerError) =>
      methodId === undefined
        ? Effect.fail(demand)
        : call(LOGIN, () => agent.request(sdk.methods.agent.authenticate, { methodId })).pipe(
            Effect.timeoutFail({ duration: HANDSHAKE, onTimeout: () => demand })
          )
    const isLogin = (error: ProposerError) => error.reason === LOGIN
    const loggedIn: Connection["loggedIn"] = (step) =>
      step.pipe(
        Effect.catchIf(isLogin, (demand) => Effect.zipRight(logIn(demand), step)),
        Effect.catchIf(isLogin, ({ message }) => {
          const cure = `Run ${settings.command} yourself once to log in, or give it a key in its env.`
          return rejected(`${message}\n${cure}`)
        })
      )

    return { agent, call, loggedIn, fault, refused }
  })
