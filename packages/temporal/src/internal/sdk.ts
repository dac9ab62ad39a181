/** The part of Temporal's SDK that is used. It is installed on first use, so its own types are not at hand. */

export interface ConnectionOptions {
  readonly address: string
}

export interface Connection {
  close(): Promise<void>
}

export interface Handle {
  /** Rejects with a `WorkflowFailedError` or a `WorkflowNotFoundError` if there is none. */
  result(): Promise<unknown>
  cancel(): Promise<unknown>
  terminate(reason: string): Promise<unknown>
  describe(): Promise<{
    readonly status: { readonly name: string }
    readonly raw: {
      readonly pendingActivities?: ReadonlyArray<{ readonly attempt: number; readonly lastStartedTime?: object | null }>
    }
  }>
}

export interface Client {
  readonly options: { readonly namespace: string }
  withAbortSignal<A>(signal: AbortSignal, call: () => Promise<A>): Promise<A>
  readonly workflow: {
    start(
      type: string,
      options: {
        readonly workflowId: string
        readonly taskQueue: string
        readonly args: ReadonlyArray<unknown>
        readonly workflowIdConflictPolicy: "USE_EXISTING"
      }
    ): Promise<unknown>
    getHandle(id: string): Handle
  }
  /** Rejects with an `ActivityCancelledError`, or with an `ActivityNotFoundError` once another worker has the task. */
  readonly activity: { heartbeat(taskToken: Uint8Array, details: unknown): Promise<void> }
  readonly workflowService: {
    describeTaskQueue(request: {
      readonly namespace: string
      readonly taskQueue: { readonly name: string }
    }): Promise<{ readonly pollers: ReadonlyArray<{ readonly lastAccessTime?: object | null }> }>
  }
}

export interface ActivityContext {
  readonly info: { readonly taskToken: Uint8Array; readonly heartbeatDetails?: unknown }
  readonly cancellationSignal: AbortSignal
  readonly cancellationDetails?: { readonly cancelRequested: boolean }
  heartbeat(details: unknown): void
}

export interface Worker {
  run(): Promise<void>
  shutdown(): void
}

export interface Modules {
  readonly envconfig: {
    loadClientConnectConfig(): { readonly namespace?: string; readonly connectionOptions: object }
  }
  readonly client: {
    readonly Connection: { connect(options: ConnectionOptions): Promise<Connection> }
    readonly Client: new (options: { readonly connection: Connection; readonly namespace: string }) => Client
  }
  readonly activity: { readonly Context: { current(): ActivityContext } }
  readonly worker: {
    readonly DefaultLogger: new (level: "ERROR") => object
    readonly Runtime: { install(options: object): unknown }
    readonly NativeConnection: { connect(options: ConnectionOptions): Promise<Connection> }
    readonly Worker: { create(options: object): Promise<Worker> }
    bundleWorkflowCode(options: { readonly workflowsPath: string; readonly logger: object }): Promise<{ code: string }>
  }
}
