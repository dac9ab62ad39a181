/** The body of a request, in the parameters that this server has not refused. */
import * as Record from "effect/Record"
import type { Request } from "../../Model.js"
import type { Body } from "./api.js"
import type { Memory } from "./memory.js"
import type { Options } from "./options.js"

/** The name under which the server may still take a limit on the reply. */
export const limitName = ({ api, refused }: Memory): string | undefined => api.limits.find((name) => !refused.has(name))

export const make = ({ model, reasoningEffort, extraBody }: Options, memory: Memory, request: Request): Body => {
  const name = limitName(memory)
  const fields = {
    ...memory.api.body({ ...request, model, reasoningEffort, stream: memory.stream }),
    ...(name && request.maxTokens !== undefined && { [name]: Math.min(request.maxTokens, memory.longestReply) })
  }
  return { ...Record.filter(fields, (value, key) => value !== undefined && !memory.refused.has(key)), ...extraBody }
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

/** Learns from a complaint about one field of `sent`, and says whether the next body will differ. */
export const learn = (memory: Memory, sent: Body, complaint: string, extraBody: Body = {}): boolean => {
  const name = blamed(memory, sent, complaint)
  if (name === undefined || name in extraBody) return false
  const lower = memory.api.limits.includes(name) ? offered(Number(sent[name]), complaint) : undefined
  if (lower !== undefined) memory.longestReply = Math.min(memory.longestReply, lower)
  else if (name === "stream") memory.stream = false
  else memory.refused.add(name)
  return true
}
