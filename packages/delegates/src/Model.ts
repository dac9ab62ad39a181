/** A chat model, whatever serves it. */
import type { Charge, Price } from "@coder/ladder/Budget"
import type { ProposerError } from "@coder/ladder/Proposer"
import type * as Effect from "effect/Effect"

/** JSON that means nothing to coder, such as signed reasoning. Its provider needs it back unchanged in later turns. */
export type Opaque = Readonly<Record<string, unknown>>

/** A model's request to use a tool. */
export interface ToolCall {
  readonly id: string
  readonly name: string
  /** JSON as the model wrote it, so possibly malformed. */
  readonly arguments: string
  readonly opaque?: Opaque | undefined
}

interface Cacheable {
  /** Later calls will repeat the conversation up to the end of this message, so a provider should cache that much. */
  readonly cache?: boolean | undefined
}

/** One turn of a conversation. */
export type Message =
  | ({ readonly role: "system" | "user"; readonly content: string } & Cacheable)
  | {
      readonly role: "assistant"
      readonly content: string
      readonly toolCalls?: ReadonlyArray<ToolCall> | undefined
      readonly opaque?: Opaque | undefined
    }
  | ({ readonly role: "tool"; readonly content: string; readonly toolCallId: string } & Cacheable)

/** A tool as a model sees it. */
export interface ToolSpec {
  readonly name: string
  readonly description: string
  /** A JSON Schema of the arguments. */
  readonly parameters: object
}

/** One call to a model. */
export interface Request {
  readonly messages: ReadonlyArray<Message>
  readonly temperature?: number | undefined
  /** The most tokens to generate. Left out, the model's own limit holds. */
  readonly maxTokens?: number | undefined
  readonly tools?: ReadonlyArray<ToolSpec> | undefined
  /** Only for a model that `takesBegunReply`. */
  readonly begun?: Begun | undefined
}

/** A reply that is begun for the model, so that it can only go on in the form that is wanted. */
export interface Begun {
  /** The reply's `text` starts with it. */
  readonly text: string
  /** Asked with the whole reply so far, whenever a line starts. The model stops once it is true. */
  readonly isWhole: (reply: string) => boolean
}

/** What a provider says that one call used. */
export interface Usage extends Pick<Charge, "cachedTokens" | "cacheWriteTokens" | "costUsd"> {
  readonly inputTokens: number
  /** Thinking included. */
  readonly outputTokens: number
}

/** A model's answer. It is plain JSON data. */
export interface Reply {
  /** The visible text. It may still hold `<think>` sections. */
  readonly text: string
  /** Reasoning that the server sent apart from the text. */
  readonly reasoning?: string | undefined
  readonly toolCalls?: ReadonlyArray<ToolCall> | undefined
  /** For the assistant's message that repeats this reply. */
  readonly opaque?: Opaque | undefined
  /** Whether it stopped at the token limit. */
  readonly truncated?: boolean | undefined
  /** Absent when the server gave no counts. */
  readonly usage?: Usage | undefined
}

/** Settings that every kind of model takes. */
export interface Settings {
  /** Comes before coder's own instructions. */
  readonly systemPrompt?: string | undefined
  /** For the first draft. Later drafts run warmer. */
  readonly temperature?: number | undefined
  /** The most tokens in one reply. */
  readonly maxTokens?: number | undefined
  readonly price?: Price | undefined
}

/** A chat model. Proposers call it, apply its settings and charge its usage to the budget. */
export interface Model extends Settings {
  readonly name: string
  /** Retries what is transient. Interruption aborts the call. */
  readonly complete: (request: Request) => Effect.Effect<Reply, ProposerError>
  /** Whether it heeds a message's `cache`. If not, it never gets two user messages in a row: they are joined. */
  readonly takesBreakpoints?: boolean | undefined
  /** Whether it heeds a request's `begun`. */
  readonly takesBegunReply?: boolean | undefined
  /** It can write a function but not edit a file, and learns little from a failed assertion. */
  readonly isSmall?: boolean | undefined
  /** The most calls that it can usefully serve at once. */
  readonly concurrency?: number | undefined
  /** The size of its context window, where known. Prompts are cut to fit. */
  readonly contextTokens?: number | undefined
  /** Finds that size out, and takes its place. When it changes after a failed call, the prompt is cut again and resent. */
  readonly learnContext?: Effect.Effect<number | undefined> | undefined
}

/** What a check that spends no generation found out about a model. */
export interface Status {
  /** `warning` means that it may work, and `fault` that it cannot. */
  readonly level: "ok" | "warning" | "fault"
  /** Names the cause and the cure of anything amiss. */
  readonly message: string
}
