import * as Host from "@coder/host/Host"
import { worksAsAgent } from "@coder/jobs/DelegateTypes"
import * as Errors from "@coder/jobs/Errors"
import { LIMITS, makeFolder, readJson, writeText } from "@coder/jobs/Files"
import * as Fix from "@coder/jobs/Fix"
import type { JobError } from "@coder/jobs/JobError"
import { isRefused } from "@coder/jobs/Reports"
import * as Plan from "@coder/patch-units/Plan"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import { askingInside } from "../acceptance.js"
import { type Choice, inUse } from "../config/choice.js"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import * as Records from "../records.js"
import { adviceLines } from "../render/advice.js"
import { diffText, fixSummary } from "../render/patch.js"
import { showingProgress } from "../render/progress.js"
import { plain } from "../render/style.js"
import { reviewing } from "../review.js"
import type * as usage from "../usage.js"
import { mayEndInTask, readTask, TASK_FIRST } from "./inputs.js"

type Flags = FlagsOf<typeof usage.fix>

const readPlan = (file: string): Effect.Effect<Plan.Plan, JobError> =>
  Effect.flatMap(readJson("plan", file, LIMITS.task), (json) =>
    Effect.mapError(Plan.decode(json), ({ message }) => Errors.usage(`${file}: ${message}`))
  )

/** Keeps a patch that passed but could not be applied, since stdout may be only a terminal. */
const savePatch = (patch: string): Effect.Effect<string, never, FileSystem> =>
  Effect.gen(function* () {
    const folder = Path.join(yield* Host.cacheDirectory, "patches")
    const file = Path.join(folder, `${createHash("sha256").update(patch).digest("hex").slice(0, 12)}.diff`)
    yield* Effect.andThen(makeFolder(folder), writeText(file, patch))
    return `The patch was not applied. It is kept in ${file}.`
  }).pipe(Effect.orElseSucceed(() => "The patch was not applied. It is on stdout."))

const checkAgentFlags = (
  { everyModel, shell, maxTurns, goal }: Fix.Input["agent"] = {},
  choice: Choice
): Effect.Effect<void, JobError> => {
  if (everyModel !== false || (shell !== false && maxTurns === undefined && goal === undefined)) return Effect.void
  // A model outside the tool loop could pass with the goal never judged.
  const heeded = goal === undefined ? inUse(choice).some(worksAsAgent) : inUse(choice).every(worksAsAgent)
  return heeded
    ? Effect.void
    : Errors.usage("--no-shell, --max-turns and --goal are settings of --agent. Add it, or drop them.")
}

const jobOf = (
  task: string | undefined,
  flags: Flags,
  start: Records.Start
): Effect.Effect<typeof Fix.Input.Type, JobError> =>
  Effect.gen(function* () {
    if (task !== undefined && flags.plan !== undefined) {
      return yield* Errors.usage("give a task or --plan, not both: each unit of a plan has its own goal.")
    }
    const commands = yield* Settings.commands(start.settings, flags.verify)
    const plan = flags.plan === undefined ? undefined : yield* readPlan(flags.plan)
    // The config's commands only stand in for those that a unit lacks.
    const filled = plan?.units.map((unit) =>
      unit.verification_commands.length > 0 ? unit : { ...unit, verification_commands: commands }
    )
    const configured = {
      directory: ".",
      commands: plan === undefined ? commands : [],
      timeout: start.settings.verifyTimeout,
      agent: { everyModel: false }
    }
    const given = {
      ...Struct.pick(flags, "allow", "forbid", "maxFiles", "maxLines", "refactor", "draftTests", "apply", "accept"),
      ...Struct.pick(flags, "allowTests", "afterEdit"),
      directory: flags.dir,
      task,
      commands: flags.verify && commands,
      plan: plan && filled && { ...plan, units: filled },
      targets: flags.target,
      acceptDrafts: flags.yes,
      acceptTests: flags.yes,
      agent: {
        shell: flags.shell ? undefined : false,
        maxTurns: flags.maxTurns,
        goal: flags.goal,
        everyModel: flags.agent
      },
      reportFolder: flags.report,
      contextBytes: flags.contextKb && flags.contextKb * 1000,
      timeout: flags.testTimeout
    }
    return yield* Records.inputOf(Fix.Input, start, { flags, given, configured })
  })

export const fix = (task: string | undefined, flags: Flags): Handler =>
  Effect.gen(function* () {
    const start = yield* Records.start("fix", flags)
    const job = yield* jobOf(yield* readTask(task, flags.taskFile), flags, start)
    const settings = { ...start.settings, search: job.search, verifyTimeout: job.timeout }
    const delegates = yield* Delegates.open(flags, settings, undefined, start.choice)
    yield* checkAgentFlags(job.agent, delegates.choice)
    const report = yield* Fix.run(job, delegates).pipe(
      Records.recording(flags, settings, delegates.choice),
      reviewing(flags.taskFile),
      askingInside(flags.taskFile),
      showingProgress,
      Effect.provide(Settings.layer(settings))
    )

    const notes: Array<string> = []
    if (report.applied) notes.push(`Applied to ${report.files.join(", ")}.`)
    else if (flags.apply && report.status === "passed") notes.push(yield* savePatch(report.patch ?? ""))
    else if (flags.apply && report.status !== "nothing-to-do") notes.push("Nothing was applied.")
    return {
      json: report,
      // A refused patch is not printed, lest a pipe apply it. `--json` still has it.
      text: isRefused(report) ? "" : diffText(report.patch ?? ""),
      summary: [
        ...fixSummary(report),
        ...notes.map(plain),
        ...adviceLines({ report, job, settings, choice: delegates.choice })
      ],
      exitCode: exitCode(report)
    }
  }).pipe(Effect.tapError(() => (mayEndInTask(task, flags) ? Effect.logInfo(TASK_FIRST) : Effect.void)))
