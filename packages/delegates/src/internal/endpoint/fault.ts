/** What a failed request means, and what to tell the user. */
import { option } from "@coder/host/Spelling"
import * as Predicate from "effect/Predicate"
import { rootCause } from "../network.js"
import type { Endpoint } from "./endpoint.js"
import { BadAnswer, ReportedError } from "./wire.js"

export interface Fault {
  readonly kind:
    | "transient"
    | "unreachable"
    | "key"
    | "quota"
    | "model"
    | "path"
    | "context"
    /** The calls under way share one context window, and together they filled it. */
    | "crowded"
    /** The model works only through the Responses API. */
    | "api"
    /** The server could not read the model's tool call. */
    | "call"
    /** The prompt or the reply is one that the provider, or coder, does not take. */
    | "content"
    /** Any other objection to this request, perhaps to one parameter. */
    | "request"
  /** Safe to print. */
  readonly message: string
  /** The server's whole complaint, for matching only: it may hold the key. */
  readonly complaint: string
  readonly retryAfterMs?: number | undefined
  /** Whether the request was turned away before any work, so that it costs nothing. */
  readonly free: boolean
}

const LONGEST_WAIT_MS = 60_000
const DROPPED = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH)$/
const NO_CREDIT =
  /insufficient[_ ](quota|credit|balance|funds)|credit balance|billing_hard_limit|specified (workspace )?API usage limits/i
const LASTING_LIMIT = /per.?(day|month)|daily|monthly|usage.?limit|budget/i
/** Gemini names a short wait even when the quota for the whole day is spent. */
const DAILY_QUOTA = /quotaId\W+\w*PerDay/
const WAIT_IN_BODY = /(?:retryDelay\W+|(?:retry|try again) in )(?:(\d+)h)?(?:(\d+)m(?!s))?(?:([\d.]+)(m?)s)?/i
const MODERATED = /moderation|flagged|content[_ ](filter|policy|management)/i
const BAD_KEY = /(invalid|incorrect)[_ ]api[_ ]key|api key not valid/i
const TOO_LONG =
  /context[_ ](length|size|window|limit)|(prompt|input) is too long|maximum (model|prompt) length|input token count.*exceeds/i
/** llama.cpp's words when its slots run out of room. A prompt that is too long by itself gets a 400. */
const CROWDED = /context size has been exceeded/i
const NO_MODEL =
  /model_not_found|not_found_error\W+message\W+model:|(unknown|invalid|no such) model|not a valid model|\bmodel\b[^{}]{0,120}(not found|not exist)/i

/** Codes that come in place of a status, as in `response.failed`, and say that the same request would fail again. */
const REFUSED_CODE = /^invalid_|_policy$|image/

const field = (value: unknown, name: string): unknown => (Predicate.hasProperty(value, name) ? value[name] : undefined)

const retryAfter = (headers: unknown): number | undefined => {
  if (!Predicate.hasProperty(headers, "get")) return undefined
  const value = (headers as Headers).get("retry-after")
  if (value === null) return undefined
  const ms = Number.isNaN(Number(value)) ? Date.parse(value) - Date.now() : Number(value) * 1000
  return Number.isNaN(ms) ? undefined : Math.max(0, ms)
}

const waitIn = (complaint: string): number | undefined => {
  const [, hours = 0, minutes = 0, seconds = 0, milli] = WAIT_IN_BODY.exec(complaint) ?? []
  return (Number(hours) * 60 + Number(minutes)) * 60_000 + Number(seconds) * (milli ? 1 : 1000) || undefined
}

const pathCure = ({ url, protocol }: Endpoint): string =>
  url.endsWith("/v1")
    ? `Check the url: it is the part before ${protocol.path}`
    : `Check the url: most servers want ${new URL(url).origin}/v1`

