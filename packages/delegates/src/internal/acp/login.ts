/** Which of an agent's ways to log in to take. */
import type { AuthMethod } from "@agentclientprotocol/sdk"
import * as Schema from "effect/Schema"
import type { Agent } from "./agent.js"
import { environmentOf } from "./environment.js"

const namesVariables = Schema.is(Schema.Struct({ vars: Schema.Array(Schema.Struct({ name: Schema.String })) }))

/** Older agents say so in `_meta`. */
const needsTerminal = (method: AuthMethod): boolean =>
  ("type" in method && method.type === "terminal") || method._meta?.["type"] === "terminal"

/** Those that it lists, or else the one that its id spells: `gemini-api-key` reads `GEMINI_API_KEY`. */
const variablesOf = (method: AuthMethod): ReadonlyArray<string> =>
  namesVariables(method) ? method.vars.map(({ name }) => name) : [method.id.toUpperCase().replaceAll("-", "_")]

/** A key that is set comes first. Agents list the browser before it, where nobody is waiting. */
export const methodId = (agent: Agent, offered: ReadonlyArray<AuthMethod>): string | undefined => {
  const environment = environmentOf(agent)
  const usable = offered.filter((method) => !needsTerminal(method))
  const keyed = usable.find((method) => variablesOf(method).some((name) => environment[name]?.trim()))
  return agent.authMethod ?? (keyed ?? usable[0])?.id
}
