/**
 * `coder verify --hook`: a Stop hook for Claude Code. The event comes as JSON on stdin, and the answer goes as JSON on
 * stdout with exit code 0. Exit code 2 would also block, so no error may end with it.
 */
import * as Host from "@coder/host/Host"
import * as Errors from "@coder/jobs/Errors"
import { LIMITS, readText } from "@coder/jobs/Files"
import type { JobError } from "@coder/jobs/JobError"
import { variable } from "@coder/jobs/Values"
import type * as Verify from "@coder/jobs/Verify"
import { describe } from "@coder/syntax/Concerns"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import type { Handler } from "../launch.js"
import { plain, plainJson, plural } from "../render/style.js"

const Event = Schema.Struct({
  session_id: Schema.optional(Schema.String),
  /** Present in a SubagentStop event. */
  agent_id: Schema.optional(Schema.String),
  cwd: Schema.optional(Schema.String),
  permission_mode: Schema.optional(Schema.String),
  /** Whether the agent is still going because a Stop hook blocked it. */
  stop_hook_active: Schema.optional(Schema.Boolean),
  /** Work that is still going on, and that will wake the agent when it ends. */
  background_tasks: Schema.optional(
    Schema.NullOr(Schema.Array(Schema.Record({ key: Schema.String, value: Schema.Unknown })))
  )
})
type Event = typeof Event.Type

/** `reason` goes to the agent and `systemMessage` to the user. An empty answer lets it stop. */
interface Answer {
  readonly decision?: "block"
  readonly reason?: string
  readonly systemMessage?: string
}

/** A shell or a monitor may be a server that never ends, so waiting for those would turn the hook off. */
const EDITORS: ReadonlySet<unknown> = new Set(["subagent", "workflow", "teammate"])
const ENDED: ReadonlySet<unknown> = new Set(["completed", "failed", "killed", "idle"])

/** A subagent that is stopping is still listed itself. */
const isStillEditing = ({ background_tasks, agent_id }: Event): boolean =>
  (background_tasks ?? []).some(
    ({ id, type, status }) => EDITORS.has(type) && !ENDED.has(status) && (agent_id === undefined || id !== agent_id)
  )

const readEvent: Effect.Effect<Event, JobError> = Effect.suspend(() => {
  const wrong = Errors.usage("--hook reads a Stop event from stdin, as a JSON object. Run it as a Claude Code hook.")
  if (process.stdin.isTTY) return wrong
  return Effect.flatMap(readText("hook event", "-", LIMITS.tests), (text) =>
    Effect.orElseFail(Schema.decode(Schema.parseJson(Event))(text), () => wrong)
  )
})

/** The event's `cwd` follows the agent's `cd`, and CLAUDE_PROJECT_DIR does not follow it into a worktree. */
const projectAround = (cwd: string, markers: ReadonlyArray<string>): Effect.Effect<string, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const project = yield* variable("CLAUDE_PROJECT_DIR")
    for (let folder = cwd; folder !== Path.dirname(folder); folder = Path.dirname(folder)) {
      const has = (name: string) => Effect.isSuccess(fs.access(Path.join(folder, name)))
      if (folder === project || (yield* Effect.exists(markers, has))) return folder
    }
    return project ?? cwd
  })

/** How often this agent was blocked since the user last spoke. Each stop is a new process, so it is kept in a file. */
const blockCounter = ({ session_id, agent_id, stop_hook_active }: Event) =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const name = createHash("sha256")
      .update(JSON.stringify([session_id, agent_id]))
      .digest("hex")
    const file = Path.join(yield* Host.cacheDirectory, "stop-hook", name)
    const saved = yield* Effect.option(Effect.map(fs.readFileString(file), Number))
    const blocks = stop_hook_active === true ? Option.getOrElse(saved, () => 0) : 0
    return {
      blocks,
      add: fs
        .makeDirectory(Path.dirname(file), { recursive: true })
        .pipe(Effect.zipRight(fs.writeFileString(file, String(blocks + 1))), Effect.isSuccess),
      clear: Effect.ignore(fs.remove(file))
    }
  })

