import * as Fix from "@coder/jobs/Fix"
import type { JobError } from "@coder/jobs/JobError"
import { worksAsAgent } from "@coder/jobs/unstable/DelegateTypes"
import * as Errors from "@coder/jobs/unstable/Errors"
import { LIMITS, makeFolder, readJson, writeText } from "@coder/jobs/unstable/Files"
import { isRefused } from "@coder/jobs/unstable/Reports"
import { inputOf } from "@coder/jobs/unstable/Resuming"
import * as Plan from "@coder/patch-units/Plan"
import * as Host from "@coder/verifier/Host"
import { FileSystem } from "@effect/platform/FileSystem"
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import { createHash } from "node:crypto"
import * as Path from "node:path"
import { type Choice, inUse } from "../config/choice.js"
import * as Delegates from "../config/delegates.js"
import * as Settings from "../config/settings.js"
import { exitCode } from "../exit.js"
import type { FlagsOf } from "../flags.js"
import type { Handler } from "../launch.js"
import { recording } from "../records.js"
import { adviceLines } from "../render/advice.js"
import { diffText, fixSummary } from "../render/patch.js"
import { showingProgress } from "../render/progress.js"
import { plain } from "../render/style.js"
import { reviewing } from "../review.js"
import type * as usage from "../usage.js"
import { readTask } from "./inputs.js"
import { withTaskFirst } from "./misplacedTask.js"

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

const checkAgentFlags = ({ agent, shell, maxTurns, goal }: Flags, choice: Choice): Effect.Effect<void, JobError> => {
  if (agent === true || (shell && maxTurns === undefined && goal === undefined)) return Effect.void
  // A model outside the tool loop could pass with the goal never judged.
  const heeded = goal === undefined ? inUse(choice).some(worksAsAgent) : inUse(choice).every(worksAsAgent)
  return heeded
    ? Effect.void
    : Errors.usage("--no-shell, --max-turns and --goal are settings of --agent. Add it, or drop them.")
}

const jobOf = (
  task: string | undefined,
  flags: Flags,
  settings: Settings.Settings
): Effect.Effect<Fix.Input, JobError> =>
  Effect.gen(function* () {
    const { shell, maxTurns, goal } = flags
    if (task !== undefined && flags.plan !== undefined) {
      return yield* Errors.usage("give a task or --plan, not both: each unit of a plan has its own goal.")
    }
    const given = yield* Settings.commands(settings, flags.verify)
    const plan = flags.plan === undefined ? undefined : yield* readPlan(flags.plan)
    // The config's commands only stand in for those that a unit lacks.
    const filled = plan?.units.map((unit) =>
      unit.verification_commands.length > 0 ? unit : { ...unit, verification_commands: given }
    )
    return {
      directory: flags.dir ?? ".",
      task,
      commands: plan === undefined || flags.verify !== undefined ? given : [],
      plan: filled && { version: 1, units: filled },
      allow: flags.allow,
      forbid: flags.forbid,
      targets: flags.target,
      maxFiles: flags.maxFiles,
      maxLines: flags.maxLines,
      refactor: flags.refactor,
      draftTests: flags.draftTests,
      acceptDrafts: flags.yes,
      strict: settings.strict,
      agent: { shell, maxTurns, goal, everyModel: flags.agent === true },
      apply: flags.apply,
      reportFolder: flags.report,
      contextBytes: flags.contextKb && flags.contextKb * 1000,
      python: settings.python,
      timeout: settings.verifyTimeout,
      search: settings.search
    }
  })

const KEPT = [
  "allow",
  "forbid",
  "targets",
  "maxFiles",
  "maxLines",
  "refactor",
  "draftTests",
  "acceptDrafts",
  "python"
] as const

/** With `--resume` and no task or plan, what the flags leave out is as it was in that run. */
const asBefore = (job: Fix.Input, { resume, verify }: Flags): Effect.Effect<Fix.Input, JobError, FileSystem> =>
  Effect.gen(function* () {
    if (resume === undefined || (job.task ?? job.plan) !== undefined) return job
    const recalled = inputOf(resume, "fix", Fix.Input)
    // Checks alone may be the whole command. If they are not, the run refuses to go on.
    if (verify !== undefined)
      return yield* Effect.match(recalled, { onFailure: () => job, onSuccess: ({ task }) => ({ ...job, task }) })
    const earlier = yield* recalled
    const agent = job.agent?.everyModel === true ? job.agent : earlier.agent
    return {
      ...job,
      ...Struct.pick(earlier, "task", "plan", "commands", ...KEPT.filter((key) => job[key] === undefined)),
      strict: job.strict || earlier.strict,
      agent: { ...agent, shell: job.agent?.shell !== false && earlier.agent?.shell !== false }
    }
  })

export const fix = (task: string | undefined, flags: Flags): Handler =>
  Effect.gen(function* () {
    const settings = yield* Settings.load(flags)
    const job = yield* asBefore(yield* jobOf(yield* readTask(task, flags.taskFile), flags, settings), flags)
    const delegates = yield* Delegates.open(flags, settings)
    yield* checkAgentFlags(flags, delegates.choice)
    const report = yield* Fix.run(job, delegates).pipe(
      recording(flags),
      reviewing(flags.taskFile),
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
  }).pipe(withTaskFirst(task ?? flags.taskFile, flags.verify))
