/** Answers an agent's requests for permission. */
import type { PermissionOption, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { existsSync } from "node:fs"
import * as Path from "node:path"
import { locate } from "../agent/paths.js"
import type { Agent } from "./agent.js"

const READING = ["read", "search", "fetch", "think"]
const WRITING = ["edit", "delete", "move"]
/** Not `other`, which is how Codex asks for a wider sandbox, and how any agent asks to use an MCP server. */
const USUAL = [...READING, "edit", "move"]

/** Each setting can only narrow what the others grant, except that `allowKinds` is the list of `allowlist`. */
export const permits = (agent: Agent, kind: string): boolean => {
  const { permissions = "allowlist", allowKinds = [], denyKinds = [] } = agent
  if (denyKinds.includes(kind) || (permissions === "readonly" && !READING.includes(kind))) return false
  return allowKinds.length > 0 ? allowKinds.includes(kind) : permissions === "auto" || USUAL.includes(kind)
}

/** Whether an agent may not do this even unasked. Agents read, and run commands that only read, without asking. */
export const forbids = (agent: Agent, kind: string): boolean =>
  agent.denyKinds?.includes(kind) === true ||
  (WRITING.includes(kind) && !permits(agent, "edit") && !permits(agent, kind))

/** For the prompt. Codex ends its turn at the first refusal, so an agent had better not ask. */
export const notice = (agent: Agent): string =>
  [
    permits(agent, "edit") ? "" : "You may not write files.",
    permits(agent, "execute")
      ? ""
      : "Do not ask for permission to run a command: it will be refused. The checks are run for you."
  ]
    .join(" ")
    .trim()

const PATH_ARGUMENT = /(path|cwd|dir|directory|root)s?$/i
const HOME = /^(~|\$\{?HOME\b)/
const SYSTEM = /^\/(dev\/(null|stdout|stderr)|(usr\/(local\/)?)?bin\/[\w.+-]+)$/

const argumentsOf = ({ rawInput }: ToolCallUpdate, name: RegExp): ReadonlyArray<string> =>
  Object.entries(Predicate.isRecord(rawInput) ? rawInput : {})
    .flatMap(([key, value]) => (name.test(key) ? [value].flat() : []))
    .filter(Predicate.isString)

/** The words of a command that may lead out of its folder. `/pattern/d` does not: there is no `/pattern`. */
const pathsIn = (command: string): ReadonlyArray<string> =>
  command.split(/[\s"'`;|&<>()=,]+/).filter((word) => {
    if (!Path.isAbsolute(word)) return HOME.test(word) || word.split(/[\\/]/).includes("..")
    return !SYSTEM.test(word) && existsSync(word.split(/(?<=.)[\\/]/)[0] ?? word)
  })

/** Whether every path that a call names is in the folder. A change that names none could be anywhere. */
export const staysIn = (directory: string, call: ToolCallUpdate): Effect.Effect<boolean, never, FileSystem> => {
  const diffs = (call.content ?? []).filter((content) => content.type === "diff")
  const commands = call.kind === "execute" ? [call.title ?? "", ...argumentsOf(call, /^(command|cmd)$/)] : []
  const paths = [
    ...[...(call.locations ?? []), ...diffs].map(({ path }) => path),
    ...argumentsOf(call, PATH_ARGUMENT),
    ...commands.flatMap(pathsIn)
  ]
  if (paths.length === 0) return Effect.succeed(!WRITING.includes(call.kind ?? "other"))
  return Effect.every(paths, (path) =>
    HOME.test(path) ? Effect.succeed(false) : Effect.isSuccess(locate(directory, path))
  )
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
