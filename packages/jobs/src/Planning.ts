/** The job behind `coder plan` and the `coder_plan` tool. */
import * as ContextPack from "@coder/patch-units/ContextPack"
import type { Plan } from "@coder/patch-units/Plan"
import * as Planner from "@coder/patch-units/Planner"
import * as Baseline from "@coder/referee/Baseline"
import { runBaseline } from "@coder/referee/BaselineRun"
import { belongsToTests } from "@coder/syntax/FileKinds"
import * as Languages from "@coder/syntax/Languages"
import { readText } from "@coder/verifier/Texts"
import type { VerifierError } from "@coder/verifier/Verifier"
import { withPython } from "@coder/verifier/WithPython"
import * as Workspace from "@coder/verifier/Workspace"
import type { FileSystem } from "@effect/platform/FileSystem"
import * as Arr from "effect/Array"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import { COMMAND_SECONDS } from "./Constants.js"
import * as Errors from "./Errors.js"
import { type Argv, programs } from "./Inputs.js"
import { defaultCommand } from "./internal/defaultCommand.js"
import type { JobError } from "./JobError.js"

export interface PlanJob {
  readonly directory: string
  readonly task: string
  /** Default: the one that the project's config files name. */
  readonly commands: ReadonlyArray<Argv>
  readonly python?: string | undefined
  /** Seconds for each command. */
  readonly timeout?: number | undefined
}

type Failures = ContextPack.Options["failures"]

const commandsOf = (job: PlanJob, snapshot: Workspace.Snapshot) =>
  job.commands.length > 0
    ? Effect.succeed(job.commands)
    : defaultCommand(snapshot, (likely) =>
        Errors.usage(`the units have no commands, so a fix must give them.${likely}`)
      ).pipe(
        Effect.map(Arr.of),
        Effect.catchTag("JobError", ({ message }) => Effect.as(Effect.logWarning(message), []))
      )

/** What is red says where the work is. A plan can be made without that. */
const baselineOf = (job: PlanJob, snapshot: Workspace.Snapshot, commands: ReadonlyArray<Argv>) =>
  runBaseline({
    snapshot,
    commands: commands.map((argv) => withPython(argv, job.python)),
    timeout: Duration.seconds(job.timeout ?? COMMAND_SECONDS),
    mayBeEmpty: true
  }).pipe(
    Effect.catchAll(({ message }) =>
      Effect.as(
        Effect.logWarning(`the plan goes by the task alone, since the checks did not run. ${message}`),
        undefined
      )
    )
  )

const holdsTests = (path: string, text: string): boolean => {
  const language = Languages.ofPath(path)
  return (language === undefined ? Object.values(Languages.all) : [language]).some(
    ({ rules: { content } }) =>
      (language !== undefined && content.hasInlineTests === true) ||
      (content.doctests !== undefined && text.search(content.doctests.examples) >= 0)
  )
}

const rankedFor = (snapshot: Workspace.Snapshot, { kind, query: task, files }: Planner.Part, failures: Failures) =>
  Effect.gen(function* () {
    if (kind === "findings") return files
    const among = kind === "tests" || kind === "docs" ? (path: string) => Planner.wants(kind, path) : undefined
    const pack = yield* ContextPack.build({ snapshot, task, among, failures: among ? [] : failures })
    const paths = (yield* snapshot.files).map(({ path }) => path)
    // A new thing may share no word with the files that it belongs beside.
    const usual =
      among === undefined ? [] : paths.filter((path) => among(path) && (kind === "tests" || /^readme/i.test(path)))
    const others = [...pack.omitted, ...usual.slice(0, 1)].map((path) => ({ path, reason: "may be of use" }))
    const isFront = ({ path }: Planner.Ranked): boolean => kind === "docs" && /^readme(\.\w+)?$/i.test(path)
    const all = Arr.dedupeWith([...pack.files, ...others], (a, b) => a.path === b.path)
    return all.toSorted((a, b) => Number(isFront(b)) - Number(isFront(a)))
  })

/** Runs the checks once, in the sandbox, and calls no model. */
export const plan = (job: PlanJob): Effect.Effect<Plan, JobError | VerifierError, FileSystem> =>
  Effect.gen(function* () {
    const task = job.task.trim()
    if (task === "")
      return yield* Errors.usage('there is no task. Say what to change, as in: coder plan "add retries, with tests"')
    const snapshot = yield* Workspace.snapshot(job.directory, { programs: programs(job), kept: true })
    const commands = yield* commandsOf(job, snapshot)
    const baseline = yield* baselineOf(job, snapshot, commands)
    const findings = (baseline?.results ?? [])
      .flatMap(({ exitCode, findings = [] }) => (exitCode === 0 ? [] : findings))
      .flatMap(({ file }) => (belongsToTests(file) ? [] : [file]))
    const outline = Planner.parts({ task, findings })
    // Findings that have units of their own say nothing of the others.
    const isMended = (file: string | undefined): boolean =>
      outline.some(({ files }) => files.some(({ path }) => path === file))
    const failures = baseline && Baseline.located(baseline).filter(({ file }) => !isMended(file))
    const parts = yield* Effect.forEach(outline, (part) =>
      Effect.gen(function* () {
        const ranked = yield* rankedFor(snapshot, part, failures)
        const texts = yield* readText(
          snapshot,
          ranked.map(({ path }) => path)
        )
        const files = ranked.map(({ path, reason }) => ({
          path,
          reason,
          holdsTests: holdsTests(path, texts.get(path) ?? "")
        }))
        return { ...part, files }
      })
    )
    return Planner.plan({ task, commands, parts })
  }).pipe(Effect.scoped)
