/**
 * `coder verify --hook`: a Stop hook for Claude Code. The event comes as JSON on stdin, and the answer goes as JSON on
 * stdout with exit code 0. Exit code 2 would also block, so no error may end with it.
 */
import type { JobError } from "@coder/jobs/JobError"
import * as Errors from "@coder/jobs/unstable/Errors"
import { LIMITS, readText } from "@coder/jobs/unstable/Files"
import { variable } from "@coder/jobs/unstable/Values"
import type * as Verify from "@coder/jobs/Verify"
import * as Host from "@coder/verifier/Host"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import type { Handler } from "../launch.js"
import { plain, plural } from "../render/style.js"

const Event = Schema.Struct({
  session_id: Schema.optional(Schema.String),
  /** Present in a SubagentStop event. */
  agent_id: Schema.optional(Schema.String),
  cwd: Schema.optional(Schema.String),
  permission_mode: Schema.optional(Schema.String),
  /** Whether the agent is still going because a Stop hook blocked it. */
  stop_hook_active: Schema.optional(Schema.Boolean)
})
type Event = typeof Event.Type

/** `reason` goes to the agent and `systemMessage` to the user. An empty answer lets it stop. */
interface Answer {
  readonly decision?: "block"
  readonly reason?: string
  readonly systemMessage?: string
}

const readEvent: Effect.Effect<Event, JobError> = Effect.suspend(() => {
  const wrong = Errors.usage("--hook reads a Stop event from stdin, as a JSON object. Run it as a Claude Code hook.")
  if (process.stdin.isTTY) return wrong
  return Effect.flatMap(readText("hook event", "-", LIMITS.tests), (text) =>
    Effect.orElseFail(Schema.decode(Schema.parseJson(Event))(text), () => wrong)
  )
})

/** The event's `cwd` follows the agent's `cd`, and CLAUDE_PROJECT_DIR does not follow it into a worktree. */
const projectAround = (cwd: string): Effect.Effect<string, never, FileSystem> =>
  Effect.gen(function* () {
    const fs = yield* FileSystem
    const project = yield* variable("CLAUDE_PROJECT_DIR")
    for (let folder = cwd; folder !== Path.dirname(folder); folder = Path.dirname(folder)) {
      const has = (name: string) => Effect.isSuccess(fs.access(Path.join(folder, name)))
      if (folder === project || (yield* Effect.exists(["coder.yaml", ".git"], has))) return folder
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

const answer = (event: Event, report: Verify.Result, rounds: number): Effect.Effect<Answer, never, FileSystem> =>
  Effect.gen(function* () {
    const counter = yield* blockCounter(event)
    if (report.passed) return yield* Effect.as(counter.clear, {})
    // With nowhere to count, the event's own flag still bounds it to one round.
    const again = counter.blocks < rounds && ((yield* counter.add) || event.stop_hook_active !== true)
    if (!again) {
      const command = plain(report.commands.at(-1)?.command ?? "")
      const tried = plural(Math.max(1, counter.blocks), "round")
      return { systemMessage: `coder verify: \`${command}\` still fails after ${tried}. The work is NOT verified.` }
    }
    const failing = report.output.slice(report.output.lastIndexOf("\nVERIFY_RESULT: PASS") + 1)
    return {
      decision: "block",
      reason:
        `The project's checks fail, so the work is not done (round ${counter.blocks + 1} of ${rounds}). ` +
        `Fix the cause; do not weaken the tests or the checks.\n\n${failing.replace(/^VERIFY_RESULT: PASS.*\n\n/, "")}`
    }
  })

export const stopHook = (
  flags: { readonly dir?: string | undefined; readonly rounds?: number | undefined },
  check: (directory: string) => Effect.Effect<Verify.Result, Errors.AnyError, FileSystem>
): Handler =>
  Effect.gen(function* () {
    const event = yield* readEvent
    // An agent that is only planning may not edit, so sending it back cannot help.
    if (event.permission_mode === "plan") return {}
    const report = yield* check(flags.dir ?? (yield* projectAround(Path.resolve(event.cwd ?? "."))))
    if (report.error !== undefined) return yield* Errors.config(report.error.message)
    return yield* answer(event, report, flags.rounds ?? 3)
  }).pipe(
    // The agent cannot mend the set-up, so the user is told instead.
    Effect.catchAll(({ message }) =>
      Effect.succeed<Answer>({
        systemMessage: `coder verify could not run, so nothing was verified: ${plain(message)}`
      })
    ),
    Effect.map((json) => ({ json, text: `${JSON.stringify(json)}\n`, exitCode: 0 }))
  )
