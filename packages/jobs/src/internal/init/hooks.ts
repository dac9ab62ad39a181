/** Adds `coder verify --hook` to the settings of coding agents. */
import { indentOf } from "@coder/host/Text"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import * as Jsonc from "jsonc-parser"
import * as Path from "node:path"
import { HOOK_AGENTS } from "../../Constants.js"
import * as Errors from "../../Errors.js"
import type { JobError } from "../../JobError.js"
import { type Edit, present } from "./edits.js"

type Agent = (typeof HOOK_AGENTS)[number]

interface Settings {
  readonly name: string
  readonly file: string
  readonly version?: number
  readonly events: readonly [start: string, stop: string]
  /** One member of an event's list. */
  readonly entry: (command: string, seconds?: number) => object
  readonly readsClaudes?: true
  readonly note?: string
}

const grouped = (command: string, timeout?: number) => ({ hooks: [{ type: "command", command, timeout }] })

const AGENTS: Readonly<Record<Agent, Settings>> = {
  claude: { name: "Claude Code", file: ".claude/settings.json", events: ["SessionStart", "Stop"], entry: grouped },
  codex: {
    name: "Codex",
    file: ".codex/hooks.json",
    events: ["SessionStart", "Stop"],
    entry: grouped,
    note: "Codex skips the hook until you approve it, with /hooks."
  },
  gemini: {
    name: "Gemini CLI",
    file: ".gemini/settings.json",
    events: ["SessionStart", "AfterAgent"],
    entry: (command, seconds) => grouped(command, seconds && seconds * 1000)
  },
  copilot: {
    name: "Copilot CLI",
    file: ".github/hooks/coder.json",
    version: 1,
    events: ["sessionStart", "agentStop"],
    entry: (bash, timeoutSec) => ({ type: "command", bash, timeoutSec }),
    readsClaudes: true
  },
  cursor: {
    name: "Cursor",
    file: ".cursor/hooks.json",
    version: 1,
    events: ["sessionStart", "stop"],
    entry: (command, timeout) => ({ command, timeout }),
    readsClaudes: true
  }
}

export interface Hook {
  readonly command: string
  readonly seconds: number
}

const IS_OURS = /\bcoder\b.*\bverify\b.*--hook\b/

/** The command of the first hook of ours in an event's list, however the user has adapted it. */
const oursIn = (value: unknown): string | undefined => {
  if (typeof value === "string") return IS_OURS.test(value) ? value : undefined
  return Predicate.isObject(value) ? Object.values(value).map(oursIn).find(Boolean) : undefined
}

const parse = (path: string, text: string, events: ReadonlyArray<string>) =>
  Effect.gen(function* () {
    const refuse = (problem: string) => Errors.config(`${path} ${problem}. Mend it, and run this again.`)
    const errors: Array<Jsonc.ParseError> = []
    const value: unknown = Jsonc.parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {}
    if (errors[0]) return yield* refuse(`is not JSON at line ${text.slice(0, errors[0].offset).split("\n").length}`)
    if (!Predicate.isRecord(value)) return yield* refuse("must hold a JSON object")
    const { hooks = {}, version } = value
    if (!Predicate.isRecord(hooks)) return yield* refuse('must have an object as its "hooks"')
    const stray = events.find((event) => hooks[event] !== undefined && !Array.isArray(hooks[event]))
    if (stray !== undefined) return yield* refuse(`must have a list as its "hooks.${stray}"`)
    return { version, commands: events.map((event) => oursIn(hooks[event])) }
  })

const set = (text: string, path: Jsonc.JSONPath, value: unknown): string => {
  const indent = indentOf(/^[ \t]+"/m.exec(text)?.[0] ?? "  ")
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length }
  return Jsonc.applyEdits(text, Jsonc.modify(text, path, value, { formattingOptions }))
}

const edit = (directory: string, agent: Agent, hook: Hook): Effect.Effect<Edit, JobError> =>
  Effect.gen(function* () {
    const { file, version, events, entry } = AGENTS[agent]
    const path = Path.join(directory, file)
    const before = yield* present("settings file", path)
    const held = yield* parse(path, before, events)
    const [atStart, atStop] = held.commands
    // The two events share what they remember only if they have the same arguments.
    const command = atStop ?? atStart ?? hook.command
    let after = before.trim() === "" ? "{}\n" : before
    if (version !== undefined && held.version === undefined) after = set(after, ["version"], version)
    if (atStart === undefined) after = set(after, ["hooks", events[0], -1], entry(command))
    if (atStop === undefined) after = set(after, ["hooks", events[1], -1], entry(command, hook.seconds))
    return { path, before, after }
  })

const isHooked = (directory: string, agent: Agent): Effect.Effect<boolean> => {
  const { file, events } = AGENTS[agent]
  return present("settings file", Path.join(directory, file)).pipe(
    Effect.flatMap((text) => parse(file, text, events)),
    Effect.match({ onFailure: () => false, onSuccess: ({ commands }) => commands[1] !== undefined })
  )
}

/** What gives each of these agents the hook, once. */
export const hookEdits = (
  directory: string,
  agents: ReadonlyArray<Agent>,
  hook: Hook
): Effect.Effect<{ readonly edits: ReadonlyArray<Edit>; readonly notes: ReadonlyArray<string> }, JobError> =>
  Effect.gen(function* () {
    const claudeHas = agents.includes("claude") || (yield* isHooked(directory, "claude"))
    const edits: Array<Edit> = []
    const notes: Array<string> = []
    for (const agent of HOOK_AGENTS) {
      const { name, file, readsClaudes, note } = AGENTS[agent]
      if (readsClaudes && claudeHas) {
        const reads = `${name} also reads ${AGENTS.claude.file}`
        if (agents.length > 0 && (yield* isHooked(directory, agent)))
          notes.push(`${reads}, so it may run the hook twice. If it does, take the hook out of ${file}.`)
        else if (agents.includes(agent)) notes.push(`${reads}, so it gets no second hook in ${file}.`)
      } else if (agents.includes(agent)) {
        edits.push(yield* edit(directory, agent, hook))
        if (note !== undefined) notes.push(note)
      }
    }
    return { edits, notes }
  })
