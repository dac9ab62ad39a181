/** The part of node-llama-cpp's API that is used. It is installed on first use, so its own types are not at hand. */

export interface Call {
  readonly type: "functionCall"
  readonly name: string
  readonly params: unknown
  readonly result: unknown
}

export type Turn =
  | { readonly type: "system" | "user"; readonly text: string }
  | { readonly type: "model"; readonly response: Array<string | Call> }

export type Functions = Readonly<Record<string, { readonly description: string; readonly params: object }>>

export interface Sequence {
  readonly contextSize: number
  readonly nextTokenIndex: number
  readonly tokenMeter: { readonly usedOutputTokens: number }
  compareContextTokens(tokens: ReadonlyArray<number>): { readonly firstDifferentIndex: number }
  saveStateToFile(path: string): Promise<unknown>
  loadStateFromFile(path: string, options: { acceptRisk: true }): Promise<void>
  adaptStateToTokens(tokens: ReadonlyArray<number>, allowShift: boolean): Promise<void>
  evaluateWithoutGeneratingNewTokens(
    tokens: ReadonlyArray<number>,
    options: { evaluationPriority: number }
  ): Promise<void>
}

export interface Chat {
  readonly sequence: Sequence
  readonly model: { readonly tokenizer: unknown }
  readonly chatWrapper: {
    generateContextState(options: { chatHistory: ReadonlyArray<Turn>; availableFunctions: Functions | undefined }): {
      readonly contextText: { tokenize(tokenizer: unknown): Array<number> }
    }
  }
  generateResponse(
    history: ReadonlyArray<Turn>,
    options: {
      signal: AbortSignal
      stopOnAbortSignal: boolean
      maxTokens: number
      temperature: number
      seed: number
      evaluationPriority: number
      repeatPenalty: false
      functions: Functions | undefined
      onResponseChunk: (chunk: { readonly text: string }) => void
    }
  ): Promise<{
    readonly response: string
    readonly fullResponse: ReadonlyArray<string | { readonly text: string }>
    readonly functionCalls?: ReadonlyArray<{ readonly functionName: string; readonly params: unknown }>
    readonly metadata: { readonly stopReason: string }
  }>
}

interface BatchItem {
  readonly tokens: ReadonlyArray<number>
  readonly evaluationPriority: number
}

export type BatchOrder = (waiting: {
  items: ReadonlyArray<BatchItem>
}) => Array<{ item: BatchItem; processAmount: number }>

type Detokenize = (tokens: ReadonlyArray<number>, special?: boolean) => string

export interface Vocabulary {
  readonly fileInfo: {
    readonly metadata: {
      readonly tokenizer: { readonly ggml: { readonly model: string; readonly tokens: ReadonlyArray<string> } }
    }
  }
  tokenizer: ((text: string) => Array<number>) & { readonly detokenize: Detokenize }
  detokenize: Detokenize
  getTokenAttributes(token: number): { readonly normal: boolean }
}

export interface Weights extends Vocabulary {
  readonly trainContextSize: number
  readonly architecture: string
  createContext(options: {
    contextSize: number
    threads: number
    sequences: number
    batching: { itemPrioritizationStrategy: BatchOrder }
  }): Promise<{ getSequence(): Sequence }>
}

export interface Llama {
  readonly cpuMathCores: number
  loadModel(options: { modelPath: string; loadSignal: AbortSignal }): Promise<Weights>
  /** Also disposes of its models and their contexts. */
  dispose(): Promise<void>
}

export interface Module {
  getLlama(options: {
    gpu: "metal" | false
    build: "never"
    skipDownload: true
    progressLogs: false
    debug: false
    maxThreads: number
    logLevel: "error"
    logger: (level: string, message: string) => void
  }): Promise<Llama>
  resolveChatWrapper(
    weights: Weights,
    options: { customWrapperSettings: { jinjaTemplate: { reasoning: boolean } } }
  ): Chat["chatWrapper"]
  readonly LlamaChat: new (options: { contextSequence: Sequence; chatWrapper: Chat["chatWrapper"] }) => Chat
}
