/** Answers an agent's requests for permission. */
import type { PermissionOption, RequestPermissionResponse } from "@agentclientprotocol/sdk"
import type { Agent } from "../../Acp.js"

const READING = ["read", "search", "fetch", "think"]
const RISKY = ["execute", "delete"]

/** Kinds of tool call whose locations get changed. */
export const WRITING: ReadonlyArray<string> = ["edit", "delete", "move"]

export const permits = ({ permissions = "auto", allowKinds = [], denyKinds = [] }: Agent, kind: string): boolean => {
  if (permissions === "auto") return true
  if (denyKinds.includes(kind)) return false
  if (allowKinds.length > 0) return allowKinds.includes(kind)
  if (permissions === "readonly") return READING.includes(kind)
  return denyKinds.length > 0 || !RISKY.includes(kind)
}

/** Chooses by kind, as ids and order are the agent's own. "Once" comes first: an agent may save "always" for good. */
export const answer = (options: ReadonlyArray<PermissionOption>, allow: boolean): RequestPermissionResponse => {
  const verb = allow ? "allow" : "reject"
  const option =
    options.find(({ kind }) => kind === `${verb}_once`) ?? options.find(({ kind }) => kind === `${verb}_always`)
  return {
    outcome: option === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId: option.optionId }
  }
}
