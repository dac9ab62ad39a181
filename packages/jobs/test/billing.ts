/**
 * A provider that bills as Anthropic's and OpenAI's guides to prompt caching say. A prefix is cached only at a
 * breakpoint and from a least length, a write costs 1.25 times the input price, and a read a tenth. A token is four bytes.
 */
import { delta, failure, type Handler, message, stream } from "../../delegates/test/loopback.js"

type Json = Record<string, unknown>

export const PRICE = { input: 4, output: 20, cached: 0.4, cache_write: 5 }
const LEAST_CACHED = 1024
const MOST_BREAKPOINTS = 4
const OUTPUT_TOKENS = 100

/** The prompt's blocks in order, each with whether it is a breakpoint. */
const blocksOf = (body: Json): ReadonlyArray<{ readonly text: string; readonly marked: boolean }> => {
  const turns = [
    { role: "system", content: body["system"] ?? [] },
    ...((body["messages"] ?? body["input"]) as Array<Json>)
  ]
  const blocks = turns.flatMap(({ content, output, ...rest }) => {
    const parts = content ?? output ?? ""
    return (Array.isArray(parts) ? (parts as Array<Json>) : [{ text: parts }]).map((part) => {
      const { cache_control, prompt_cache_breakpoint, type: _, text = "", ...others } = part
      return {
        text: JSON.stringify({ ...rest, ...others }) + String(text),
        marked: (cache_control ?? prompt_cache_breakpoint) !== undefined
      }
    })
  })
  return [{ text: JSON.stringify(body["tools"] ?? ""), marked: false }, ...blocks]
}

/** `reply` gives the model's text for each call, counted from 0. */
export const provider = (reply: (call: number) => string) => {
  const cache = new Set<string>()
  const calls: Array<{ prompt: string; tokens: number; inputUsd: number; usd: number }> = []
  const handler: Handler = (response, request) => {
    const { url = "", body } = request
    if (request.method !== "POST") return failure(404, "Not Found")(response, request)
    const blocks = blocksOf(body)
    const isAnthropic = url.endsWith("/messages")
    // OpenAI adds a breakpoint of its own at the end, unless it is told not to.
    const implicit = !isAnthropic && (body["prompt_cache_options"] as Json | undefined)?.["mode"] !== "explicit"
    const prefixes = blocks.map((_, at) => blocks.slice(0, at + 1).reduce((all, { text }) => all + text, ""))
    const marked = prefixes.filter((_, at) => blocks[at]?.marked === true || (implicit && at === blocks.length - 1))
    if (marked.length > MOST_BREAKPOINTS) return failure(400, "Too many breakpoints")(response, request)

    const count = (text = "") => Math.ceil(Buffer.byteLength(text) / 4)
    const cacheable = marked.filter((prefix) => count(prefix) >= LEAST_CACHED)
    const prompt = prefixes.at(-1) ?? ""
    const [tokens, read] = [count(prompt), count(cacheable.findLast((prefix) => cache.has(prefix)))]
    const written = count(cacheable.at(-1)) - read
    // An entry can be read once the response has begun.
    response.once("finish", () => cacheable.forEach((prefix) => cache.add(prefix)))
    const plain = tokens - read - written
    const inputUsd = (plain * PRICE.input + read * PRICE.cached + written * PRICE.cache_write) / 1e6
    const text = reply(calls.length)
    calls.push({ prompt, tokens, inputUsd, usd: inputUsd + (OUTPUT_TOKENS * PRICE.output) / 1e6 })

    const details = { cached_tokens: read, cache_write_tokens: written }
    if (isAnthropic) {
      const cached = { cache_read_input_tokens: read, cache_creation_input_tokens: written }
      const usage = { input_tokens: plain, output_tokens: OUTPUT_TOKENS, ...cached }
      return message([{ type: "text", text }], usage)(response, request)
    }
    if (url.endsWith("/responses")) {
      const output = [{ type: "message", content: [{ type: "output_text", text }] }]
      const usage = { input_tokens: tokens, output_tokens: OUTPUT_TOKENS, input_tokens_details: details }
      return stream({ type: "response.completed", response: { status: "completed", output, usage } })(response, request)
    }
    const usage = { prompt_tokens: tokens, completion_tokens: OUTPUT_TOKENS, prompt_tokens_details: details }
    stream(delta({ content: text }, "stop"), { choices: [], usage }, "[DONE]")(response, request)
  }
  const sum = (key: "tokens" | "inputUsd" | "usd") => calls.reduce((total, call) => total + call[key], 0)
  const bill = () => ({
    usd: sum("usd"),
    tokens: sum("tokens"),
    ofListPrice: sum("inputUsd") / ((sum("tokens") * PRICE.input) / 1e6)
  })
  return { handler, calls, bill }
}
