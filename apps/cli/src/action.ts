/** The step of `action.yml`: runs the command on the action's inputs, and tells GitHub's runner the result. */
import { VerdictReport } from "@coder/jobs/Reports"
import { variable } from "@coder/jobs/Values"
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { spawnSync } from "node:child_process"
import { randomUUID } from "node:crypto"
import * as Fs from "node:fs"
import * as Path from "node:path"
import { fileURLToPath } from "node:url"
import { plain } from "./render/style.js"

const Result = Schema.parseJson(
  Schema.Struct({
    ...VerdictReport.fields,
    status: Schema.optional(Schema.String),
    error: Schema.optional(Schema.Struct({ message: Schema.String }))
  })
)

/** GitHub drops a step's summary of more than 1 MiB, and shows ten annotations of a kind. */
const MOST = { summaryBytes: 1_000_000, annotations: 10 }

const setting = (name: string): Effect.Effect<string> => Effect.map(variable(name), (value = "") => value.trim())
const input = (name: string): Effect.Effect<string> => setting(`CODER_${name}`)
const lines = (text: string): ReadonlyArray<string> => text.split("\n").flatMap((line) => line.trim() || [])

/** Joined by `=`, a value that starts with a dash stays a value. */
const flag = (name: string, value: string): ReadonlyArray<string> => (value === "" ? [] : [`--${name}=${value}`])

const tell = (command: string, message: string, properties: Readonly<Record<string, string>> = {}): void => {
  const escaped = (text: string, special: RegExp) => plain(text).replaceAll(special, encodeURIComponent)
  const pairs = Object.entries(properties).map(([key, value]) => `${key}=${escaped(value, /[%\r\n:,]/g)}`)
  Fs.writeSync(1, `::${`${command} ${pairs.join(",")}`.trim()}::${escaped(message, /[%\r\n]/g)}\n`)
}

const MergeGroupEvent = Schema.parseJson(Schema.Struct({ merge_group: Schema.Struct({ base_sha: Schema.String }) }))

/** In a merge queue, the commit that the group was put on top of. */
const mergeGroupBase: Effect.Effect<string, string> = setting("GITHUB_EVENT_PATH").pipe(
  Effect.tryMap({ try: (path) => Fs.readFileSync(path, "utf8"), catch: String }),
  Effect.flatMap(Schema.decode(MergeGroupEvent)),
  Effect.mapBoth({
    onFailure: () => "The event does not name the merge group's base, so give the input `base`.",
    onSuccess: (event) => event.merge_group.base_sha
  })
)

/** The first parent of GitHub's merge commit, or the fork point if the pull request's own head is checked out. */
const pullRequestBase = (directory: string): Effect.Effect<string, string> =>
  Effect.gen(function* () {
    const isQueued = (yield* setting("GITHUB_EVENT_NAME")) === "merge_group"
    const target = yield* isQueued ? mergeGroupBase : setting("GITHUB_BASE_REF")
    if (target === "") return yield* Effect.fail("This is no pull request, so give the input `base`.")
    const args = ["merge-base", "HEAD", isQueued ? target : `refs/remotes/origin/${target}`]
    const { status, stdout } = spawnSync("git", args, { cwd: directory, encoding: "utf8" })
    if (status === 0) return stdout.trim()
    return yield* Effect.fail(`The checkout lacks the history of ${target}. Give actions/checkout fetch-depth: 0.`)
  })

const modeArguments = (mode: string, directory: string): Effect.Effect<ReadonlyArray<string>, string> =>
  Effect.gen(function* () {
    const commands = lines(yield* input("VERIFY"))
    if (mode === "referee") {
      return [
        "verify",
        ...flag("base", (yield* input("BASE")) || (yield* pullRequestBase(directory))),
        "--",
        ...commands
      ]
    }
    if (mode !== "fix") return yield* Effect.fail(`The input \`mode\` is referee or fix, not ${mode}.`)
    const task = yield* input("TASK")
    return [
      "fix",
      ...commands.flatMap((command) => flag("verify", command)),
      ...flag("url", yield* input("URL")),
      ...flag("model", yield* input("MODEL")),
      ...flag("api-key-env", (yield* input("API_KEY")) && "CODER_API_KEY"),
      ...flag("budget", yield* input("BUDGET")),
      ...flag("max-tokens", yield* input("MAX_TOKENS")),
      ...(task === "" ? [] : ["--", task])
    ]
  })

/** What the command prints holds the output of tests, which the runner must not take for orders. */
const coder = (args: ReadonlyArray<string>) => {
  const token = randomUUID()
  tell("stop-commands", token)
  const main = fileURLToPath(new URL("main.js", import.meta.url))
  const run = spawnSync(process.execPath, [main, ...args], {
    stdio: ["ignore", "pipe", 1],
    encoding: "utf8",
    maxBuffer: Infinity
  })
  Fs.writeSync(1, "\n")
  tell(token, "")
  return run
}

const PRIVILEGED =
  "coder does not run under pull_request_target. That event checks out the target branch, which leaves nothing to " +
  "judge, and a pull request's code would run in a job that holds your secrets. Use `on: pull_request`."

const action = Effect.gen(function* () {
  if ((yield* setting("GITHUB_EVENT_NAME")) === "pull_request_target") return yield* Effect.fail(PRIVILEGED)
  const [mode, directory] = [yield* input("MODE"), yield* input("DIRECTORY")]
  const report = Fs.mkdtempSync(Path.join(yield* setting("RUNNER_TEMP"), "coder-report-"))
  const [command = "", ...own] = yield* modeArguments(mode, directory)
  const strict = yield* input("STRICT")
  if (!/^(true|false)$/i.test(strict)) return yield* Effect.fail("The input `strict` is true or false.")
  const isStrict = strict.toLowerCase() === "true"
  const shared = [
    ...flag("dir", directory),
    ...flag("report", report),
    ...flag("config", yield* input("CONFIG")),
    ...lines(yield* input("ALLOW")).flatMap((glob) => flag("allow", glob)),
    ...(isStrict ? ["--strict"] : [])
  ]
  const { status, stdout } = coder([command, "--json", ...shared, ...own])
  const result = yield* Effect.mapError(Schema.decode(Result)(stdout), () => "coder ended without a result.")

  const workspace = yield* setting("GITHUB_WORKSPACE")
  for (const { kind, file, line, message } of result.concerns ?? []) {
    const where = { file: Path.relative(workspace, Path.resolve(directory, file)), line: String(line) }
    tell(isStrict ? "error" : "warning", message, { ...where, title: kind })
  }
  for (const { id, message } of result.failures.slice(0, MOST.annotations)) tell("error", message, { title: id })
  if (result.error !== undefined) tell("error", result.error.message)

  const page = Path.join(report, mode === "fix" ? "proof.md" : "verify.md")
  if (Fs.existsSync(page)) {
    Fs.appendFileSync(yield* setting("GITHUB_STEP_SUMMARY"), Fs.readFileSync(page).subarray(0, MOST.summaryBytes))
  }
  const patch = status === 0 && result.status === "passed" ? Path.join(report, "patch.diff") : ""
  Fs.appendFileSync(yield* setting("GITHUB_OUTPUT"), `passed=${status === 0}\npatch=${patch}\nreport=${report}\n`)
  return status ?? 1
})

process.exitCode = Effect.runSync(
  Effect.catchAll(action, (problem) =>
    Effect.sync(() => {
      tell("error", problem)
      return 2
    })
  )
)
