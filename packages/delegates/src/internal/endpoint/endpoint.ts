/** An endpoint's address and key, and an SDK client that knows nothing else. */
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Predicate from "effect/Predicate"
import * as Record from "effect/Record"
import * as Redacted from "effect/Redacted"
import { rejected } from "../errors.js"
import { patientFetch } from "../network.js"
import type { Options } from "./options.js"
import type { Client, Protocol } from "./protocol.js"
import { parseJson, textOf } from "./wire.js"

export interface Endpoint {
  readonly protocol: Protocol
  readonly client: Client
  /** Without its query, which may hold a secret. */
  readonly url: string
  readonly options: Options
  readonly hasKey: boolean
  /** Makes what the server said fit to print: one short line, without the key. */
  readonly quote: (text: string) => string
  /** Takes the key out of a reply. */
  readonly conceal: (text: string) => string
}

type Fields = Record<string, string>

const LONGEST_TIMER_MS = 2 ** 31 - 1
const LONGEST_QUOTE = 400
/** Shorter keys are placeholders such as `ollama`, which may well occur in honest code. */
const SHORTEST_REAL_KEY = 16

const without = (secrets: ReadonlyArray<string>, text: string): string =>
  secrets
    .filter((secret) => secret !== "")
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)])
    .reduce((rest, secret) => rest.replaceAll(secret, "<redacted>"), text)

/** The SDK discards a JSON body that has no `error` field, which is how vLLM, FastAPI and Gemini report. */
const asError = async (response: Response): Promise<Response> => {
  const text = await textOf(response)
  const body = Option.match(parseJson(text), {
    onNone: () => text,
    onSome: (json) => {
      const one: unknown = Array.isArray(json) ? json[0] : json
      return JSON.stringify(Predicate.hasProperty(one, "error") ? one : { error: one })
    }
  })
  return new Response(body || null, { status: response.status, headers: [...response.headers] })
}

const makeClient = (
  protocol: Protocol,
  baseURL: string,
  query: URLSearchParams,
  key: string,
  own: Fields
): Promise<Client> => {
  const given = { ...protocol.headers(key), ...own }
  // On a redirect to another host, `fetch` holds back `authorization` and no other header.
  const mayFollow = Record.isEmptyRecord(own) && Record.keys(given).every((name) => name === "authorization")
  // The SDKs fill their headers from variables, some with no way to opt out, so none of them are sent.
  const headers = {
    accept: "application/json",
    "content-type": "application/json",
    "user-agent": "coder",
    ...given
  }
  return protocol.connect({
    baseURL,
    defaultQuery: Object.fromEntries(query),
    apiKey: "unused",
    logLevel: "off",
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    fetch: async (url, init) => {
      const response = await patientFetch(url instanceof Request ? url.url : url, {
        method: init?.method ?? "GET",
        body: typeof init?.body === "string" ? init.body : null,
        signal: init?.signal ?? null,
        headers,
        redirect: mayFollow ? "follow" : "manual"
      })
      return response.ok ? response : asError(response)
    }
  })
}

/** The fields that the budget counts on. */
const RESERVED = /^(model|messages|input|tools|stream|n|n_predict|max_(completion_|output_)?tokens)$/
const CREDENTIAL = /key|token|sig|auth|secret|cookie/i
const NOT_ASCII = /[^ -~]/

export const open = (protocol: Protocol, options: Options): Effect.Effect<Endpoint, ProposerError> =>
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
    if (NOT_ASCII.test(key)) {
      return yield* rejected("the API key holds a line break or a character that is not ASCII. Copy it again")
    }
    const headers = Record.mapEntries(options.headers ?? {}, (value, name) => [
      name.toLowerCase(),
      Redacted.value(value).trim()
    ])
    if (Object.entries(headers).some(([name, value]) => !/^[\w!#$%&'*+.^`|~-]+$/.test(name) || NOT_ASCII.test(value))) {
      return yield* rejected("headers must map a name such as X-Title to one line of ASCII text")
    }
    const reserved = Object.keys(options.extraBody ?? {}).find(
      (name) => RESERVED.test(name) || name === protocol.systemField
    )
    if (reserved !== undefined) {
      return yield* rejected(
        `extra_body may not set ${reserved}. The delegate has model, max_tokens and stream for that`
      )
    }
    const url = parsed.origin + protocol.root(parsed.pathname)
    // A server may echo a credential without the scheme before it.
    const credentials = [...parsed.searchParams, ...Object.entries(headers)]
      .filter(([name]) => CREDENTIAL.test(name))
      .map(([, value]) => value.replace(/^\w+ /, ""))
    const secrets = [key, ...credentials, ...Object.values(headers).filter((value) => value.length > 3)]
    const realKeys = [key, ...credentials].filter((secret) => secret.length >= SHORTEST_REAL_KEY)
    return {
      protocol,
      client: yield* Effect.promise(() => makeClient(protocol, url, parsed.searchParams, key, headers)),
      url,
      options,
      hasKey: key !== "" || credentials.length > 0,
      quote: (text) =>
        without(secrets, text)
          .replace(/[\s\p{Cc}]+/gu, " ")
          .trim()
          .slice(0, LONGEST_QUOTE),
      conceal: (text) => without(realKeys, text)
    }
  })
