/** A connection to one agent process: the handshake, logging in, permissions, and what its failures mean. */
import type { ClientContext, RequestPermissionRequest, ToolCallUpdate } from "@agentclientprotocol/sdk"
import { ProposerError } from "@coder/ladder/Proposer"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Runtime from "effect/Runtime"
import type * as Scope from "effect/Scope"
import { rejected } from "../errors.js"
import type { Agent } from "./agent.js"
import * as Login from "./login.js"
import * as Permission from "./permission.js"
import * as Process from "./process.js"

export interface Connection {
  readonly agent: ClientContext
  /** Awaits an answer from the agent. A failure has `reason`, unless it is about logging in. */
  readonly call: <A>(reason: ProposerError["reason"], send: () => Promise<A>) => Effect.Effect<A, ProposerError>
  /** Runs `step`, and once more after logging in if the agent demands that. */
  readonly loggedIn: <A>(step: Effect.Effect<A, ProposerError>) => Effect.Effect<A, ProposerError>
  /** An error that quotes the end of what the agent printed. */
  readonly fault: (reason: ProposerError["reason"], what: string) => ProposerError
  /** The kinds of tool call that were refused. */
  readonly refused: ReadonlySet<string>
  /** Fails if this call is of a forbidden kind, and the agent made it without asking. */
  readonly audit: (toolCallId: string) => Effect.Effect<void, ProposerError>
}

const AUTH_REQUIRED = -32000
/** The cause of a refusal that logging in may cure. */
const LOGIN = "login"
const needsLogin = ({ reason, message }: ProposerError) => new ProposerError({ reason, message, cause: LOGIN })
const HANDSHAKE = "60 seconds"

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

    const asked = new Set<string>()

    /** A call is described piece by piece, and a request may carry only its id. */
    const describe = (piece: ToolCallUpdate): ToolCallUpdate => {
      const { toolCallId } = piece
      const whole = {
        ...announced.get(toolCallId),
        ...Record.filter<string, unknown>(piece, Predicate.isNotNullable),
        toolCallId
      }
      announced.set(toolCallId, whole)
      return whole
    }
    const permit = async ({ toolCall, options }: RequestPermissionRequest) => {
      asked.add(toolCall.toolCallId)
      const whole = describe(toolCall)
      const kind = whole.kind ?? "other"
      const permitted = Permission.permits(settings, kind)
      const allow = permitted && (await Runtime.runPromise(runtime, Permission.staysIn(directory, whole)))
      if (!allow) refused.add(permitted ? `${kind} outside its folder` : kind)
      return Permission.answer(options, allow)
    }
    const client = sdk
      .client({ name: "coder" })
      .onNotification(sdk.methods.client.session.update, ({ params: { update } }) => {
        if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") describe(update)
      })
      .onRequest(sdk.methods.client.session.requestPermission, ({ params }) => permit(params))
    const connection = yield* Effect.acquireRelease(
      Effect.sync(() => client.connect(child.stream)),
      (opened) => Effect.sync(() => opened.close())
    )
    const { agent } = connection

    const fault = (reason: ProposerError["reason"], what: string, cause?: unknown) => {
      const printed = child.log() === "" ? "" : `\nIt printed: ${child.log()}`
      return new ProposerError({ reason, message: `${settings.name} ${what}${printed}`, cause })
    }
    const explain = (reason: ProposerError["reason"], cause: unknown): Effect.Effect<never, ProposerError> => {
      if (cause instanceof sdk.RequestError && !connection.signal.aborted) {
        if (cause.code === AUTH_REQUIRED) return needsLogin(fault("rejected", `said: ${cause.message}`))
        const data = cause.data === undefined ? "" : ` ${JSON.stringify(cause.data).slice(0, 500)}`
        return fault(reason, `answered with an error: ${cause.message}${data}`, cause)
      }
      return Effect.flatMap(Effect.timeoutOption(child.exit, "1 second"), (code) =>
        fault(reason, Option.isSome(code) ? `exited with code ${code.value}` : `broke off: ${String(cause)}`, cause)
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
      Effect.mapError((error) =>
        rejected(`${error.message}\nCheck that its command and args start it as an ACP agent.`, error)
      )
    )
    if (hello.protocolVersion !== sdk.PROTOCOL_VERSION) {
      return yield* fault("rejected", `speaks ACP ${hello.protocolVersion}, and coder speaks ${sdk.PROTOCOL_VERSION}`)
    }

    const methodId = Login.methodId(settings, hello.authMethods ?? [])
    const logIn = (demand: ProposerError) =>
      methodId === undefined
        ? Effect.fail(demand)
        : call("rejected", () => agent.request(sdk.methods.agent.authenticate, { methodId })).pipe(
            Effect.mapError(needsLogin),
            Effect.timeoutFail({ duration: HANDSHAKE, onTimeout: () => demand })
          )
    const isLogin = (error: ProposerError) => error.cause === LOGIN
    const loggedIn: Connection["loggedIn"] = (step) =>
      step.pipe(
        Effect.catchIf(isLogin, (demand) => Effect.zipRight(logIn(demand), step)),
        Effect.catchIf(isLogin, ({ message }) => {
          const cure = `Run ${settings.command} yourself once to log in, or name the variable that holds its key in env_pass.`
          return rejected(`${message}\n${cure}`)
        })
      )

    const audit: Connection["audit"] = (id) => {
      const kind = announced.get(id)?.kind ?? "other"
      if (announced.get(id)?.status !== "completed" || asked.has(id) || !Permission.forbids(settings, kind))
        return Effect.void
      return rejected(
        `${settings.name} did not ask before a call of the kind "${kind}", which its permissions forbid. Make it ask, or permit that kind.`
      )
    }

    return { agent, call, loggedIn, fault, refused, audit }
  })
