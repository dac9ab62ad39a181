/** An endpoint's address and key, and an SDK client that knows nothing else. */
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Redacted from "effect/Redacted"
import type { OpenAI } from "openai"
import { rejected } from "../errors.js"
import { patientFetch } from "../network.js"

export interface Endpoint {
  readonly client: OpenAI
  /** Without its query, which may hold a secret. */
  readonly url: string
  readonly model: string
  readonly hasKey: boolean
  /** Makes what the server said fit to print: one short line, without the key. */
  readonly quote: (text: string) => string
  /** Takes the key out of a reply. */
  readonly conceal: (text: string) => string
}

const LONGEST_TIMER_MS = 2 ** 31 - 1
const LONGEST_QUOTE = 400
/** Shorter keys are placeholders such as `ollama`, which may well occur in honest code. */
const SHORTEST_REAL_KEY = 16

const without = (secrets: ReadonlyArray<string>, text: string): string =>
  secrets
    .filter((secret) => secret !== "")
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])
    .reduce((rest, secret) => rest.replaceAll(secret, "<redacted>"), text)

const makeClient = async (baseURL: string, query: URLSearchParams, key: string): Promise<OpenAI> => {
  const sdk = await import("openai")
  class Client extends sdk.OpenAI {
    // The SDK discards a JSON body that has no `error` field, which is how vLLM and FastAPI report.
    protected override makeStatusError(status: number, body: object, message: string | undefined, headers: Headers) {
      return super.makeStatusError(
        status,
        Predicate.hasProperty(body, "error") ? body : { error: body },
        message,
        headers
      )
    }
  }
  // The SDK fills its headers from OPENAI_* variables, some with no way to opt out, so none of them are sent.
  const headers = {
    accept: "application/json",
    "content-type": "application/json",
    "user-agent": "coder",
    ...(key === "" ? {} : { authorization: `Bearer ${key}` })
  }
  return new Client({
    baseURL,
    defaultQuery: Object.fromEntries(query),
    apiKey: "unused",
    logLevel: "off",
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    fetch: (url, init) =>
      patientFetch(url instanceof Request ? url.url : url, {
        method: init?.method ?? "GET",
        body: typeof init?.body === "string" ? init.body : null,
        signal: init?.signal ?? null,
        headers
      })
  })
}

export const open = (options: {
  readonly url: string
  readonly model: string
  readonly apiKey?: Redacted.Redacted | undefined
}): Effect.Effect<Endpoint, ProposerError> =>
  Effect.gen(function* () {
    const parsed = URL.canParse(options.url) ? new URL(options.url) : undefined
    if (parsed === undefined || !/^https?:$/.test(parsed.protocol)) {
      return yield* rejected(
        "the endpoint's url is not an http or https address. Write it like http://127.0.0.1:8080/v1"
      )
    }
    if (parsed.username !== "" || parsed.password !== "") {
      return yield* rejected("the endpoint's url holds a user name or password. Give the secret as the API key instead")
    }
    const key = options.apiKey === undefined ? "" : Redacted.value(options.apiKey).trim()
    if (/[^ -~]/.test(key)) {
      return yield* rejected("the API key holds a line break or a character that is not ASCII. Copy it again")
    }
    const url = parsed.origin + parsed.pathname.replace(/(\/chat\/completions)?\/*$/, "")
    const secrets = [key, ...[...parsed.searchParams].filter(([name]) => /key|token|sig/i.test(name)).map(([, v]) => v)]
    return {
      client: yield* Effect.promise(() => makeClient(url, parsed.searchParams, key)),
      url,
      model: options.model,
      hasKey: key !== "",
      quote: (text) =>
        without(secrets, text)
          .replace(/[\s\p{Cc}]+/gu, " ")
          .trim()
          .slice(0, LONGEST_QUOTE),
      conceal: (text) => (key.length < SHORTEST_REAL_KEY ? text : without([key], text))
    }
  })
