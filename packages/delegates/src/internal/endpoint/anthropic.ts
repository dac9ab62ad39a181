/** Anthropic's protocol, on its SDK. */
import type { MessageCreateParams } from "@anthropic-ai/sdk/resources/messages"
import { messages } from "./messages.js"
import type { Protocol } from "./protocol.js"

/** The list of models comes in pages, of 20 unless told. */
const LARGEST_PAGE = 1000

export const anthropic: Protocol = {
  title: "Anthropic's Messages API",
  path: "/messages",
  // Anthropic's own clients take the address without `/v1`, and OpenAI's take it with.
  root: (pathname) => pathname.replace(/(\/v1(\/messages)?)?\/*$/, "/v1"),
  headers: (key) => ({ "anthropic-version": "2023-06-01", ...(key !== "" && { "x-api-key": key }) }),
  systemField: "system",
  api: () => messages,
  connect: async (connection) => {
    // Given a key and an address, it consults no profile and no variable for either.
    const client = new (await import("@anthropic-ai/sdk")).Anthropic({
      ...connection,
      baseURL: connection.baseURL.replace(/\/v1$/, ""),
      webhookKey: null,
      streamIdleTimeout: null,
      // Its spans would hold prompts, at the word of a variable.
      openTelemetry: false
    })
    return {
      generate: (_, body, signal) =>
        client.messages.create(body as unknown as MessageCreateParams, { signal }).asResponse(),
      models: (signal) => client.models.list({ limit: LARGEST_PAGE }, { signal }).asResponse(),
      request: (url, signal, body) =>
        (body === undefined ? client.get(url, { signal }) : client.post(url, { body, signal })).asResponse()
    }
  }
}
