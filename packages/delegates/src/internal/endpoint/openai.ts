/** OpenAI's protocol, on its SDK. */
import type { ChatCompletionCreateParams } from "openai/resources/chat/completions"
import type { ResponseCreateParams } from "openai/resources/responses/responses"
import { SHORTEST_REPLY_TOKENS } from "../ask.js"
import { chat } from "./chat.js"
import type { Protocol } from "./protocol.js"
import { responses } from "./responses.js"

export const openai: Protocol = {
  title: "an OpenAI-compatible API",
  path: "/chat/completions",
  root: (pathname) => pathname.replace(/(\/chat\/completions|\/responses)?\/*$/, ""),
  headers: (key) => (key === "" ? {} : { authorization: `Bearer ${key}` }),
  api: ({ api }) => (api === "responses" ? responses : chat),
  connect: async (connection) => {
    const client = new (await import("openai")).OpenAI(connection)
    return {
      generate: (api, body, signal) => {
        if (api === chat) {
          return client.chat.completions.create(body as unknown as ChatCompletionCreateParams, { signal }).asResponse()
        }
        const params = body as ResponseCreateParams
        const { max_output_tokens: asked } = params
        const limit = asked ? { max_output_tokens: Math.max(asked, SHORTEST_REPLY_TOKENS) } : {}
        return client.responses.create({ ...params, ...limit }, { signal }).asResponse()
      },
      models: (signal) => client.models.list({ signal }).asResponse(),
      request: (url, signal, body) =>
        (body === undefined ? client.get(url, { signal }) : client.post(url, { body, signal })).asResponse()
    }
  }
}
