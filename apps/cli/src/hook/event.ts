/** What Claude Code, Codex, Gemini CLI, Copilot CLI and Cursor send to a hook, as one shape, and how each is answered. */
import * as Errors from "@coder/jobs/Errors"
import { LIMITS, readText } from "@coder/jobs/Files"
import type { JobError } from "@coder/jobs/JobError"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as Path from "node:path"

const maybe = <A, I>(schema: Schema.Schema<A, I>) => Schema.optionalWith(schema, { nullable: true })

const Sent = Schema.Struct({
  hook_event_name: maybe(Schema.String),
  session_id: maybe(Schema.String),
  transcript_path: maybe(Schema.String),
  cwd: maybe(Schema.String),
  /** Why a session starts. */
  source: maybe(Schema.String),
  /** Present in a SubagentStop event. */
  agent_id: maybe(Schema.String),
  permission_mode: maybe(Schema.String),
  stop_hook_active: maybe(Schema.Boolean),
  /** Work that is still going on, and that will wake the agent when it ends. */
  background_tasks: maybe(Schema.Array(Schema.Record({ key: Schema.String, value: Schema.Unknown }))),
  // Copilot's own spellings. It does not name the event.
  sessionId: maybe(Schema.String),
  transcriptPath: maybe(Schema.String),
  // Cursor's, whichever file it read the hook from.
  conversation_id: maybe(Schema.String),
  loop_count: maybe(Schema.Number),
  status: maybe(Schema.String),
  workspace_roots: maybe(Schema.Array(Schema.String))
})
type Sent = typeof Sent.Type

export interface Event {
  /** `idle` is a stop at which the agent could not act on an answer. `busy` is one at which others are still editing. */
  readonly kind: "start" | "stop" | "idle" | "busy"
  readonly conversation: string
  /** Whether the conversation begins with this event, so that the agent has done nothing yet. */
  readonly isNew: boolean
  /** Empty for the main agent. */
  readonly agent: string
  readonly cwd: string
  readonly transcript: string | undefined
  /** Whether the agent is still going because a hook sent it back. Undefined if it does not say. */
  readonly wasSentBack: boolean | undefined
  /** How often it was, if the agent counts that itself. */
  readonly blocks: number | undefined
  readonly isCursor: boolean
}

/** A shell or a monitor may be a server that never ends, so waiting for those would turn the hook off. */
const EDITORS: ReadonlySet<unknown> = new Set(["subagent", "workflow", "teammate"])
const ENDED: ReadonlySet<unknown> = new Set(["completed", "failed", "killed", "idle"])

/** A subagent that is stopping is still listed itself. */
const isStillEditing = ({ background_tasks = [], agent_id }: Sent): boolean =>
  background_tasks.some(
    ({ id, type, status }) => EDITORS.has(type) && !ENDED.has(status) && (agent_id === undefined || id !== agent_id)
  )

const kindOf = (sent: Sent): Event["kind"] => {
  const name = sent.hook_event_name ?? (sent.source === undefined ? "stop" : "sessionStart")
  if (name.toLowerCase() === "sessionstart") return "start"
  if (sent.permission_mode === "plan" || sent.status === "aborted" || sent.status === "error") return "idle"
  return isStillEditing(sent) ? "busy" : "stop"
}

const eventOf = (sent: Sent): Event => {
  const kind = kindOf(sent)
  const transcript = sent.transcript_path || sent.transcriptPath || undefined
  return {
    kind,
    conversation: sent.conversation_id ?? sent.session_id ?? sent.sessionId ?? transcript ?? "",
    isNew: kind === "start" && sent.source !== "resume" && sent.source !== "compact",
    agent: sent.agent_id ?? "",
    cwd: Path.resolve(sent.cwd || sent.workspace_roots?.[0] || "."),
    transcript,
    wasSentBack: sent.loop_count === undefined ? sent.stop_hook_active : sent.loop_count > 0,
    blocks: sent.loop_count,
    isCursor: sent.conversation_id !== undefined || sent.loop_count !== undefined
  }
}

export const readEvent: Effect.Effect<Event, JobError> = Effect.flatMap(
  Effect.suspend(() => readText("hook event", "-", LIMITS.tests)),
  (text) =>
    Effect.mapBoth(Schema.decode(Schema.parseJson(Sent))(text), {
      onFailure: () => Errors.usage("--hook reads an event from stdin, as a JSON object. Run it as an agent's hook."),
      onSuccess: eventOf
    })
)

/** With neither, the agent may stop. */
export interface Answer {
  /** Sends the agent back, with this text. */
  readonly toAgent?: string
  readonly toUser?: string
}

/** Codex refuses a key that it does not know, so each agent gets only its own. */
export const reply = (isCursor: boolean, { toAgent, toUser }: Answer): object => {
  if (toAgent === undefined) return toUser === undefined ? {} : { systemMessage: toUser }
  return isCursor ? { followup_message: toAgent } : { decision: "block", reason: toAgent }
}
