/** The table of delegate types. Nothing else branches on a delegate's type. */
import { a2a } from "./internal/delegates/a2a.js"
import { acp } from "./internal/delegates/acp.js"
import type { DelegateType } from "./internal/delegates/definition.js"
import { anthropic, openai } from "./internal/delegates/endpoints.js"
import { local } from "./internal/delegates/local.js"

export { isModel } from "./internal/agent.js"

export const TYPES = { openai, acp, local, a2a, anthropic }

type Configs = { readonly [Name in keyof typeof TYPES]: (typeof TYPES)[Name]["schema"]["Type"] }

const table: { readonly [Name in keyof Configs]: DelegateType<Configs[Name]> } = TYPES

export const typeOf = <Name extends keyof Configs>(config: { readonly type: Name }): DelegateType<Configs[Name]> =>
  table[config.type]

/** Whether it is a model that works through the tool loop in a fix. */
export const worksAsAgent = (config: Configs[keyof Configs]): boolean => "agent" in config && config.agent === true
