/** The settings of one endpoint. */
import * as Duration from "effect/Duration"
import type * as Redacted from "effect/Redacted"
import type { Settings } from "../../Model.js"

/** Options of {@link model} and {@link status}. */
export interface Options extends Settings {
  /** Default: `model`. */
  readonly name?: string | undefined
  /** The part before `/chat/completions`, such as `http://127.0.0.1:8080/v1`. */
  readonly url: string
  readonly model: string
  /** Without it, no key is sent. The environment is never read. */
  readonly apiKey?: Redacted.Redacted | undefined
  /** For one call, retries included. Default: 10 minutes. */
  readonly timeout?: Duration.DurationInput | undefined
  /** Default: `chat`, until the server says that the model needs `responses`. */
  readonly api?: "chat" | "responses" | undefined
  /** Default: what the server says, else 64,000. */
  readonly contextTokens?: number | undefined
  /** Such as `none`, `low` or `high`. The values are the provider's. */
  readonly reasoningEffort?: string | undefined
  /** Sent with every request, and kept out of messages. */
  readonly headers?: Readonly<Record<string, Redacted.Redacted>> | undefined
  /** More fields for the body of every call. It may not set those that carry the prompt or limit the reply. */
  readonly extraBody?: Readonly<Record<string, unknown>> | undefined
  /** Default: true, until the server refuses. */
  readonly stream?: boolean | undefined
}