const SHOWN_CONCERNS = 5

/** Concerns do not block, so the user is the one to hear of them. */
const consent = ({ concerns = [] }: Verify.Result): Answer => {
  if (concerns.length === 0) return {}
  const lines = concerns.slice(0, SHOWN_CONCERNS).map((concern) => plain(describe(concern)))
  return {
    systemMessage: [`coder verify: the checks pass, with ${plural(concerns.length, "concern")}.`, ...lines].join("\n")
  }
}

const advice = ({ base = "" }: Verify.Result): string =>
  `Put back what was weakened (\`git diff ${base.slice(0, 12)}\` shows the change), and fix the code. New tests are welcome. ` +
  "If the task really needs an existing test to change, keep the change and tell the user which file and why: only they can allow it."

const answer = (event: Event, report: Verify.Result, rounds: number): Effect.Effect<Answer, never, FileSystem> =>
  Effect.gen(function* () {
    const counter = yield* blockCounter(event)
    if (report.passed) return yield* Effect.as(counter.clear, consent(report))
    // With nowhere to count, the event's own flag still bounds it to one round.
    const again = counter.blocks < rounds && ((yield* counter.add) || event.stop_hook_active !== true)
    const checksPass = report.commands.every(({ passed }) => passed)
    if (!again) {
      const command = plain((checksPass ? report.failing[0] : report.commands.at(-1)?.command) ?? "")
      const tried = plural(Math.max(1, counter.blocks), "round")
      const problem = checksPass
        ? `the change still does not hold against the base (${command})`
        : `\`${command}\` still fails`
      return { systemMessage: `coder verify: ${problem} after ${tried}. The work is NOT verified.` }
    }
    const failing = report.output.slice(report.output.lastIndexOf("\nVERIFY_RESULT: PASS") + 1)
    const [problem, cure] = checksPass
      ? ["The checks pass, but the change does not hold against its base", advice(report)]
      : ["The project's checks fail", "Fix the cause; do not weaken the tests or the checks."]
    return {
      decision: "block",
      reason:
        `${problem}, so the work is not done (round ${counter.blocks + 1} of ${rounds}). ` +
        `${cure}\n\n${failing.replace(/^VERIFY_RESULT: PASS.*\n\n/, "")}`
    }
  })

export const stopHook = (
  flags: {
    readonly dir?: string | undefined
    readonly rounds?: number | undefined
    readonly base?: string | undefined
  },
  check: (directory: string) => Effect.Effect<Verify.Result, Errors.AnyError, FileSystem>
): Handler =>
  Effect.gen(function* () {
    const event = yield* readEvent
    // An agent that is only planning may not edit, so sending it back cannot help.
    if (event.permission_mode === "plan") return {}
    if (isStillEditing(event)) {
      return { systemMessage: "coder verify: background tasks may still be editing, so nothing is verified yet." }
    }
    // With a base, a coder.yaml that the agent put in a subfolder must not move the checks there.
    const markers = flags.base === undefined ? ["coder.yaml", ".git"] : [".git"]
    const report = yield* check(flags.dir ?? (yield* projectAround(Path.resolve(event.cwd ?? "."), markers)))
    if (report.error !== undefined) return yield* Errors.config(report.error.message)
    return yield* answer(event, report, flags.rounds ?? 3)
  }).pipe(
    // The agent cannot mend the set-up, so the user is told instead.
    Effect.catchAll(({ message }) =>
      Effect.succeed<Answer>({
        systemMessage: `coder verify could not run, so nothing was verified: ${plain(message)}`
      })
    ),
    Effect.map((json) => ({ json, text: `${plainJson(JSON.stringify(json))}\n`, exitCode: 0 }))
  )
