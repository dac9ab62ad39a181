/** Reaches a server. TLS, the API key and the namespace come from Temporal's own variables and config file. */
import type { EvalError } from "@coder/evals/EvalError"
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { fault, type Load, reasons } from "./runtime.js"
import type { Client, Connection, ConnectionOptions } from "./sdk.js"

export interface Address {
  /** `HOST:PORT`. */
  readonly address: string
  readonly queue: string
}

export interface Connected {
  readonly client: Client
  readonly options: ConnectionOptions
  /** Changes whenever a worker asks the queue for work. Undefined if none has lately. */
  readonly lastPoll: Effect.Effect<string | undefined, EvalError>
}

export const held = (
  address: string,
  connect: () => Promise<Connection>
): Effect.Effect<Connection, EvalError, Scope.Scope> => {
  const cure = "Start one with `temporal server start-dev`, or check the address and the TEMPORAL_TLS variables."
  return Effect.tryPromise({
    try: connect,
    catch: (error) => fault(`no Temporal server answers at ${address} (${reasons(error)}). ${cure}`)
  }).pipe(
    Effect.tap((connection) => Effect.addFinalizer(() => Effect.ignore(Effect.tryPromise(() => connection.close()))))
  )
}

export const open = (load: Load, { address, queue }: Address): Effect.Effect<Connected, EvalError, Scope.Scope> =>
  Effect.gen(function* () {
    const [envconfig, sdk] = [yield* load("envconfig"), yield* load("client")]
    const { namespace = "default", connectionOptions } = yield* Effect.try({
      try: () => envconfig.loadClientConnectConfig(),
      catch: (error) => fault(`Temporal's settings cannot be read: ${reasons(error)}`)
    })
    const options = { ...connectionOptions, address }
    const client = new sdk.Client({
      connection: yield* held(address, () => sdk.Connection.connect(options)),
      namespace
    })
    const lastPoll = Effect.tryPromise({
      try: () => client.workflowService.describeTaskQueue({ namespace, taskQueue: { name: queue } }),
      catch: (error) =>
        fault(`the server at ${address} refuses (${reasons(error)}). Check TEMPORAL_NAMESPACE and TEMPORAL_API_KEY.`)
    }).pipe(
      Effect.map(({ pollers }) => pollers.map(({ lastAccessTime }) => JSON.stringify(lastAccessTime))),
      Effect.map((times) => times.sort().join() || undefined)
    )
    yield* lastPoll
    return { client, options, lastPoll }
  })