const ofAnswer = (endpoint: Endpoint, error: Error): Fault => {
  const body = field(error, "error")
  const status = Number(field(error, "status") ?? field(body, "code"))
  const complaint = body === undefined ? error.message : JSON.stringify(body)
  const retryAfterMs = retryAfter(field(error, "headers")) ?? waitIn(complaint)
  // Any other failure of the server or of a gateway may have come after the model had started.
  const turnedAway = [409, 425, 429, 503, 529].includes(status)
  const fault = (kind: Fault["kind"], cause: string, cure: string): Fault => ({
    kind,
    message: `${endpoint.url} ${cause} (${endpoint.quote(error.message)}). ${cure}`,
    complaint,
    retryAfterMs,
    free: kind === "transient" ? turnedAway : kind !== "call" && kind !== "crowded"
  })

  // These two quote the model or the prompt, whose words must not be taken for the server's.
  if (field(body, "code") === "tool_use_failed") {
    return fault("call", "could not read the model's tool call", "Use a model that is better with tools")
  }
  if (status !== 401 && status !== 429 && MODERATED.test(complaint)) {
    return fault("content", "blocked the prompt in moderation", "Reword the task, or use another delegate")
  }
  // Passing rate limits speak of quotas too, so only a limit that is named as a long one counts.
  const spent = status === 429 && (retryAfterMs === undefined ? LASTING_LIMIT : DAILY_QUOTA).test(complaint)
  if (status === 402 || spent || NO_CREDIT.test(complaint)) {
    return fault("quota", "says that the quota is spent", "Add credit, or use another delegate")
  }
  if (status >= 300 && status < 400) {
    return fault("path", "redirects, and headers are sent to no other address", "Set the url to where it leads")
  }
  if (/(use|only \w+ in) \W?v1\/responses/i.test(complaint)) {
    return fault("api", "serves this call only through the Responses API", "Set api: responses")
  }
  if (status !== 401 && status !== 429 && NO_MODEL.test(complaint)) {
    return fault("model", `does not serve the model "${endpoint.options.model}"`, "Check the model's name")
  }
  if (status === 401 || status === 403 || BAD_KEY.test(complaint)) {
    return endpoint.hasKey
      ? fault("key", "rejected the API key", "Check the key, and that it may use this model")
      : fault(
          "key",
          "wants an API key",
          `Give it with ${option("apiKey")}, or name its variable as api_key_env in a config`
        )
  }
  if (status === 404 || status === 405 || status === 501) {
    return fault("path", "has no such API", pathCure(endpoint))
  }
  if (status >= 500 && CROWDED.test(complaint)) {
    return fault("crowded", "ran out of context for its calls", "Give it a larger context, or fewer clients")
  }
  if (status === 413 || TOO_LONG.test(complaint)) {
    const cure = "Shorten the task or tests, or give the model a larger context"
    return fault("context", "says that the prompt is too long for the model's context", cure)
  }
  const code = Number.isNaN(status) ? String(field(body, "code") ?? field(body, "type")) : ""
  if (code === "data_residency_mismatch") {
    return fault("path", "does not serve this project's region", "Set the url to that of its region")
  }
  if (REFUSED_CODE.test(code)) {
    return fault("request", "refused the request", "Reword the task, or check the delegate's settings")
  }
  if (status >= 400 && status < 500 && ![408, 409, 425, 429].includes(status)) {
    return fault("request", "refused the request", "Check the delegate's settings")
  }
  if (retryAfterMs !== undefined && retryAfterMs > LONGEST_WAIT_MS) {
    const cause = `asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s`
    return fault("quota", cause, "Try again then, or use another delegate")
  }
  return fault("transient", status === 429 ? "is limiting requests" : "failed", "Try again later")
}

/** Reads whatever a request threw. `answered` says whether a response had begun. */
export const diagnose = (endpoint: Endpoint, error: unknown, answered: boolean): Fault => {
  const { url, quote } = endpoint
  const fault = (kind: Fault["kind"], message: string): Fault => ({
    kind,
    message,
    complaint: "",
    free: kind === "unreachable" || kind === "path"
  })
  // The SDK wraps what is thrown while the body of an error is read.
  const bad = [error, field(error, "cause")].find((one) => one instanceof BadAnswer)
  if (bad?.kind === "foreign") {
    return fault(
      "path",
      `${url} is not ${endpoint.protocol.title} (it answered: ${quote(bad.message)}). ${pathCure(endpoint)}`
    )
  }
  if (bad?.kind === "filtered")
    return fault("content", `${url} ${bad.message}. Reword the task, or use another delegate`)
  if (bad !== undefined) {
    return fault(bad.kind === "huge" ? "content" : "transient", `${url} ${bad.message}. Check the server's log`)
  }
  if (error instanceof ReportedError || (error instanceof Error && field(error, "status") !== undefined)) {
    return ofAnswer(endpoint, error)
  }
  const { code, message } = rootCause(error)
  if (answered || DROPPED.test(code)) {
    return fault("transient", `${url} dropped the connection (${quote(message)}). Check the server's log`)
  }
  const cure = /CERT|SIGNATURE/.test(code)
    ? "If you trust its certificate, name it in NODE_EXTRA_CA_CERTS"
    : "Check the url, and that the server is running"
  return fault("unreachable", `cannot reach ${url} (${quote(message)}). ${cure}`)
}
