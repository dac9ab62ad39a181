/** What the command's `--help` shares with the schemas. Nothing here may load Effect. */

/** The longest delay that Node's timers can hold. */
export const MAX_SECONDS = 2_000_000

export const STRATEGIES = ["ladder", "adaptive"] as const

/** How long each of a repository's commands may take, unless that is set. */
export const COMMAND_SECONDS = 300

/** The coding agents that `Init` can give a hook. */
export const HOOK_AGENTS = ["claude", "codex", "gemini", "copilot", "cursor"] as const
