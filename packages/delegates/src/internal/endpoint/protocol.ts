/** What differs between OpenAI's endpoints and Anthropic's, apart from the bodies of calls. */
import type { Api, Body } from "./api.js"
import type { Options } from "./options.js"

/** An official SDK. It gives responses unread, since we bound their size and count what a cut one served. */
export interface Client {
  readonly generate: (api: Api, body: Body, signal: AbortSignal) => Promise<Response>
  readonly models: (signal: AbortSignal) => Promise<Response>
  /** For a server's own API, at a whole address. With a body, it is a POST. */
  readonly request: (url: string, signal: AbortSignal, body?: Body) => Promise<Response>
}

/** Options that both SDKs take. With them, neither retries, logs, nor looks for a key. */
export interface Connection {
  readonly baseURL: string
  readonly defaultQuery: Record<string, string>
  readonly apiKey: string
  readonly logLevel: "off"
  readonly maxRetries: 0
  readonly timeout: number
  readonly fetch: typeof fetch
}

export interface Protocol {
  /** As in "this is not ...". */
  readonly title: string
  /** What follows the url in a call's address. */
  readonly path: string
  /** The url's own path, from what a user may have pasted. */
  readonly root: (pathname: string) => string
  readonly headers: (key: string) => Record<string, string>
  /** The field that carries the system prompt, where that is not among the messages. */
  readonly systemField?: string
  /** The API to try first. */
  readonly api: (options: Options) => Api
  /** Loads the SDK. */
  readonly connect: (connection: Connection) => Promise<Client>
}
