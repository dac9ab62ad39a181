/** The body of a request, in the parameters that this server has not refused. */
import * as Record from "effect/Record"
import type { Request } from "../../Model.js"
import { joined } from "../joined.js"
import type { Body } from "./api.js"
import type { Marker } from "./breakpoints.js"
import type { Memory } from "./memory.js"
import type { Options } from "./options.js"

/** The name under which the server may still take a limit on the reply. */
export const limitName = ({ api, refused }: Memory): string | undefined => api.limits.find((name) => !refused.has(name))

/** The marker of cache breakpoints that the server may still take. */
export const markerOf = ({ marker, refused }: Memory): Marker | undefined =>
  marker === undefined || refused.has(marker) ? undefined : marker

const limitOf = ({ api, contextTokens = Infinity, longestReply }: Memory, request: Request): number | undefined => {
  // Prompts leave a quarter of the window to a reply that has no limit.
  const wanted = request.maxTokens ?? (api.usualLimit && Math.min(api.usualLimit, Math.floor(contextTokens / 4)))
  return wanted === undefined ? undefined : Math.min(wanted, longestReply)
}

export const make = ({ model, reasoningEffort, extraBody }: Options, memory: Memory, request: Request): Body => {
  const { api, stream, refused } = memory
  const [name, maxTokens, marker] = [limitName(memory), limitOf(memory, request), markerOf(memory)]
  const messages = marker === undefined ? joined(request.messages) : request.messages
  const fields = {
    ...api.body({ ...request, messages, maxTokens, model, reasoningEffort, stream, marker, refused }),
    ...(name && { [name]: maxTokens })
  }
  return { ...Record.filter(fields, (value, key) => value !== undefined && !refused.has(key)), ...extraBody }
}

const ALIASES: Readonly<Record<string, string>> = { stream: "streaming", stream_options: "include_usage" }

/** Of the fields in `sent` that a call can do without, the one that a complaint names first. */
const blamed = ({ api }: Memory, sent: Body, complaint: string): string | undefined =>
  [...api.optional, ...api.limits, "stream"]
    .filter((name) => sent[name] !== undefined && sent[name] !== false)
    .map((name) => ({ name, at: complaint.search(new RegExp(`\\b(${name}|${ALIASES[name] ?? name})\\b`, "i")) }))
    .filter(({ at }) => at !== -1)
    .sort((a, b) => a.at - b.at)[0]?.name

/** The lower limit that a refusal of `limit` offers, as in "max_tokens: 90000 > 64000" or "the range is [1, 8192]". */
const offered = (limit: number, complaint: string): number | undefined => {
  const numbers = Array.from(complaint.matchAll(/(?<![\w.-])\d{4,7}(?![\w-])/g), Number).filter((one) => one < limit)
  return numbers.length === 0 ? undefined : numbers.reduce((a, b) => Math.max(a, b))
}

/** A body, and what was known to be refused when it was made. Another call may have learned more since. */
interface Sent {
  readonly body: Body
  readonly known: ReadonlySet<string>
}

/** Learns from a complaint about one field of a body, and says whether the next body will differ. */
export const learn = (
  memory: Memory,
  { body: sent, known }: Sent,
  complaint: string,
  extraBody: Body = {}
): boolean => {
  const { fallbacks = {}, usualLimit } = memory.api
  const fallback = Record.keys(fallbacks).find((one) => !known.has(one) && fallbacks[one]?.test(complaint))
  if (fallback !== undefined) {
    memory.refused.add(fallback)
    return true
  }
  const name = blamed(memory, sent, complaint)
  if (name === undefined || name in extraBody) return false
  const lower = memory.api.limits.includes(name) ? offered(Number(sent[name]), complaint) : undefined
  if (lower !== undefined) memory.longestReply = Math.min(memory.longestReply, lower)
  else if (usualLimit !== undefined && memory.api.limits.includes(name)) return false
  else if (name === "stream") memory.stream = false
  else memory.refused.add(name)
  return true
}
