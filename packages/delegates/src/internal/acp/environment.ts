/** The variables that an agent gets: nothing of ours but what is listed here or named by the user. */
import { scrubbed } from "@coder/host/Environment"
import type { Agent } from "./agent.js"

// In every list, a name that ends in `_` stands for all that begin with it.

/** How a program finds the user's folders, keyring and network. */
const COMMON = [
  ["HOME", "USER", "LOGNAME", "SHELL", "TERM", "TMPDIR", "XDG_", "DBUS_SESSION_BUS_ADDRESS"],
  ["USERPROFILE", "USERNAME", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA", "PROGRAMFILES", "TEMP", "TMP"],
  ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR"],
  ["NPM_CONFIG_REGISTRY", "DO_NOT_TRACK", "DISABLE_TELEMETRY"]
].flat()

const OPENAI = ["OPENAI_API_KEY", "OPENAI_BASE_URL", "OPENAI_MODEL"]

/** Each agent's own login and choice of provider, by the names of its program and package. */
const LOGINS = [
  {
    programs: ["claude-agent-acp", "claude-code-acp"],
    variables: [
      ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL", "ANTHROPIC_CUSTOM_HEADERS"],
      ["ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_", "ANTHROPIC_BEDROCK_", "ANTHROPIC_VERTEX_", "CLAUDE_CONFIG_DIR"],
      ["CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_EXECUTABLE", "CLAUDE_CODE_USE_", "CLAUDE_CODE_DISABLE_"]
    ].flat()
  },
  { programs: ["codex-acp"], variables: [...OPENAI, "CODEX_API_KEY", "CODEX_HOME", "CODEX_PATH", "CODEX_CONFIG"] },
  {
    programs: ["gemini", "gemini-cli"],
    variables: [
      "GEMINI_",
      "GOOGLE_API_KEY",
      "GOOGLE_GEMINI_",
      "GOOGLE_GENAI_",
      "GOOGLE_CLOUD_PROJECT",
      "GOOGLE_CLOUD_LOCATION"
    ]
  },
  { programs: ["qwen", "qwen-code"], variables: [...OPENAI, "QWEN_", "DASHSCOPE_API_KEY"] },
  { programs: ["copilot"], variables: ["COPILOT_"] }
]

/** The agent is the command, or else the first thing that `npx`, `node` or the like is given. */
const loginOf = ({ command, args = [] }: Agent): ReadonlyArray<string> => {
  const words = [command, args.find((arg) => !arg.startsWith("-")) ?? ""].flatMap((path) =>
    (path.split(/node_modules[\\/](?!.*node_modules)/)[1] ?? path.replace(/.*[\\/]/, "")).split(/[\\/@.]/)
  )
  return LOGINS.find(({ programs }) => programs.some((program) => words.includes(program)))?.variables ?? []
}

const isAmong = (names: ReadonlyArray<string>, variable: string): boolean =>
  names.some((name) => (name.endsWith("_") ? variable.startsWith(name) : variable === name))

export const environmentOf = (agent: Agent): Readonly<Record<string, string>> => {
  const { env, envPass = [], envRemove = [] } = agent
  const named = [...loginOf(agent), ...envPass]
  const passed = Object.keys(process.env).filter((name) => isAmong(COMMON, name.toUpperCase()) || isAmong(named, name))
  const inherited = Object.entries(scrubbed({ env: passed })).filter(([name]) => !isAmong(envRemove, name))
  return { ...Object.fromEntries(inherited), ...env }
}
