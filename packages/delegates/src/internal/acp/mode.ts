/** Puts a session in a mode in which the agent asks before it acts. Without that, permissions decide nothing. */
import type { NewSessionResponse } from "@agentclientprotocol/sdk"
import type { ProposerError } from "@coder/ladder/Proposer"
import * as Effect from "effect/Effect"
import { rejected } from "../errors.js"
import type { Agent } from "./agent.js"
import type { Connection } from "./connection.js"
import { permits } from "./permission.js"

/** `default` is the name at Claude, Gemini and Qwen, and `read-only` at Codex. */
const ASKING = ["default", "read-only"]
/** Codex keeps commands to the folder in this mode. One that we grant under `read-only` leaves its sandbox. */
const CONFINED = "workspace-write"

/**
 * For `session/new`. In any mode, Claude would obey the hooks and standing permissions in the repository's settings, and
 * the standing permissions in the user's. It could also enter plan mode, which it cannot leave unless we let it switch.
 */
export const metaOf = (settings: Agent) => ({
  claudeCode: {
    options: {
      settingSources: ["user"],
      settings: { permissions: { ask: ["Bash", "Edit", "Write", "NotebookEdit", "WebFetch", "mcp__*"] } },
      disallowedTools: ["EnterPlanMode", "EnterWorktree", ...(permits(settings, "execute") ? [] : ["Bash"])]
    }
  }
})

export const set = (
  settings: Agent,
  { agent, call }: Connection,
  { sessionId, modes, configOptions }: NewSessionResponse
): Effect.Effect<void, ProposerError> =>
  Effect.gen(function* () {
    const { name, mode, permissions, allowKinds = [], denyKinds = [] } = settings
    const option = configOptions?.find(({ category }) => category === "mode")
    const choices = option?.type === "select" ? option.options : []
    const offered =
      modes?.availableModes.map(({ id }) => id) ??
      choices.flatMap((choice) => ("group" in choice ? choice.options : [choice])).map(({ value }) => value)
    const confined = ["edit", "delete", "move", "execute"].every((kind) => permits(settings, kind)) ? [CONFINED] : []
    const modeId = (mode === undefined ? [...confined, ...ASKING] : [mode]).find((id) => offered.includes(id))
    if (modeId === undefined) {
      const unlimited = permissions === "auto" && allowKinds.length + denyKinds.length === 0
      if (mode === undefined && (unlimited || offered.length === 0)) return
      const lack = mode === undefined ? "that is known to ask before it acts" : JSON.stringify(mode)
      return yield* rejected(
        `${name} has no mode ${lack}. It offers ${JSON.stringify(offered)}. Set its mode to one that asks, or its permissions to auto.`
      )
    }
    yield* call<unknown>("rejected", () =>
      modes || option === undefined
        ? agent.request("session/set_mode", { sessionId, modeId })
        : agent.request("session/set_config_option", { sessionId, configId: option.id, value: modeId })
    )
  })
